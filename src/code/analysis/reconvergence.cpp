#include "analysis/reconvergence.h"

#include <algorithm>
#include <queue>
#include <utility>

namespace kloupe::analysis {
namespace {

constexpr uint32_t nobody = noBlock;

} // namespace

Reconvergence::Reconvergence(const FlowGraph &flow, const LoopNest &loops,
                             const std::function<bool(BlockId)> &matters)
    : graph(flow), nest(loops), successors(graph.size() + nest.loops.size()),
      rank(successors.size()), waitingGroup(successors.size(), nobody),
      groupNodes(successors.size()), meeting(successors.size()) {
  for (BlockId from : graph.order) {
    for (BlockId to : graph.blocks[from].successors) {
      Node target = nest.isBackEdge(from, to) ? graph.size() + nest.innermost[to] : to;
      successors[from].push_back(target);
      for (LoopId left = nest.innermost[from]; left != noLoop && !nest.contains(left, to);
           left = nest.loops[left].parent)
        if (std::vector<Node> &exits = successors[graph.size() + left];
            exits.empty() || exits.back() != target)
          exits.push_back(target);
    }
  }
  for (const Loop &loop : nest.loops) {
    LoopId outer = loop.parent == noLoop ? noLoop : irreducible[loop.parent];
    irreducible.push_back(outer == noLoop && loop.irreducible() ? irreducible.size() : outer);
  }
  std::vector<Node> order = sortNodes();
  std::vector<bool> worthFollowing(successors.size());
  for (auto node = order.rbegin(); node != order.rend(); ++node) {
    std::erase_if(successors[*node], [&](Node next) { return !worthFollowing[next]; });
    worthFollowing[*node] = *node >= graph.size() || matters(*node) || !successors[*node].empty();
  }
}

uint64_t Reconvergence::loopExits(const FlowGraph &graph, const LoopNest &nest, uint64_t most) {
  uint64_t count = 0;
  for (BlockId from : graph.order)
    for (BlockId to : graph.blocks[from].successors)
      for (LoopId left = nest.innermost[from];
           count <= most && left != noLoop && !nest.contains(left, to);
           left = nest.loops[left].parent)
        ++count;
  return count;
}

std::vector<Reconvergence::Node> Reconvergence::sortNodes() {
  std::vector<uint32_t> edgesIn(successors.size());
  for (const std::vector<Node> &targets : successors)
    for (Node target : targets)
      ++edgesIn[target];
  std::vector<Node> ready{0};
  std::vector<Node> order;
  while (!ready.empty()) {
    Node node = ready.back();
    ready.pop_back();
    rank[node] = order.size();
    order.push_back(node);
    for (Node target : successors[node])
      if (--edgesIn[target] == 0)
        ready.push_back(target);
  }
  return order;
}

/// A loop with several entries has no one order in which threads go through it.
uint64_t Reconvergence::meetAnywhereIn(LoopId loop, const Visitor &visitor) {
  visitor.ranLoop(loop);
  for (BlockId block : graph.order)
    if (nest.contains(loop, block))
      visitor.meet(block);
  return graph.order.size();
}

uint64_t Reconvergence::follow(BlockId branch, const Visitor &visitor) {
  std::priority_queue<std::pair<uint32_t, Node>, std::vector<std::pair<uint32_t, Node>>,
                      std::greater<>>
      waiting;
  uint32_t groups = 0;
  uint32_t meetings = 0;
  auto send = [&](Node group, Node to) {
    if (waitingGroup[to] == nobody) {
      waitingGroup[to] = group;
      groups += groupNodes[group]++ == 0;
      waiting.emplace(rank[to], to);
    } else if (waitingGroup[to] != group && !meeting[to]) {
      meeting[to] = true;
      ++meetings;
    }
  };
  for (Node successor : successors[branch])
    send(successor, successor);

  uint64_t steps = 0;
  LoopId lastIrreducible = noLoop;
  for (; !waiting.empty(); ++steps) {
    Node node = waiting.top().second;
    waiting.pop();
    bool apart = groups > 1 || meetings > 0;
    Node group = std::exchange(waitingGroup[node], nobody);
    groups -= --groupNodes[group] == 0;
    if (!apart)
      continue;

    bool isLoop = node >= graph.size();
    LoopId loop = isLoop ? node - graph.size() : nest.innermost[node];
    if (meeting[node]) {
      meeting[node] = false;
      --meetings;
      visitor.meet(isLoop ? nest.loops[loop].header : node);
      group = node;
    }
    if (loop != noLoop && irreducible[loop] != noLoop && irreducible[loop] != lastIrreducible) {
      lastIrreducible = irreducible[loop];
      steps += meetAnywhereIn(lastIrreducible, visitor);
    }
    if (isLoop)
      visitor.ranLoop(loop);
    else
      visitor.ranBlock(node);
    for (Node successor : successors[node])
      send(group, successor);
  }
  return steps;
}

} // namespace kloupe::analysis
