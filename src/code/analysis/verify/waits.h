// Finds registers that are used while a load into them may still be in flight.
#pragma once

#include "analysis/flow_graph.h"

namespace kloupe::analysis {

struct EarlyUse {
  uint32_t instruction = 0; ///< Indices in the code.
  uint32_t load = 0;
  uint32_t slot = 0; ///< As in register_set.h.
  bool overwrites = false;
  model::Counter counter = model::Counter::VectorLoad;
  uint32_t enough = 0; ///< The highest count that a wait before the instruction could allow.
};

/// At most one for each instruction and for each load. `generation` is the N of gfxN00.
/// Nothing if hundreds of loads stay in flight through so much code that it would take too long.
std::optional<std::vector<EarlyUse>> findEarlyUses(Code code, const FlowGraph &graph,
                                                   unsigned generation);

/// The instruction that waits until at most `count` operations of `counter` are in flight.
std::string spellWait(model::Counter counter, uint32_t count, unsigned generation);

} // namespace kloupe::analysis
