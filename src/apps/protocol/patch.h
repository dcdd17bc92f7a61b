// Some of a memory's bytes, so that a launch sends what has changed and not its whole buffers.
#pragma once

#include "launch/range_set.h"

#include <span>

namespace kloupe::protocol {

struct Patch {
  launch::RangeSet ranges;
  std::vector<uint8_t> bytes; ///< Those of each range, with nothing between.

  static Patch of(launch::RangeSet ranges, std::span<const uint8_t> memory);
  /// Whether it is whole, and lies inside a memory of this size.
  bool fits(uint64_t size) const;
  void applyTo(std::span<uint8_t> memory) const;
};

uint64_t sizeOf(const launch::RangeSet &set);

/// Adds the bytes in which `before` and `after` differ, which start at `offset` of their memory.
/// Each aligned piece of `unit` bytes counts whole. If that is zero, so do a few equal bytes
/// between two that differ.
void addDifferences(launch::RangeSet &found, std::span<const uint8_t> before,
                    std::span<const uint8_t> after, uint64_t offset, uint64_t unit);

} // namespace kloupe::protocol
