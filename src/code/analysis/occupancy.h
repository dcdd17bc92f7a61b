// How many waves of an AMD kernel fit on one SIMD, and what stops more from fitting.
#pragma once

#include "model/module.h"

#include <optional>
#include <string>
#include <string_view>

namespace kloupe::analysis {

struct Occupancy {
  uint32_t waves = 0;    ///< Per SIMD: the figure that LLVM prints as "Occupancy".
  uint32_t maxWaves = 0; ///< What the SIMD has slots for.
  /// What each resource alone would allow, at most `maxWaves`.
  uint32_t byVgprs = 0;
  uint32_t bySgprs = 0;
  uint32_t byLds = 0;
  uint32_t byGroupSize = 0;

  /// "vgprs", "sgprs", "lds" or "group-size"; "none" if every slot is used.
  std::string_view limit() const;
  /// "4 of 10 waves, limited by VGPRs".
  std::string describe() const;
};

/// Nothing unless `arch` is LLVM's name of a GCN, CDNA or RDNA GPU and the VGPR count is known.
/// A kernel that states no work-group size is taken to allow up to 256 work-items.
std::optional<Occupancy> occupancy(std::string_view arch, const model::Resources &resources);

} // namespace kloupe::analysis
