// Compiled twice, as SIDE and as OTHER. The two call each other, and the innermost throws.
#include <cstdio>
#include <stdexcept>
#define QUOTE(name) #name
#define NAME(name) QUOTE(name)

namespace OTHER {
void descend(int depth);
void attempt();
}

namespace SIDE {
struct Noisy {
  ~Noisy() { std::printf("~" NAME(SIDE) " "); }
};

void descend(int depth) {
  Noisy noisy;
  if (depth == 0) throw std::out_of_range("caught");
  OTHER::descend(depth - 1);
}

void attempt() {
  try {
    OTHER::descend(2);
  } catch (int) {
  } catch (const std::logic_error &error) {
    std::printf("%s in " NAME(SIDE) "\n", error.what());
  }
}
}

#ifdef MAIN
int main() {
  SIDE::attempt();
  OTHER::attempt();
}
#endif
