// Which conditional branches of PTX go the same way for all the active threads of a warp.
#pragma once

#include "analysis/loops.h"

namespace kloupe::analysis {

enum class Uniformity : uint8_t {
  NotABranch,
  Uniform,
  Divergent, ///< Possibly: it could not be shown to be uniform.
};

/// For each block, how its last instruction chooses its way. The code needs its effects.
/// The arguments of a function that is no `kernel` are taken to vary.
std::vector<Uniformity> findUniformity(Code code, const FlowGraph &graph, const LoopNest &nest,
                                       bool kernel);

} // namespace kloupe::analysis
