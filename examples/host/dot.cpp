// A dot product to tune by hand. The compiler may not reorder a sum of floats, so it adds one
// product at a time.
#include <cstddef>
#include <cstdio>
#include <vector>

float dot(const float *a, const float *b, std::size_t count) {
  float sum = 0;
  for (std::size_t i = 0; i < count; ++i)
    sum += a[i] * b[i];
  return sum;
}

int main() {
  constexpr std::size_t count = 4099;
  std::vector<float> a(count), b(count);
  for (std::size_t i = 0; i < count; ++i) {
    a[i] = static_cast<float>(i % 7) / 4;
    b[i] = static_cast<float>(i % 5) / 2;
  }
  double total = 0;
  for (std::size_t round = 0; round < 4000; ++round)
    total += dot(a.data(), b.data(), count - round % 16);
  std::printf("%.1f\n", total);
}
