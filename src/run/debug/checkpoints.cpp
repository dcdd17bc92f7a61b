#include "debug/checkpoints.h"

#include <algorithm>
#include <cmath>

namespace kloupe::debug {
namespace {

using namespace std::chrono_literals;

/// Checkpoints take at most a seventh of the running time.
constexpr int runsPerCheckpoint = 6;
constexpr auto shortestInterval = 2ms;
/// Each is as large as the buffers that the kernel changes, so large ones are few.
constexpr uint64_t fewestKept = 4;
constexpr uint64_t mostKept = 24;
constexpr uint64_t bytesKept = uint64_t{128} << 20;

} // namespace

void Checkpoints::postpone() { next = std::max(next, Clock::now() + shortestInterval); }

void Checkpoints::take(const engine::DebugTarget &machine, const Progress &progress) {
  if (kept.contains(progress.now))
    return;
  Clock::time_point start = Clock::now();
  longestEpoch = std::max(longestEpoch, progress.now.step);
  if (!kept.empty()) {
    uint64_t bytes = engine::DebugTarget::sizeOf(*kept.rbegin()->second.machine);
    if (kept.size() >= std::clamp(bytesKept / (bytes + 1), fewestKept, mostKept))
      dropLeastUseful(progress.now);
  }
  kept[progress.now] = {machine.save(), progress};
  Clock::time_point end = Clock::now();
  next = end + std::max<Clock::duration>((end - start) * runsPerCheckpoint, shortestInterval);
}

/// The one whose loss leaves the smallest gap, for its distance from the present.
void Checkpoints::dropLeastUseful(Moment now) {
  auto timeOf = [&](Moment moment) {
    return static_cast<double>(moment.epoch) * static_cast<double>(longestEpoch + 1) +
           static_cast<double>(moment.step);
  };
  auto least = kept.end();
  double leastUse = INFINITY;
  for (auto entry = std::next(kept.begin()); entry != kept.end(); ++entry) {
    Moment after =
        std::next(entry) == kept.end() ? std::max(now, entry->first) : std::next(entry)->first;
    double use = (timeOf(after) - timeOf(std::prev(entry)->first)) /
                 (std::abs(timeOf(now) - timeOf(entry->first)) + 1);
    if (use < leastUse)
      std::tie(least, leastUse) = std::pair(entry, use);
  }
  kept.erase(least);
}

Moment Checkpoints::before(Moment moment) const {
  auto later = kept.lower_bound(moment);
  return later == kept.begin() ? Moment() : std::prev(later)->first;
}

} // namespace kloupe::debug
