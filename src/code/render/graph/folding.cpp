#include "render/graph/folding.h"

#include <algorithm>
#include <numeric>
#include <set>

namespace kloupe::render {
namespace {

using analysis::BlockId;
using analysis::LoopId;
using analysis::noBlock;
using analysis::noLoop;

/// A member of a loop, or of the top level: a block, or an inner loop that stands at its header.
struct Item {
  BlockId block = 0;
  LoopId loop = noLoop;
  uint32_t size = 1;
};

EdgeKind kindOfEdge(const analysis::FunctionAnalysis &function, BlockId from, BlockId to) {
  if (function.loops.isBackEdge(from, to))
    return EdgeKind::Back;
  if (function.graph.blocks[from].successors.size() == 1 && !function.graph.blocks[from].leaves)
    return EdgeKind::Plain;
  bool next = to == from + 1 && analysis::fallsThrough(function.lastOf(from));
  return next ? EdgeKind::FallThrough : EdgeKind::Taken;
}

/// Gathers neighbours in code order, within one loop, into nodes of a given largest size.
class Gatherer {
public:
  Gatherer(const analysis::FunctionAnalysis &analysed, const FoldLimits &limits)
      : function(analysed), loops(analysed.loops.loops), members(loops.size() + 2),
        keptLoop(loops.size()), keep(limits) {
    for (BlockId id = 0; id < function.graph.size(); ++id)
      if (!function.isAlignment(id))
        addMember(id);
    countCrossings();
    findHubs();
  }

  /// A `largest` of 0 folds nothing; 1 folds only the loops of a single block.
  FoldedGraph gather(uint32_t largest) const {
    Assignment assignment{.ofBlock = std::vector(function.graph.size(), noBlock),
                          .ofLoop = std::vector(loops.size(), noBlock)};
    gatherMembers(members[topLevel()], noLoop, largest, assignment);
    gatherMembers(members[unreachable()], noLoop, largest, assignment);
    for (LoopId id = 0; id < loops.size(); ++id) {
      if (assignment.ofLoop[id] == noBlock && loops[id].parent != noLoop)
        assignment.ofLoop[id] = assignment.ofLoop[loops[id].parent];
      if (assignment.ofLoop[id] == noBlock)
        gatherMembers(members[id], id, largest, assignment);
    }
    FoldedGraph folded{.nodes = numberInCodeOrder(assignment)};
    addEdges(folded, assignment.ofBlock);
    return folded;
  }

private:
  struct Assignment {
    std::vector<FoldedNode> nodes;
    std::vector<uint32_t> ofBlock;
    std::vector<uint32_t> ofLoop; ///< noBlock for a loop that stays open.
  };

  size_t topLevel() const { return loops.size(); }
  size_t unreachable() const { return loops.size() + 1; }
  bool isKept(BlockId id) const { return keep.keepFirst <= id && id < keep.keepEnd; }

  void addMember(BlockId id) {
    LoopId loop = function.loops.innermost[id];
    size_t outside = function.graph.blocks[id].reachable ? topLevel() : unreachable();
    members[loop == noLoop ? outside : loop].push_back({.block = id});
    if (function.loops.isHeader(id))
      members[loops[loop].parent == noLoop ? topLevel() : loops[loop].parent].push_back(
          {id, loop, loops[loop].blocks});
    for (; isKept(id) && loop != noLoop && !keptLoop[loop]; loop = loops[loop].parent)
      keptLoop[loop] = true;
  }

  void countCrossings() {
    crossings.resize(function.graph.size() + 1);
    for (BlockId from = 0; from < function.graph.size(); ++from)
      for (BlockId to : function.graph.blocks[from].successors) {
        ++crossings[std::min(from, to) + 1];
        --crossings[std::max(from, to) + 1];
      }
    std::partial_sum(crossings.begin(), crossings.end(), crossings.begin());
  }

  /// A block that many others lead to explains the function's shape, so a few stay in sight.
  void findHubs() {
    constexpr size_t manyPredecessors = 16;
    constexpr size_t nodesPerHub = 12;
    auto arrivals = [&](BlockId id) { return function.graph.blocks[id].predecessors.size(); };
    for (BlockId id = 0; id < function.graph.size(); ++id)
      if (arrivals(id) >= manyPredecessors)
        hubs.push_back(id);
    std::ranges::sort(hubs, std::greater(),
                      [&](BlockId id) { return std::pair(arrivals(id), id); });
    hubs.resize(std::min({hubs.size(), keep.nodes / nodesPerHub, size_t{8}}));
  }

  bool canFold(const Item &item, uint32_t largest) const {
    if (item.size > largest)
      return false;
    if (item.loop != noLoop)
      return !keptLoop[item.loop];
    return !isKept(item.block) && std::ranges::count(hubs, item.block) == 0;
  }

  /// How many of `items` go into the next node. A run that must be cut is cut where the fewest
  /// edges cross, which keeps an if-else together.
  size_t runLength(std::span<const Item> items, uint32_t largest) const {
    size_t best = 0;
    uint32_t size = 0;
    for (size_t length = 0;; size += items[length++].size) {
      if (length == items.size() || !canFold(items[length], largest))
        return length;
      if (size * 2 > largest &&
          (best == 0 || crossings[items[length].block] <= crossings[items[best].block]))
        best = length;
      if (size + items[length].size > largest)
        return best == 0 ? length : best;
    }
  }

