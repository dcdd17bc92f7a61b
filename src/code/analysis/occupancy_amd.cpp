// LLVM does not export its occupancy model, so the figures are restated here. The tests compare
// them with what llc prints, for every GPU that it knows.
#include "analysis/occupancy_rules.h"

#include "formats/amd/gpus.h"

#include <llvm/TargetParser/TargetParser.h>

#include <algorithm>
#include <array>

namespace kloupe::analysis {
namespace {

constexpr uint32_t kibibyte = 1024;

/// A compute unit, or on RDNA the pair of them that a work-group may spread over.
struct Hardware {
  uint32_t generation = 0;
  uint32_t waveSize = 64;
  uint32_t simds = 4;
  uint32_t waveSlots = 10; ///< Per SIMD.
  uint32_t vgprs = 256;    ///< Per lane of a SIMD.
  uint32_t vgprGranule = 4;
  uint32_t ldsBytes = 64 * kibibyte;
  uint32_t barriers = 16;
};

Hardware describeGcn(const llvm::AMDGPU::IsaVersion &version) {
  Hardware hardware{.generation = version.Major};
  if (version.Major == 6)
    hardware.ldsBytes = 32 * kibibyte;
  bool unifiedRegisters = version.Major == 9 && (version.Minor >= 4 || version.Stepping == 10);
  if (unifiedRegisters) {
    hardware.waveSlots = 8;
    hardware.vgprs = 512;
    hardware.vgprGranule = 8;
  }
  if (version.Major == 9 && version.Minor == 5)
    hardware.ldsBytes = 160 * kibibyte;
  return hardware;
}

Hardware describeRdna(std::string_view arch, const llvm::AMDGPU::IsaVersion &version,
                      const model::Resources &resources) {
  constexpr std::array<std::string_view, 5> largeRegisterFile{"gfx1100", "gfx1101", "gfx1151",
                                                              "gfx1200", "gfx1201"};
  bool first = version.Major == 10 && version.Minor < 3;
  bool large = std::ranges::count(largeRegisterFile, arch) > 0;
  Hardware hardware{.generation = version.Major,
                    .waveSize = resources.waveSize == 64u ? 64u : 32u,
                    .waveSlots = first ? 20u : 16u,
                    .vgprs = large ? 1536u : 1024u,
                    .vgprGranule = large ? 24u : (first ? 8u : 16u)};
  if (hardware.waveSize == 64) {
    hardware.vgprs /= 2;
    hardware.vgprGranule /= 2;
  }
  if (version.Major == 12 && version.Minor >= 5) {
    hardware.ldsBytes = 320 * kibibyte;
  } else if (resources.cuMode.value_or(false)) {
    hardware.simds = 2;
  } else {
    hardware.ldsBytes *= 2;
    hardware.barriers *= 2;
  }
  return hardware;
}

uint64_t wavesByVgprs(const Hardware &hardware, uint32_t vgprs) {
  return hardware.vgprs / hardware.vgprGranule /
         divideUp(std::max(vgprs, 1u), hardware.vgprGranule);
}

uint64_t wavesBySgprs(const Hardware &hardware, uint32_t sgprs) {
  if (hardware.generation >= 10 || sgprs == 0)
    return hardware.waveSlots;
  if (hardware.generation >= 8)
    return std::max(800 / sgprs, 7u);
  return std::max<uint64_t>(512 / 8 / divideUp(sgprs, 8), 5);
}

/// Whole work-groups must fit. One of a single wave needs no barrier.
uint64_t groupsThatFit(const Hardware &hardware, uint64_t wavesPerGroup, uint64_t ldsBytes) {
  uint64_t groups = hardware.waveSlots * hardware.simds / wavesPerGroup;
  if (wavesPerGroup > 1)
    groups = std::min<uint64_t>(groups, hardware.barriers);
  return ldsBytes > 0 ? std::min(groups, hardware.ldsBytes / ldsBytes) : groups;
}

/// Like LLVM, this assumes the largest group that the kernel allows, unless groups of one wave do
/// better. Then it assumes as many groups as of those, each as large as the free slots permit.
uint64_t wavesByGroups(const Hardware &hardware, const model::Resources &resources,
                       uint64_t ldsBytes) {
  uint32_t items = resources.requiredGroupSize.value_or(resources.maxGroupSize.value_or(256));
  uint64_t largest = divideUp(std::clamp(items, 1u, 1024u), hardware.waveSize);
  uint64_t waves = largest * groupsThatFit(hardware, largest, ldsBytes);
  uint64_t small = groupsThatFit(hardware, 1, ldsBytes);
  if (!resources.requiredGroupSize && small > waves)
    waves = small * std::min(largest, hardware.waveSlots * hardware.simds / small);
  return divideUp(waves, hardware.simds);
}

} // namespace

std::optional<Occupancy> amdOccupancy(std::string_view arch, const model::Resources &resources) {
  llvm::AMDGPU::IsaVersion version = llvm::AMDGPU::getIsaVersion(arch);
  if (version.Major < 6 || !resources.vgprs)
    return std::nullopt;
  Hardware hardware =
      version.Major < 10 ? describeGcn(version) : describeRdna(arch, version, resources);
  // From gfx1030 on, LDS is handed out in larger pieces than the descriptor counts in.
  const formats::amd::Gpu *gpu = formats::amd::findGpu(arch);
  bool coarse = version.Major > 10 || (version.Major == 10 && version.Minor >= 3);
  uint64_t granule = std::max(gpu ? gpu->ldsGranule() : 1, coarse ? kibibyte : 1);
  uint64_t ldsBytes = divideUp(resources.ldsBytes.value_or(0), granule) * granule;
  auto clamped = [&](uint64_t waves) {
    return static_cast<uint32_t>(std::clamp<uint64_t>(waves, 1, hardware.waveSlots));
  };
  Occupancy result{.maxWaves = hardware.waveSlots,
                   .byVgprs = clamped(wavesByVgprs(hardware, *resources.vgprs)),
                   .bySgprs = clamped(wavesBySgprs(hardware, resources.sgprs.value_or(0))),
                   .byLds = clamped(wavesByGroups(hardware, resources, ldsBytes)),
                   .byGroupSize = clamped(wavesByGroups(hardware, resources, 0)),
                   .byBarriers = hardware.waveSlots};
  result.waves = std::min({result.byVgprs, result.bySgprs, result.byLds});
  return result;
}

} // namespace kloupe::analysis
