// small_launches COUNT MEGABYTES: prints the milliseconds of each launch, and the peak kilobytes.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <sys/resource.h>

__global__ void increment(int *values) { values[threadIdx.x] += 1; }

int main(int, char **words) {
  const int count = atoi(words[1]);
  int *values, *other;
  for (int index = 0; index < 1000; ++index)
    cudaMalloc(&other, atol(words[2]) * 1024 + 1);
  cudaMalloc(&values, 64 * sizeof(int));
  cudaMemset(values, 0, 64 * sizeof(int));
  increment<<<1, 64>>>(values);
  const auto start = std::chrono::steady_clock::now();
  for (int index = 0; index < count; ++index)
    increment<<<1, 64>>>(values);
  const bool failed = cudaDeviceSynchronize() != cudaSuccess;
  const std::chrono::duration<double, std::milli> spent = std::chrono::steady_clock::now() - start;
  rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  printf("%g %ld\n", spent.count() / count, usage.ru_maxrss);
  return failed;
}
