// Finds registers that are used while a load into them may still be in flight.
#pragma once

#include "analysis/flow_graph.h"
#include "analysis/verify/wait_rules.h"

namespace kloupe::analysis {

struct EarlyUse {
  uint32_t instruction = 0; ///< Indices in the code.
  uint32_t load = 0;
  uint32_t slot = 0; ///< As in register_set.h.
  bool overwrites = false;
  model::Counter counter = model::Counter::VectorLoad;
  uint32_t enough = 0; ///< The highest count that a wait before the instruction could allow.
};

/// At most one for each instruction and for each load.
/// Nothing if hundreds of loads stay in flight through so much code that it would take too long.
std::optional<std::vector<EarlyUse>> findEarlyUses(Code code, const FlowGraph &graph,
                                                   const WaitRules &rules);

} // namespace kloupe::analysis
