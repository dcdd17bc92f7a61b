// Where the threads that part at a divergent branch can meet again.
#pragma once

#include "analysis/loops.h"

#include <functional>

namespace kloupe::analysis {

/// Follows the groups of threads that leave a branch by different edges, until one group is left.
///
/// The walk is over an acyclic form of the graph. Each loop gets one more node, "goes round
/// again", which takes the loop's back edges and leads to all its exits. So a group that leaves a
/// loop meets the group that stayed in it, but the two sides of an `if` inside a loop meet once
/// and are not followed further.
class Reconvergence {
public:
  struct Visitor {
    /// Some group has run this block, or any number of rounds of this loop, without the others.
    std::function<void(BlockId)> ranBlock;
    std::function<void(LoopId)> ranLoop;
    /// Groups may enter this block together, after all that was reported so far.
    std::function<void(BlockId)> meet;
  };

  /// A group is followed only while it can still reach a block that `matters`, so that a shared
  /// exit does not take every walk to the end of the function.
  Reconvergence(const FlowGraph &graph, const LoopNest &nest,
                const std::function<bool(BlockId)> &matters);

  /// How often an edge leaves a loop, each of which the constructor records. Counting stops past
  /// `most`, since a deep nest can have billions.
  static uint64_t loopExits(const FlowGraph &graph, const LoopNest &nest, uint64_t most);

  /// `branch` must be reachable. Returns the number of steps taken.
  uint64_t follow(BlockId branch, const Visitor &visitor);

private:
  /// A block, or graph.size() plus a loop.
  using Node = uint32_t;

  std::vector<Node> sortNodes();
  uint64_t meetAnywhereIn(LoopId loop, const Visitor &visitor);

  const FlowGraph &graph;
  const LoopNest &nest;
  std::vector<std::vector<Node>> successors;
  std::vector<uint32_t> rank;       ///< By node: its place in a topological order.
  std::vector<LoopId> irreducible;  ///< By loop: the outermost such loop around it, or itself.
  std::vector<Node> waitingGroup;   ///< By node, during a walk. A group is named by where it began.
  std::vector<uint32_t> groupNodes; ///< By group: at how many nodes it waits.
  std::vector<bool> meeting;        ///< By node: more than one group has reached it.
};

} // namespace kloupe::analysis
