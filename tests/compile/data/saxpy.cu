#include <cstdio>

__device__ float scale = 2;

template <typename Real> __global__ void saxpy(const Real *x, Real *y) {
  extern __shared__ char tile[];
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x, lane;
  asm("mov.u32 %0, %laneid;" : "=r"(lane));
  tile[threadIdx.x] = lane;
  __syncthreads();
  y[i] += scale * sinf(x[i]) + __shfl_down_sync(~0u, tile[0], 1);
  if (y[i] < 0)
    printf("%u\n", i);
}

int main() { saxpy<float><<<1, 32, 32>>>(nullptr, nullptr); }
