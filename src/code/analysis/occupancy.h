// How many waves of a kernel fit on the hardware at once, and what stops more from fitting.
#pragma once

#include "model/module.h"

#include <optional>
#include <string>
#include <string_view>

namespace kloupe::analysis {

/// What a launch adds to that which the file states.
struct LaunchShape {
  std::optional<uint32_t> groupSize; ///< Work-items.
  uint64_t dynamicLocalBytes = 0;
};

struct Occupancy {
  /// The most that a kernel may use, of each resource that limits it, to get `waves`.
  struct Gain {
    uint32_t waves = 0;
    std::optional<uint64_t> vgprs; ///< Or NVIDIA's registers.
    std::optional<uint64_t> sgprs;
    std::optional<uint64_t> ldsBytes; ///< Static and dynamic.
  };

  /// For AMD the waves of one SIMD, which LLVM prints as "Occupancy". For NVIDIA the warps of one
  /// multiprocessor, and 0 if the kernel cannot be launched.
  uint32_t waves = 0;
  uint32_t maxWaves = 0; ///< What the hardware has slots for.
  /// What each resource alone would allow, at most `maxWaves`.
  uint32_t byVgprs = 0; ///< Or by NVIDIA's registers.
  uint32_t bySgprs = 0;
  uint32_t byLds = 0;
  uint32_t byGroupSize = 0;
  uint32_t byBarriers = 0;
  bool isNvidia = false;
  uint32_t groupSize = 0;   ///< For NVIDIA, the size of block that all this is for.
  std::optional<Gain> gain; ///< Nothing if using less would not help.

  /// "vgprs", "sgprs", "registers", "lds", "barriers" or "group-size"; "none" if every slot is
  /// used.
  std::string_view limit() const;
  /// "4 of 10 waves, limited by VGPRs".
  std::string describe() const;
  /// "5 waves with at most 48 VGPRs"; empty if there is no gain.
  std::string describeGain() const;
};

/// Nothing unless `arch` is LLVM's name of a GCN, CDNA, RDNA or NVIDIA GPU and the register count
/// is known. With no group size from the launch or the kernel, groups may have up to 256
/// work-items.
std::optional<Occupancy> occupancy(std::string_view arch, const model::Resources &resources,
                                   const LaunchShape &shape = {});

} // namespace kloupe::analysis
