// The Semi-NCA algorithm of Georgiadis: Lengauer and Tarjan's semidominators, then one walk up
// the growing tree for each node. Inside it, nodes go by their depth-first numbers.
#include "analysis/dominators.h"

#include "analysis/depth_first.h"

#include <numeric>

namespace kloupe::analysis {
namespace {

/// The part of the search tree that has been processed, with path compression.
class Forest {
public:
  explicit Forest(size_t count) : ancestor(count, noBlock), lowest(count) {
    std::iota(lowest.begin(), lowest.end(), 0);
  }

  void link(BlockId node, BlockId parent, BlockId semidominator) {
    ancestor[node] = parent;
    lowest[node] = semidominator;
  }

  /// The lowest semidominator on the linked path above `node`, or `node` if it is not linked.
  BlockId lowestAbove(BlockId node) {
    for (BlockId at = node; ancestor[at] != noBlock && ancestor[ancestor[at]] != noBlock;
         at = ancestor[at])
      path.push_back(at);
    for (; !path.empty(); path.pop_back()) {
      BlockId at = path.back();
      lowest[at] = std::min(lowest[at], lowest[ancestor[at]]);
      ancestor[at] = ancestor[ancestor[at]];
    }
    return lowest[node];
  }

private:
  std::vector<BlockId> ancestor;
  std::vector<BlockId> lowest;
  std::vector<BlockId> path;
};

/// `forEachPredecessor(node, visit)` must mirror the edges that `search` followed.
template <typename Predecessors>
std::vector<BlockId> solve(const DepthFirstSearch &search, const Predecessors &forEachPredecessor) {
  auto count = static_cast<BlockId>(search.preorder.size());
  std::vector<BlockId> semidominator(count);
  std::vector<BlockId> dominator(count);
  Forest forest(count);
  for (BlockId number = count; number-- > 1;) {
    BlockId node = search.preorder[number];
    dominator[number] = semidominator[number] = search.number[search.parent[node]];
    forEachPredecessor(node, [&](BlockId predecessor) {
      if (search.reached(predecessor))
        semidominator[number] =
            std::min(semidominator[number], forest.lowestAbove(search.number[predecessor]));
    });
    forest.link(number, dominator[number], semidominator[number]);
  }
  std::vector<BlockId> result(search.number.size(), noBlock);
  for (BlockId number = 1; number < count; ++number) {
    while (dominator[number] > semidominator[number])
      dominator[number] = dominator[dominator[number]];
    result[search.preorder[number]] = search.preorder[dominator[number]];
  }
  return result;
}

} // namespace

std::vector<BlockId> immediateDominators(const FlowGraph &graph) {
  return solve(searchFromEntry(graph), [&](BlockId id, const auto &visit) {
    for (BlockId predecessor : graph.blocks[id].predecessors)
      visit(predecessor);
  });
}

std::vector<BlockId> immediatePostDominators(const FlowGraph &graph) {
  const BlockId exit = graph.size();
  std::vector<BlockId> leaving;
  for (BlockId id = 0; id < graph.size(); ++id)
    if (graph.blocks[id].leaves)
      leaving.push_back(id);
  std::vector<BlockId> result =
      solve(searchBackFrom(graph, leaving), [&](BlockId id, const auto &visit) {
        for (BlockId successor : graph.blocks[id].successors)
          visit(successor);
        if (graph.blocks[id].leaves)
          visit(exit);
      });
  result.pop_back();
  for (BlockId &parent : result)
    if (parent == exit)
      parent = noBlock;
  return result;
}

} // namespace kloupe::analysis
