// Each operation, in each rounding mode, with the exceptions that it raises.
#include <fenv.h>
#include <float.h>
#include <math.h>
#include <stdio.h>

typedef float pair __attribute__((vector_size(8)));
volatile double values[] = {1, 3, 0, 0x1p63, 0x1p-1074, NAN};

#define SHOW(expression)                                                 \
  do {                                                                   \
    feclearexcept(FE_ALL_EXCEPT);                                        \
    volatile __typeof__(expression) result = (expression);               \
    int raised = fetestexcept(FE_ALL_EXCEPT);                            \
    printf("%s = %La, raises %x\n", #expression, fabsl(result), raised); \
  } while (0)

int main(void) {
  for (int mode = 0; mode < 4; mode++) {
    __builtin_set_flt_rounds(mode);
    printf("mode %d %x\n", FLT_ROUNDS, fegetround());
    SHOW(1.0 / 3.0);
    for (int index = 0; index < 6; index++) {
      double x = values[index], three = values[1];
      SHOW(x / three);
      SHOW(three / x);
      SHOW((long double)x / three);
      SHOW((double)((__float128)x / three));
      SHOW((float)(x / three));
      SHOW(x < three);
      SHOW(x == three);
      SHOW(__builtin_isless(x, three));
      SHOW((long double)x >= three);
      SHOW(x == x ? (unsigned long)x : 0);
      SHOW((float)(-1ul / (index + 1)));
      SHOW(__builtin_elementwise_sqrt(x));
      SHOW(__builtin_rint(x / three));
      SHOW(__builtin_fma(x, three, 0.1));
      SHOW(((pair){1, 2} / (pair){x, 4})[0]);
    }
  }
  puts("done");
}
