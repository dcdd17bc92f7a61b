#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cstdio>

namespace cg = cooperative_groups;

__global__ void sum(const float *in, float *out) {
  auto tile = cg::tiled_partition<64>(cg::this_thread_block());
  float value = in[blockIdx.x * blockDim.x + threadIdx.x];
  for (int round = 0; round < 2; ++round)
    value = cg::reduce(tile, value, cg::plus<float>());
  if (tile.thread_rank() == 0)
    atomicAdd(out, value);
}

__global__ void idle(int *out) { *out = 1; }

int main() {
  float *in, *out;
  cudaMallocManaged(&in, 1024 * sizeof(float));
  cudaMallocManaged(&out, sizeof(float));
  *out = 0;
  for (int index = 0; index < 1024; ++index)
    in[index] = 1;
  for (int launch = 0; launch < 2; ++launch)
    sum<<<4, 256>>>(in, out);
  cudaDeviceSynchronize();
  printf("%.0f\n", *out);
}
