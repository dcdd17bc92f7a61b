// Havlak's loop forest. Headers are tried from the last that a depth-first search met to the
// first, so inner loops are found first. A loop is what reaches a back edge of its header without
// leaving the header's subtree; a block with a predecessor outside that subtree is an entry.
#include "analysis/loops.h"

#include "analysis/depth_first.h"
#include "support/error.h"

#include <algorithm>

namespace kloupe::analysis {
namespace {

class LoopFinder {
public:
  explicit LoopFinder(const FlowGraph &flow)
      : innermost(flow.size(), noLoop), graph(flow), search(searchFromEntry(flow)) {
    for (const Block &block : graph.blocks)
      stepsLeft += stepsPerEdge * static_cast<int64_t>(block.predecessors.size());
    for (auto header = search.preorder.rbegin(); header != search.preorder.rend(); ++header) {
      for (BlockId predecessor : graph.blocks[*header].predecessors)
        if (search.isAncestor(*header, predecessor))
          pending.push_back(predecessor);
      if (!pending.empty())
        collect(*header);
    }
  }

  std::vector<Loop> loops; ///< Inner ones first.
  std::vector<LoopId> innermost;

private:
  void collect(BlockId header) {
    auto id = static_cast<LoopId>(loops.size());
    loops.push_back({.header = header, .entries = {header}});
    outer.push_back(id);
    addBlock(id, header);
    while (!pending.empty()) {
      BlockId block = pending.back();
      pending.pop_back();
      if (innermost[block] == noLoop) {
        addBlock(id, block);
        followPredecessors(loops[id], block);
      } else if (LoopId inner = outermost(innermost[block]); inner != id) {
        loops[inner].parent = outer[inner] = id;
        loops[id].blocks += loops[inner].blocks;
        loops[id].instructions += loops[inner].instructions;
        for (BlockId entry : loops[inner].entries)
          followPredecessors(loops[id], entry);
      }
    }
    std::sort(loops[id].entries.begin() + 1, loops[id].entries.end());
  }

  void addBlock(LoopId id, BlockId block) {
    innermost[block] = id;
    ++loops[id].blocks;
    loops[id].instructions += graph.blocks[block].size();
  }

  void followPredecessors(Loop &loop, BlockId block) {
    stepsLeft -= static_cast<int64_t>(graph.blocks[block].predecessors.size());
    if (stepsLeft < 0)
      fail("its loops are nested too deep, with too many entries each, to be listed");
    bool entered = false;
    for (BlockId predecessor : graph.blocks[block].predecessors) {
      if (search.isAncestor(loop.header, predecessor))
        pending.push_back(predecessor);
      else
        entered |= search.reached(predecessor);
    }
    if (entered)
      loop.entries.push_back(block);
  }

  LoopId outermost(LoopId id) {
    while (outer[id] != id)
      id = outer[id] = outer[outer[id]];
    return id;
  }

  const FlowGraph &graph;
  DepthFirstSearch search;
  std::vector<LoopId> outer; ///< Union-find over the loops so far.
  std::vector<BlockId> pending;
  /// An entry belongs to each loop that it leads into, so a nest can have billions.
  int64_t stepsLeft = 1 << 20;
  static constexpr int64_t stepsPerEdge = 8;
};

} // namespace

LoopNest::LoopNest(const FlowGraph &graph) {
  LoopFinder found(graph);
  const auto root = static_cast<LoopId>(found.loops.size());
  std::vector<std::vector<LoopId>> children(root + 1);
  for (BlockId block = 0; block < graph.size(); ++block)
    if (LoopId id = found.innermost[block]; id != noLoop && found.loops[id].header == block)
      children[std::min(found.loops[id].parent, root)].push_back(id);

  // Number the loops in the preorder of their tree, in which the root takes the number 0.
  DepthFirstSearch tree(root + 1, root, [&](LoopId id) -> auto & { return children[id]; });
  auto renumbered = [&](LoopId id) { return id == noLoop ? noLoop : tree.number[id] - 1; };
  for (LoopId id : std::span(tree.preorder).subspan(1)) {
    Loop loop = std::move(found.loops[id]);
    loop.parent = renumbered(loop.parent);
    loop.end = tree.lastDescendant[id];
    loop.depth = loop.parent == noLoop ? 1 : loops[loop.parent].depth + 1;
    loops.push_back(std::move(loop));
  }
  for (LoopId id : found.innermost)
    innermost.push_back(renumbered(id));
}

} // namespace kloupe::analysis
