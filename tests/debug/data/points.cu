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

namespace geo {
struct Base { int id; };
enum class Kind : char { Near = 1, Far = 5 };
struct Shape : Base {
  unsigned sides : 3;
  int lean : 9;
  Kind kind;
  __device__ __attribute__((noinline)) int score() const {
    return id + sides + lean + (int)kind; // @score
  }
};

template <int Bonus> __global__ void shapes(int *out) {
  __shared__ int last[2];
  Shape shape;
  shape.id = threadIdx.x, shape.sides = 5, shape.lean = -200, shape.kind = Kind::Far;
  int extra = Bonus;
  auto total = [&] {
    return shape.score() + extra;
  };
  last[threadIdx.x] = total();
  out[threadIdx.x] = last[threadIdx.x]; // @scored
}
template __global__ void shapes<1000>(int *);
}
