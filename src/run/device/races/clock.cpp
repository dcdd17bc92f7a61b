#include "device/races/clock.h"

#include <bit>

namespace kloupe::engine {

/// A leaf has no `bit`. The agents below any other node agree with `agent` in all higher bits.
struct VectorClock::Node {
  uint64_t agent = 0;
  uint64_t bit = 0;
  uint64_t time = 0;
  Tree children[2];

  bool spans(uint64_t other) const { return (agent ^ other) >> 1 < bit; }
  bool sideOf(uint64_t other) const { return (other & bit) != 0; }
};

VectorClock::VectorClock(uint64_t agent, uint64_t time)
    : root(std::make_shared<const Node>(Node{agent, 0, time})) {}

uint64_t VectorClock::timeOf(uint64_t agent) const {
  const Node *node = root.get();
  while (node && node->bit != 0)
    node = node->children[node->sideOf(agent)].get();
  return node && node->agent == agent ? node->time : 0;
}

VectorClock::Tree VectorClock::merge(const Tree &first, const Tree &second, uint64_t &steps) {
  if (first == second || !second)
    return first;
  if (!first)
    return second;
  if (first->bit < second->bit)
    return merge(second, first, steps);
  ++steps;
  if (first->bit == 0 && first->agent == second->agent)
    return first->time >= second->time ? first : second;

  Node node{first->agent, first->bit};
  if (!first->spans(second->agent)) {
    node.bit = std::bit_floor(first->agent ^ second->agent);
    node.children[node.sideOf(first->agent)] = first;
    node.children[node.sideOf(second->agent)] = second;
    return std::make_shared<const Node>(std::move(node));
  }
  for (const bool side : {false, true})
    node.children[side] =
        first->bit == second->bit ? merge(first->children[side], second->children[side], steps)
        : first->sideOf(second->agent) == side ? merge(first->children[side], second, steps)
                                               : first->children[side];
  for (const Tree *same : {&first, &second})
    if ((*same)->children[0] == node.children[0] && (*same)->children[1] == node.children[1])
      return *same;
  return std::make_shared<const Node>(std::move(node));
}

VectorClock VectorClock::merged(const VectorClock &other, uint64_t &steps) const {
  VectorClock result;
  result.root = merge(root, other.root, steps);
  return result;
}

} // namespace kloupe::engine
