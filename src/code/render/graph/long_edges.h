// Which edges of a picture to leave out. Layout time follows the ranks that edges cross.
#pragma once

#include <cstdint>
#include <span>

namespace kloupe::render {

enum class EdgeKind : uint8_t { Plain, Taken, FallThrough, Back };

struct Edge {
  uint32_t from = 0;
  uint32_t to = 0;
  EdgeKind kind = EdgeKind::Plain;
  bool upward = false;
  bool drawn = true;
};

/// `places` orders the nodes from top to bottom. Marks the edges that go against that order.
void markUpward(std::span<Edge> edges, std::span<const uint32_t> places);

/// After markUpward: leaves out the long edges into a node that has `many` of them, such as a
/// shared error exit, and then the longest of the rest until at most `budget` ranks are crossed.
void cutLongEdges(std::span<Edge> edges, std::span<const uint32_t> places, uint32_t many,
                  uint64_t budget);

} // namespace kloupe::render
