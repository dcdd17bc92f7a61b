#include "cuda/protocol/clock.h"

#include <algorithm>

namespace kloupe::cuda {

bool Clock::covers(Stamp stamp) const {
  const auto known = std::ranges::lower_bound(latest, stamp.timeline, {}, &Stamp::timeline);
  return stamp.tick <= floor ||
         (known != latest.end() && known->timeline == stamp.timeline && stamp.tick <= known->tick);
}

void Clock::add(Stamp stamp) {
  if (stamp.tick <= floor)
    return;
  const auto known = std::ranges::lower_bound(latest, stamp.timeline, {}, &Stamp::timeline);
  if (known == latest.end() || known->timeline != stamp.timeline)
    latest.insert(known, stamp);
  else
    known->tick = std::max(known->tick, stamp.tick);
}

void Clock::join(const Clock &other) {
  if (other.floor > floor) {
    floor = other.floor;
    std::erase_if(latest, [&](const Stamp &stamp) { return stamp.tick <= floor; });
  }
  for (const Stamp &stamp : other.latest)
    add(stamp);
}

} // namespace kloupe::cuda
