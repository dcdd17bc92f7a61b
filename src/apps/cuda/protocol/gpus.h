// The GPUs that kloupe can claim to be, with their published limits.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace kloupe::cuda {

struct Gpu {
  std::string_view arch; ///< "sm_80".
  std::string_view model;
  int capability = 0; ///< 80.
  int multiprocessors = 0;
  int threadsPerMultiprocessor = 0;
  int blocksPerMultiprocessor = 0;
  int sharedKibPerMultiprocessor = 0;
  int memoryGib = 0;
  int cacheKib = 0;
  int clockMhz = 0;
  int memoryClockMhz = 0;
  int memoryBusBits = 0;

  static constexpr int warpSize = 32;
  static constexpr int threadsPerBlock = 1024;
  static constexpr int registersPerBlock = 65536;
  /// More must be asked for, kernel by kernel.
  static constexpr int plainSharedBytes = 48 << 10;

  /// What the system takes of a multiprocessor's shared memory for each block.
  int reservedSharedBytes() const { return capability >= 80 ? 1024 : 0; }
  int mostSharedBytes() const { return (sharedKibPerMultiprocessor << 10) - reservedSharedBytes(); }
  uint64_t memoryBytes() const { return static_cast<uint64_t>(memoryGib) << 30; }
  bool hasClusters() const { return capability >= 90; }
};

constexpr std::string_view defaultArch = "sm_80";

std::span<const Gpu> allGpus();
/// Fails, listing the names that there are. "sm_90a" is "sm_90".
const Gpu &findGpu(std::string_view arch);

} // namespace kloupe::cuda
