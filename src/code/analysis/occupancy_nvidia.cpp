// The limits are those of the CUDA programming guide's table of compute capabilities. The tests
// compare the results with the toolkit's calculator, cuda_occupancy.h.
#include "analysis/occupancy_rules.h"

#include <algorithm>
#include <charconv>

namespace kloupe::analysis {
namespace {

constexpr uint32_t warpSize = 32, registersPerMultiprocessor = 65536;

struct Multiprocessor {
  uint32_t sm;
  uint32_t warps;
  uint32_t blocks;
  uint32_t sharedKibibytes;
  uint32_t barriers = 0; ///< 0 where they limit nothing.
};

constexpr Multiprocessor multiprocessors[] = {
    {35, 64, 16, 48},       {50, 64, 32, 64},       {52, 64, 32, 96},       {60, 64, 32, 64},
    {61, 64, 32, 96},       {70, 64, 32, 96},       {72, 64, 32, 96},       {75, 32, 16, 64},
    {80, 64, 32, 164},      {86, 48, 16, 100},      {87, 48, 16, 164},      {88, 48, 16, 100},
    {89, 48, 24, 100},      {90, 64, 32, 228, 64},  {100, 64, 32, 228, 64}, {101, 48, 24, 228, 24},
    {103, 64, 32, 228, 64}, {110, 48, 24, 228, 24}, {120, 48, 24, 100, 24}, {121, 48, 24, 100, 24}};

uint32_t smOf(std::string_view arch) {
  uint32_t sm = 0;
  if (arch.starts_with("sm_"))
    std::from_chars(arch.data() + 3, arch.data() + arch.size(), sm);
  return sm;
}

/// A warp's registers come in 256s, all from one of the multiprocessor's partitions.
uint64_t blocksByRegisters(const Multiprocessor &hardware, uint64_t registers, uint64_t warps) {
  uint64_t perWarp = divideUp(std::max<uint64_t>(registers, 1) * warpSize, 256) * 256;
  if (perWarp * divideUp(warps, 4) * 4 > registersPerMultiprocessor)
    return 0;
  uint64_t partitions = hardware.sm == 60 ? 2 : 4;
  return registersPerMultiprocessor / partitions / perWarp * partitions / warps;
}

/// From sm_80 on, the driver takes a kibibyte of each block.
uint64_t blocksBySharedMemory(const Multiprocessor &hardware, uint64_t bytes) {
  uint64_t granule = hardware.sm >= 80 ? 128 : 256;
  uint64_t taken = divideUp(bytes + (hardware.sm >= 80 ? 1024 : 0), granule) * granule;
  if (hardware.sm < 70 && taken > 48 << 10)
    return 0;
  return taken == 0 ? hardware.blocks : uint64_t{hardware.sharedKibibytes} * 1024 / taken;
}

} // namespace

uint64_t reservedBytesCounted(std::string_view arch, uint64_t sharedBytes) {
  return smOf(arch) >= 90 && sharedBytes >= 1024 ? 1024 : 0;
}

std::optional<Occupancy> nvidiaOccupancy(std::string_view arch, const model::Resources &resources) {
  const auto *hardware = std::ranges::find(multiprocessors, smOf(arch), &Multiprocessor::sm);
  if (hardware == std::end(multiprocessors) || !resources.registers)
    return std::nullopt;
  uint32_t threads = std::clamp(
      resources.requiredGroupSize.value_or(resources.maxGroupSize.value_or(256)), 1U, 1024U);
  uint64_t warps = divideUp(threads, warpSize);
  auto warpsOf = [&](uint64_t blocks) {
    return static_cast<uint32_t>(std::min<uint64_t>(blocks * warps, hardware->warps));
  };
  uint32_t barriers = hardware->barriers == 0 ? 0 : resources.barriers.value_or(0);
  Occupancy result{
      .maxWaves = hardware->warps,
      .byVgprs = warpsOf(blocksByRegisters(*hardware, *resources.registers, warps)),
      .bySgprs = hardware->warps,
      .byLds = warpsOf(blocksBySharedMemory(*hardware, resources.ldsBytes.value_or(0))),
      .byGroupSize = warpsOf(std::min<uint64_t>(hardware->blocks, hardware->warps / warps)),
      .byBarriers = barriers == 0 ? hardware->warps : warpsOf(hardware->barriers / barriers),
      .isNvidia = true,
      .groupSize = threads};
  result.waves = std::min({result.byVgprs, result.byLds, result.byGroupSize, result.byBarriers});
  return result;
}

} // namespace kloupe::analysis
