// Freestanding, so that Clang can compile and link it for every host format.
int external(int);
int counter;

static inline __attribute__((always_inline)) int twice(int x) {
  return external(x) * 2; // in twice
}

__attribute__((noinline)) int choose(int x) {
  switch (x) {
  case 0: return external(11) + 1;
  case 1: return external(23) ^ 5;
  case 2: return external(37) - 9;
  case 3: return external(41) | 3;
  case 4: return external(59) & 6;
  default: return 0;
  }
}

int start(int count) {
#pragma nounroll
  for (int i = 0; i < count; ++i)
    counter += twice(choose(i)); // calls twice
  return counter;
}
