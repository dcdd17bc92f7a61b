// A few operations on ranges of bytes.
#pragma once

#include "launch/range_set.h"

namespace kloupe::layer {

inline bool overlap(launch::Range one, launch::Range other) {
  return one.begin < other.end && other.begin < one.end;
}

inline launch::RangeSet setOf(launch::Range range) {
  launch::RangeSet set;
  set.add(range);
  return set;
}

/// From the first byte to the last.
inline launch::Range hullOf(const launch::RangeSet &set) {
  return set.empty() ? launch::Range{}
                     : launch::Range{set.ranges().front().begin, set.ranges().back().end};
}

inline launch::RangeSet shifted(const launch::RangeSet &set, uint64_t distance) {
  launch::RangeSet result;
  result.add(set, distance);
  return result;
}

} // namespace kloupe::layer
