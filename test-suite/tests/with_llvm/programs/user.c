#include <pthread.h>
#include <stdio.h>

extern _Thread_local int general;
_Thread_local int own = 8;
extern int started;
int sum(void), chosen(void), missing(void) __attribute__((weak));

static void *work(void *unused) { return (void *)(long)(sum() + own); }

int main(void) {
  general += 60;
  own += 40;
  pthread_t thread;
  void *result;
  pthread_create(&thread, 0, work, 0);
  pthread_join(thread, &result);
  printf("thread %ld main %d chosen %d weak %d started %d\n", (long)result, sum() + own, chosen(), !!missing, started);
}