  void gatherMembers(std::span<const Item> items, LoopId around, uint32_t largest,
                     Assignment &assignment) const {
    while (!items.empty()) {
      size_t length = runLength(items, largest);
      if (length == 0 && items.front().loop != noLoop) {
        items = items.subspan(1);
        continue;
      }
      length = std::max<size_t>(length, 1);
      auto index = static_cast<uint32_t>(assignment.nodes.size());
      FoldedNode node{.around = around, .isOneLoop = length == 1 && items.front().loop != noLoop};
      for (const Item &item : items.first(length)) {
        if (item.loop == noLoop) {
          assignment.ofBlock[item.block] = index;
        } else {
          assignment.ofLoop[item.loop] = index;
          node.loops += loops[item.loop].end - item.loop;
        }
      }
      assignment.nodes.push_back(std::move(node));
      items = items.subspan(length);
    }
  }

  std::vector<FoldedNode> numberInCodeOrder(Assignment &assignment) const {
    std::vector<FoldedNode> nodes;
    std::vector<uint32_t> renumbered(assignment.nodes.size(), noBlock);
    for (BlockId id = 0; id < function.graph.size(); ++id) {
      if (function.isAlignment(id))
        continue;
      uint32_t node = assignment.ofBlock[id];
      if (node == noBlock)
        node = assignment.ofLoop[function.loops.innermost[id]];
      if (renumbered[node] == noBlock) {
        renumbered[node] = static_cast<uint32_t>(nodes.size());
        nodes.push_back(assignment.nodes[node]);
      }
      assignment.ofBlock[id] = renumbered[node];
      nodes[renumbered[node]].blocks.push_back(id);
    }
    return nodes;
  }

  void addEdges(FoldedGraph &folded, const std::vector<uint32_t> &nodeOf) const {
    std::set<std::pair<uint32_t, uint32_t>> seen;
    for (BlockId block = 0; block < function.graph.size(); ++block) {
      uint32_t from = nodeOf[block];
      if (from == noBlock)
        continue;
      bool gathered = folded.nodes[from].blocks.size() > 1 || folded.nodes[from].loops > 0;
      for (BlockId successor : function.graph.blocks[block].successors) {
        uint32_t to = nodeOf[successor];
        EdgeKind kind = kindOfEdge(function, block, successor);
        bool closesOpenLoop = kind == EdgeKind::Back &&
                              function.loops.innermost[successor] == folded.nodes[to].around;
        if ((from == to && !closesOpenLoop) || !seen.emplace(from, to).second)
          continue;
        folded.edges.push_back({from, to, gathered && !closesOpenLoop ? EdgeKind::Plain : kind});
      }
    }
  }

  const analysis::FunctionAnalysis &function;
  const std::vector<analysis::Loop> &loops;
  std::vector<std::vector<Item>> members; ///< By loop; then the top level and unreachable code.
  std::vector<bool> keptLoop;
  std::vector<int32_t> crossings; ///< By block: the edges that pass the place just before it.
  std::vector<BlockId> hubs;
  FoldLimits keep;
};

/// From top to bottom: unreachable code, and then the rest in reverse postorder.
std::vector<uint32_t> placeNodes(const analysis::FlowGraph &graph, const FoldedGraph &folded) {
  std::vector<uint32_t> placeOfBlock(graph.size());
  std::iota(placeOfBlock.begin(), placeOfBlock.end(), 0);
  for (uint32_t place = 0; place < graph.order.size(); ++place)
    placeOfBlock[graph.order[place]] = graph.size() + place;
  std::vector<uint32_t> place(folded.nodes.size(), noBlock);
  for (size_t node = 0; node < folded.nodes.size(); ++node)
    for (BlockId block : folded.nodes[node].blocks)
      place[node] = std::min(place[node], placeOfBlock[block]);
  return place;
}

} // namespace

FoldedGraph fold(const analysis::FunctionAnalysis &function, const FoldLimits &limits) {
  constexpr uint64_t edgesPerNode = 3;
  constexpr uint64_t ranksCrossedPerNode = 8;
  constexpr uint32_t manyLongEdges = 8;
  uint64_t nodes = uint64_t{limits.nodes} + std::min(limits.keepEnd, function.graph.size()) -
                   std::min(limits.keepFirst, function.graph.size());
  auto fits = [&](const FoldedGraph &candidate) {
    return candidate.nodes.size() <= nodes && candidate.edges.size() <= nodes * edgesPerNode;
  };
  Gatherer gatherer(function, limits);
  FoldedGraph folded = gatherer.gather(0);
  if (limits.nodes > 0 && !fits(folded)) {
    uint32_t tooSmall = 0;
    uint32_t enough = function.graph.size();
    while (enough - tooSmall > 1) {
      uint32_t middle = std::midpoint(tooSmall, enough);
      (fits(gatherer.gather(middle)) ? enough : tooSmall) = middle;
    }
    folded = gatherer.gather(enough);
  }
  std::vector<uint32_t> places = placeNodes(function.graph, folded);
  markUpward(folded.edges, places);
  if (limits.nodes > 0)
    cutLongEdges(folded.edges, places, manyLongEdges, nodes * ranksCrossedPerNode);
  return folded;
}

} // namespace kloupe::render
