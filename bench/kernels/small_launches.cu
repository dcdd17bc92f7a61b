// small_launches COUNT OTHER OWN [stream]: prints the milliseconds of each launch, and the peak
// kilobytes. OTHER is the megabytes in 1,000 other allocations, and OWN those of the kernel's.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <sys/resource.h>

__global__ void increment(int *values) { values[threadIdx.x] += 1; }

int main(int given, char **words) {
  const int count = atoi(words[1]);
  int *values, *other;
  for (int index = 0; index < 1000; ++index)
    cudaMalloc(&other, atol(words[2]) * 1024 + 1);
  const size_t bytes = (atol(words[3]) << 20) + 64 * sizeof(int);
  cudaMalloc(&values, bytes);
  cudaMemset(values, 0, bytes);
  cudaStream_t stream = nullptr;
  if (given > 4)
    cudaStreamCreate(&stream);
  increment<<<1, 64, 0, stream>>>(values);
  const auto start = std::chrono::steady_clock::now();
  for (int index = 0; index < count; ++index)
    increment<<<1, 64, 0, stream>>>(values);
  const bool failed = cudaDeviceSynchronize() != cudaSuccess;
  const std::chrono::duration<double, std::milli> spent = std::chrono::steady_clock::now() - start;
  rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  printf("%g %ld\n", spent.count() / count, usage.ru_maxrss);
  return failed;
}
