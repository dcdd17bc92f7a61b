// Asks the CUDA toolkit's occupancy calculator. Each line of input has a compute capability, the
// registers, static shared bytes and barriers of a kernel, its block size and its dynamic bytes.
#include <cuda_occupancy.h>

#include <cstdio>

int main() {
  int sm, registers, shared, barriers, block, dynamic;
  while (std::scanf("%d %d %d %d %d %d", &sm, &registers, &shared, &barriers, &block, &dynamic) == 6) {
    bool isLarge = sm == 80 || sm == 90 || sm == 100;
    cudaOccDeviceProp device;
    device.computeMajor = sm / 10;
    device.computeMinor = sm % 10;
    device.maxThreadsPerBlock = 1024;
    device.maxThreadsPerMultiprocessor = sm == 75 ? 1024 : isLarge ? 2048 : 1536;
    device.regsPerBlock = device.regsPerMultiprocessor = 65536;
    device.warpSize = 32;
    device.numSms = 1;
    device.sharedMemPerBlock = 48 << 10;
    device.sharedMemPerMultiprocessor = (sm == 75 ? 64 : sm == 80 ? 164 : isLarge ? 228 : 100) << 10;
    device.reservedSharedMemPerBlock = sm == 75 ? 0 : 1024;
    device.sharedMemPerBlockOptin = device.sharedMemPerMultiprocessor - device.reservedSharedMemPerBlock;
    cudaOccFuncAttributes kernel;
    kernel.maxThreadsPerBlock = 1024;
    kernel.numRegs = registers;
    kernel.sharedSizeBytes = shared;
    kernel.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
    kernel.maxDynamicSharedSizeBytes = dynamic;
    kernel.numBlockBarriers = barriers;
    cudaOccDeviceState state;
    cudaOccResult result;
    if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &kernel, &state, block, dynamic))
      return 1;
    std::printf("%d\n", result.activeBlocksPerMultiprocessor * ((block + 31) / 32));
  }
}
