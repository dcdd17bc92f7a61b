// Makes a function small enough to lay out quickly and to read.
//
// Layout time follows the number of nodes plus the ranks that edges cross, so there are two
// remedies: blocks are gathered into one node, and long edges are named instead of drawn.
#pragma once

#include "analysis/function_analysis.h"
#include "render/graph/long_edges.h"

namespace kloupe::render {

struct FoldLimits {
  uint32_t nodes = 150; ///< 0 turns folding off.
  /// Blocks from `keepFirst` up to `keepEnd` stay as they are, and do not count.
  analysis::BlockId keepFirst = 0;
  analysis::BlockId keepEnd = 0;
};

struct FoldedNode {
  std::vector<analysis::BlockId> blocks;      ///< Ascending.
  analysis::LoopId around = analysis::noLoop; ///< The innermost loop that is not folded into it.
  uint32_t loops = 0;                         ///< Those that are folded into it.
  bool isOneLoop = false;
};

struct FoldedGraph {
  std::vector<FoldedNode> nodes; ///< In code order.
  std::vector<Edge> edges;
};

/// Every block is in exactly one node, except those that are only alignment.
FoldedGraph fold(const analysis::FunctionAnalysis &function, const FoldLimits &limits);

} // namespace kloupe::render
