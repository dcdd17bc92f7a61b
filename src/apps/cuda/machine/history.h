// What recent operations did to one allocation, for finding those that nothing orders.
#pragma once

#include "cuda/protocol/messages.h"
#include "device/run.h"

#include <deque>
#include <map>

namespace kloupe::cuda {

/// What one operation, or the host's own code, did to one allocation.
struct Use {
  Stamp stamp;
  uint64_t stream = 0;
  const Origin *origin = nullptr; ///< Its function is empty for the host's own code.
  std::string kernel;             ///< Empty unless it is a launch.
  uint64_t launch = 0;
  engine::Accessed bytes;
};

struct Conflict {
  const Use *earlier = nullptr;
  launch::Range range; ///< The first run of bytes that both touch.
  bool earlierWrites = false;
  bool laterWrites = false;
};

class History {
public:
  /// For each timeline, the last use that clashes with `use` and that `known` does not cover. They
  /// last until the next call of add().
  std::vector<Conflict> conflicts(const Use &use, const Clock &known) const;
  /// False if it had to forget a use that the host has not yet waited for.
  bool add(Use use, uint64_t floor);

private:
  std::map<uint64_t, std::deque<Use>> byTimeline;
};

} // namespace kloupe::cuda
