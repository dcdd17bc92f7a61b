// Dominators and post-dominators, as each block's parent in the tree.
#pragma once

#include "analysis/flow_graph.h"

namespace kloupe::analysis {

/// For each block, the nearest other block on every path from the entry to it.
/// noBlock for the entry and for unreachable blocks.
std::vector<BlockId> immediateDominators(const FlowGraph &graph);

/// For each block, the nearest other block on every path from it out of the function: where the
/// sides of its branch meet again. noBlock if they never do, or if no path leads out.
std::vector<BlockId> immediatePostDominators(const FlowGraph &graph);

} // namespace kloupe::analysis
