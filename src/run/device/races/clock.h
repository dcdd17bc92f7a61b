// A vector clock: for each agent that it has heard of, the time before which it knows all that the
// agent did.
//
// A lock that passes through a million work-items makes a million clocks of up to a million
// entries. So a clock is an immutable radix tree, and merging two walks only the parts that they do
// not share.
#pragma once

#include <cstdint>
#include <memory>

namespace kloupe::engine {

class VectorClock {
public:
  VectorClock() = default;
  VectorClock(uint64_t agent, uint64_t time);

  /// Zero for an agent that it has not heard of.
  uint64_t timeOf(uint64_t agent) const;
  /// The later time for each agent. Adds the nodes that it visits to `steps`.
  VectorClock merged(const VectorClock &other, uint64_t &steps) const;

  explicit operator bool() const { return root != nullptr; }
  /// The very same tree, which is cheap to tell. Two others may still hold the same times.
  bool operator==(const VectorClock &) const = default;

private:
  struct Node;
  using Tree = std::shared_ptr<const Node>;
  static Tree merge(const Tree &first, const Tree &second, uint64_t &steps);

  Tree root;
};

} // namespace kloupe::engine
