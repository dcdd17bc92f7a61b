// A set of byte offsets, kept as sorted ranges. It records which bytes of a buffer hold a value.
#pragma once

#include <cstdint>
#include <vector>

namespace kloupe::launch {

/// The bytes from `begin` up to, not including, `end`.
struct Range {
  uint64_t begin = 0;
  uint64_t end = 0;

  bool operator==(const Range &) const = default;
};

class RangeSet {
public:
  /// The set of the first `size` bytes.
  static RangeSet whole(uint64_t size);

  /// Cheapest when ranges arrive in ascending order.
  void add(Range range);
  /// Adds every range of `other`, moved up by `shift`.
  void add(const RangeSet &other, uint64_t shift);
  bool covers(Range range) const;

  /// The part of this set inside `window`, with offsets counted from the window's start.
  RangeSet slice(Range window) const;

  /// Sorted, non-empty, and neither overlapping nor touching.
  const std::vector<Range> &ranges() const { return sorted; }
  bool empty() const { return sorted.empty(); }

  bool operator==(const RangeSet &) const = default;

private:
  std::vector<Range> sorted;
};

} // namespace kloupe::launch
