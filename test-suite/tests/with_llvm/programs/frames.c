volatile int counter;

__attribute__((noinline)) void leaf(void) {
  counter++;
}

static inline void inlined(void) {
  leaf();
}

__attribute__((noinline)) void outer(void) {
  inlined();
  counter++;
}

int main(void) {
  outer();
  return counter != 2;
}
