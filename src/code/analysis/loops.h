// The nest of a function's loops, those with several entries included.
#pragma once

#include "analysis/flow_graph.h"

namespace kloupe::analysis {

using LoopId = uint32_t;
constexpr LoopId noLoop = std::numeric_limits<LoopId>::max();

/// A largest set of blocks that all reach each other. Its inner loops are those that remain
/// without its header, so cycles that share a header are one loop.
struct Loop {
  BlockId header = 0;           ///< The entry that a depth-first search meets first.
  std::vector<BlockId> entries; ///< Blocks with an edge from outside, the header first.
  LoopId parent = noLoop;
  LoopId end = 0; ///< The loops inside this one are those after it and before `end`.
  uint32_t depth = 1;
  uint32_t blocks = 0;       ///< With those of inner loops.
  uint32_t instructions = 0; ///< Likewise.

  bool irreducible() const { return entries.size() > 1; }
};

/// Unreachable blocks are in no loop.
struct LoopNest {
  /// Throws an Error if the loops have millions of entries in all, as no compiler's output has.
  explicit LoopNest(const FlowGraph &graph);

  uint32_t depthOf(BlockId block) const {
    return innermost[block] == noLoop ? 0 : loops[innermost[block]].depth;
  }
  bool contains(LoopId loop, BlockId block) const {
    return loop <= innermost[block] && innermost[block] < loops[loop].end;
  }
  bool isHeader(BlockId block) const {
    return innermost[block] != noLoop && loops[innermost[block]].header == block;
  }
  /// Whether an edge goes to the header of a loop from inside that loop.
  bool isBackEdge(BlockId from, BlockId to) const {
    return isHeader(to) && contains(innermost[to], from);
  }

  std::vector<Loop> loops;       ///< Each before its inner loops; siblings in code order.
  std::vector<LoopId> innermost; ///< By block; noLoop outside all loops.
};

} // namespace kloupe::analysis
