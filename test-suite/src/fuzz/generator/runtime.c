/* Runs each generated program, and prints the checksum of what it observed. */
#include <stdint.h>
#include <stdio.h>
#include <unwind.h>

extern void (*const programs[])(void);
static uint64_t checksum;
static unsigned char *kept;

void observe(uint64_t value) { checksum = (checksum ^ checksum >> 29 ^ value) * 0x9e3779b97f4a7c15 + 1; }
void observe_quietly(uint64_t value) { observe(value); }

uint64_t hash_bytes(const unsigned char *bytes, uint64_t count) {
  uint64_t hash = 0;
  while (count--) hash = hash * 257 + *bytes++;
  return hash;
}

/* These two change memory behind the optimizer's back. */
void keep(unsigned char *place) { kept = place; }
void bump_kept(void) { ++*kept; }

static _Unwind_Reason_Code go_on(int version, _Unwind_Action actions, _Unwind_Exception_Class class,
                                 struct _Unwind_Exception *exception, struct _Unwind_Context *context, void *data) {
  return _URC_NO_REASON;
}

/* A forced unwind enters every landing pad, and needs no C++ library. */
void throw(void) {
  static struct _Unwind_Exception exception;
  _Unwind_ForcedUnwind(&exception, go_on, 0);
}

int main(void) {
  for (int index = 0; programs[index]; index++) {
    checksum = 0;
    programs[index]();
    printf("%016llx\n", (unsigned long long)checksum);
    fflush(stdout);
  }
}
