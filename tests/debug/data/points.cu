#ifndef __NVCC__
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __forceinline__ inline __attribute__((always_inline))
#include <__clang_cuda_builtin_vars.h>
#endif
struct Point { float x, y; int tag; };
enum Mode { Plain, Twice };
__device__ int bias = 3;

template <typename T> __device__ __attribute__((noinline)) T weigh(const Point &p, T by) {
  T sum = p.x * by; // @weigh
  return sum + p.y;
}

__device__ __forceinline__ int square(int v) {
  int r = v * v; // @inlined
  return r;
}

extern "C" __global__ void points(float *out, const float *in) {
  __shared__ float tile[4];
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  Point p = {in[i], 2.0f, i};
  Mode mode = Twice;
  tile[threadIdx.x] = weigh(p, 3.0f); // @fill
  __syncthreads();
  int at = square(threadIdx.x); // @caller
  out[i] = tile[at % 4] + bias + mode; // @total
}
