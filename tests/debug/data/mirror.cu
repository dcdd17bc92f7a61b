#include <cooperative_groups.h>
#include <cstdio>

__global__ void mirror(int *values, int *spare, float factor) {
  auto grid = cooperative_groups::this_grid();
  int i = grid.thread_rank();
  spare[i] = factor * i; // @spare
  grid.sync();
  values[i] = spare[grid.size() - 1 - i]; // @mirrored
}

int main() {
  int *values, *spare;
  cudaMallocManaged(&values, 8 * sizeof(int));
  cudaMallocManaged(&spare, 8 * sizeof(int));
  float factor = 3;
  void *arguments[] = {&values, &spare, &factor};
  cudaLaunchCooperativeKernel((void *)mirror, 2, 4, arguments);
  cudaDeviceSynchronize();
  printf("%d %d\n", values[0], values[1]);
}
