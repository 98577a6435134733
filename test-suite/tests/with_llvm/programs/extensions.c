// What C compilers offer beyond the everyday language.
#include <byteswap.h>
#include <cpuid.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/select.h>

#define APART __attribute__((noinline))
volatile int one = 1;
char large[100000];

APART __attribute__((ms_abi)) double windows(int a, double b, long c, float d, char e, double f) {
  printf("windows %d %g %ld %g %d %g\n", a, b, c, d, e, f);
  return b * f;
}

APART __attribute__((ms_abi)) double windows_sum(int count, ...) {
  __builtin_ms_va_list list;
  __builtin_ms_va_start(list, count);
  double sum = 0;
  while (count--) sum += __builtin_va_arg(list, double);
  return sum;
}

APART __attribute__((preserve_none)) long count_down(long left, long sum) {
  if (left == 0) return sum;
  __attribute__((musttail)) return count_down(left - one, sum + left);
}

APART __attribute__((preserve_most)) void rarely(int value) { printf("rarely %d\n", value); }

APART __attribute__((force_align_arg_pointer)) int realigned(int a, int b, int c, int d, int e, int f, int g) {
  char text[32];
  return snprintf(text, sizeof text, "%f", a + g + 0.5);
}

static void *buffer[5];
APART void jump_back(void) { __builtin_longjmp(buffer, 1); }
APART int jumps(int kept) {
  if (__builtin_setjmp(buffer)) return kept * 3;
  jump_back();
  return 0;
}

APART int leaves_by_label(int value) {
  asm goto("testl %0, %0; jnz %l1" : : "r"(value) : "cc" : other);
  return 10;
other:
  return 20;
}

APART int interpret(const char *code) {
  static void *steps[] = {&&stop, &&add, &&twice};
  int value = 0;
  goto *steps[*code++];
add:
  value += 3;
  goto *steps[*code++];
twice:
  value *= 2;
  goto *steps[*code++];
stop:
  return value;
}

static void numbers(void) {
  _BitInt(256) wide = ((_BitInt(256))(-0x1234567890abcdefl * one) << 140) - one;
  printf("%a %lx\n", (double)wide, (long)((_BitInt(256))((double)wide / 3) >> 140));
  __bf16 coarse[2];
  unsigned short bits[2] = {0x3fc0 + one, 0xc120};
  memcpy(coarse, bits, sizeof bits);
  printf("bfloat %a\n", (double)coarse[one] * (float)coarse[0]);
  _Alignas(16) __int128 pair = one, expected = 1;
  __atomic_compare_exchange_n(&pair, &expected, (__int128)5 << 64, 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
  __atomic_fetch_add(&pair, -1, __ATOMIC_SEQ_CST);
  printf("atomic %ld\n", (long)(__atomic_load_n(&pair, __ATOMIC_SEQ_CST) >> 62));
}

int main(void) {
  printf("%g\n", windows(one, 2.5, 3, 4.5f, 5, 6.5));
  printf("%g\n", windows_sum(5, 1.5, 2.0, 3.0, 4.0, 5.25));
  printf("%ld\n", count_down(10000000, 0));
  rarely(one);
  printf("%d %d\n", realigned(1, 2, 3, 4, 5, 6, 7), jumps(one + 4));
  printf("%d %d %d\n", leaves_by_label(one), leaves_by_label(one - 1), interpret("\1\2\1\2"));
  numbers();

  unsigned highest = __get_cpuid_max(0, 0);
  fd_set set;
  FD_ZERO(&set);
  FD_SET(one + 70, &set);
  char varying[one * 10000];
  memset(varying, 7, sizeof varying);
  large[99998 + one] = varying[9999];
  printf("%d %d %x %d\n", highest > 0, FD_ISSET(71, &set), bswap_32(one), large[99999]);
  printf("%d\n", *(void *__seg_fs *)(long)(one - 1) == __builtin_thread_pointer());
  puts("done");
}
