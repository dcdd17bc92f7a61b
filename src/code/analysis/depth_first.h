// A depth-first search without recursion, since a function can be a million blocks deep.
#pragma once

#include "analysis/flow_graph.h"

namespace kloupe::analysis {

struct DepthFirstSearch {
  /// Searches nodes 0 to `count` - 1 from `root`. `next(node)` gives a node's successors.
  template <typename Next>
  DepthFirstSearch(BlockId count, BlockId root, const Next &next)
      : number(count, noBlock), lastDescendant(count, 0), parent(count, noBlock) {
    std::vector<std::pair<BlockId, size_t>> path;
    auto enter = [&](BlockId node) {
      number[node] = static_cast<BlockId>(preorder.size());
      preorder.push_back(node);
      path.emplace_back(node, 0);
    };
    if (count > 0)
      enter(root);
    while (!path.empty()) {
      auto [node, edge] = path.back();
      const auto &successors = next(node);
      if (edge == successors.size()) {
        lastDescendant[node] = static_cast<BlockId>(preorder.size() - 1);
        postorder.push_back(node);
        path.pop_back();
        continue;
      }
      ++path.back().second;
      if (BlockId successor = successors[edge]; !reached(successor)) {
        parent[successor] = node;
        enter(successor);
      }
    }
  }

  bool reached(BlockId node) const { return number[node] != noBlock; }
  /// A node is its own ancestor.
  bool isAncestor(BlockId ancestor, BlockId node) const {
    return reached(node) && number[ancestor] <= number[node] &&
           number[node] <= lastDescendant[ancestor];
  }

  std::vector<BlockId> preorder;
  std::vector<BlockId> postorder;
  std::vector<BlockId> number;         ///< By node: its place in `preorder`, or noBlock.
  std::vector<BlockId> lastDescendant; ///< By node: the highest number below it.
  std::vector<BlockId> parent;         ///< By node.
};

inline DepthFirstSearch searchFromEntry(const FlowGraph &graph) {
  return {graph.size(), 0, [&](BlockId id) -> auto & { return graph.blocks[id].successors; }};
}

/// Against the edges, from one more node, graph.size(), which stands for all of `ends`.
inline DepthFirstSearch searchBackFrom(const FlowGraph &graph, const std::vector<BlockId> &ends) {
  return {graph.size() + 1, graph.size(), [&](BlockId id) -> const std::vector<BlockId> & {
            return id == graph.size() ? ends : graph.blocks[id].predecessors;
          }};
}

} // namespace kloupe::analysis
