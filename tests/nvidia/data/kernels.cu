// Between them these kernels have nested inlining, a real call, a jump table, a trap, a stack,
// shared and constant memory, and parameters of several sizes.
#include <cstdio>

__device__ __forceinline__ float inner(float x) { return x * x + 1.0f; }
__device__ __forceinline__ float outer(float x) { return inner(x) / inner(x + 2); }

__device__ __noinline__ int callee(int *p, int n) {
  int sum = 0;
  for (int i = 0; i < n; i++)
    sum += p[i * i];
  return sum;
}

__constant__ float table[16];

__global__ void __launch_bounds__(128) first(float *out, int n, double d, char c) {
  __shared__ float tile[300];
  int i = threadIdx.x;
  tile[i] = outer(out[i]) + table[n];
  __syncthreads();
  if (i < n)
    out[i] = tile[299 - i] + d + c;
}

extern "C" __global__ void second(int *out, int n) {
  int local[40];
  for (int i = 0; i < 40; i++)
    local[i] = out[i];
  switch (out[threadIdx.x]) {
  case 0: out[1] = callee(out, n); break;
  case 1: out[7] = 4; printf("x"); break;
  case 2: out[9] = local[n]; break;
  case 3: __trap();
  case 4: atomicAdd(out, 5); break;
  case 5: out[n] = 11; break;
  case 6: out[n * n] = 12; break;
  }
}
