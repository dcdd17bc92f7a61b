// Moments of a launch, where its work-items stand at one, and the few from which it can run again.
#pragma once

#include "debug/symbols.h"
#include "engine/debug_target.h"

#include <chrono>
#include <compare>

namespace kloupe::debug {

struct Moment {
  /// The latest group that started with no other resident. As a rule it is the one that runs.
  uint64_t epoch = 0;
  uint64_t step = 0;  ///< Statements and findings in the epoch so far, this one included.
  uint64_t extra = 0; ///< Non-finite results since that step.

  auto operator<=>(const Moment &) const = default;
};

struct Frame {
  uint32_t function = 0;
  uint32_t site = 0;
  uint32_t firstAddress = 0; ///< Where its variables start in Item::addresses.
  uint64_t enteredAfter = 0; ///< The step. It tells one call from the next.
  Position line;             ///< Line 0 until its first statement.
  bool isInlined = false;    ///< It shares the registers and addresses of the frame before it.
};

/// A work-item, or a whole wave.
struct Item {
  /// Outermost first. None before the work-item starts or after it ends.
  std::vector<Frame> frames;
  std::vector<engine::Pointer> addresses;
  uint64_t lastStep = 0; ///< Of its latest statement.
};

/// What the debugger knows of a moment, beyond what the engine does.
struct Progress {
  Moment now;
  uint64_t group = 0;                           ///< The one that runs.
  std::map<uint64_t, std::vector<Item>> groups; ///< Those that are resident.
  std::pair<uint64_t, uint64_t> printed;        ///< The epoch, and the calls of printf in it.
};

/// Dense near the present and sparse far from it. That of the launch's start always stays.
class Checkpoints {
public:
  struct Entry {
    std::shared_ptr<const engine::DebugTarget::Checkpoint> machine;
    Progress progress;
  };

  /// Whether enough time has passed that the next would cost little of it.
  bool isDue() const { return Clock::now() >= next; }
  /// Call after a stop, since the time spent there is no reason for one.
  void postpone();
  /// Unless there is one of this moment.
  void take(const engine::DebugTarget &machine, const Progress &progress);
  void dropFrom(Moment moment) { kept.erase(kept.lower_bound(moment), kept.end()); }

  /// The latest that is not after `moment`.
  const Entry &at(Moment moment) const { return std::prev(kept.upper_bound(moment))->second; }
  /// The moment of the latest that is before `moment`, or else of the start.
  Moment before(Moment moment) const;

private:
  using Clock = std::chrono::steady_clock;

  void dropLeastUseful(Moment now);

  std::map<Moment, Entry> kept;
  Clock::time_point next;
  uint64_t longestEpoch = 0;
};

} // namespace kloupe::debug
