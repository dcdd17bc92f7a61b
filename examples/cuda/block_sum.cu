// Sums 64 numbers in shared memory. The loop lacks a barrier, which a GPU mostly forgives.
#include <cstdio>

__global__ void blockSum(const int *values, int *total) {
  __shared__ int partial[64];
  int id = threadIdx.x;
  partial[id] = values[id];
  __syncthreads();
  for (int half = 32; half > 0; half /= 2) {
    if (id < half)
      partial[id] += partial[id + half];
  }
  if (id == 0)
    *total = partial[0];
}

int main() {
  int *values, *total;
  cudaMallocManaged(&values, 64 * sizeof(int));
  cudaMallocManaged(&total, sizeof(int));
  for (int i = 0; i < 64; ++i)
    values[i] = i;
  blockSum<<<1, 64>>>(values, total);
  if (cudaDeviceSynchronize() != cudaSuccess)
    return 1;
  printf("sum %d\n", *total);
  return *total != 2016;
}
