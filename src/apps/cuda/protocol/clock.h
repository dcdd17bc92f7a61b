// Which work on the device is known to come before which.
//
// Each operation takes the next tick of one count for the whole process, and lies on a timeline: a
// stream, or one branch of a graph. A clock says how far each timeline is known to have come.
#pragma once

#include <cstdint>
#include <tuple>
#include <vector>

namespace kloupe::cuda {

struct Stamp {
  uint64_t timeline = 0;
  uint64_t tick = 0;
};

struct Clock {
  /// The host has waited for every operation up to this tick.
  uint64_t floor = 0;
  std::vector<Stamp> latest; ///< By timeline. Only those above the floor.

  bool covers(Stamp stamp) const;
  void add(Stamp stamp);
  void join(const Clock &other);
};
inline auto fields(Clock &it) { return std::tie(it.floor, it.latest); }

/// When an operation happens.
struct Moment {
  Stamp stamp;
  Clock after;
  uint64_t stream = 0; ///< In the order of creation, from 1. Zero is the legacy default stream.
};
inline auto fields(Moment &it) { return std::tie(it.stamp, it.after, it.stream); }

} // namespace kloupe::cuda
