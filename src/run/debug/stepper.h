// When a step of one work-item is complete.
#pragma once

#include "debug/execution.h"

namespace kloupe::debug {

enum class Motion : uint8_t {
  Continue,
  Step,    ///< To another line, into calls.
  Next,    ///< To another line, over calls.
  Until,   ///< As Next, but not back to an earlier line.
  Advance, ///< To a given line, or out of the function.
  Finish,  ///< Out of the function.
  Barrier, ///< Past the next barrier, with the whole group.
};

class Stepper {
public:
  enum class Verdict : uint8_t { GoOn, Arrived, ItemEnded };

  /// `level` is the selected frame. `goals` are the sites for Motion::Advance.
  Stepper(Motion kind, const Execution &launch, unsigned workItem, size_t level,
          std::vector<uint32_t> goals = {});

  Verdict see(const Event &event);
  /// Whether the event is the stepping work-item's.
  bool owns(const Event &event) const { return event.moment.group == group && event.item == item; }

private:
  bool arrives(const Event &event);

  Motion motion;
  const Execution &execution;
  uint64_t group;
  unsigned item;
  size_t depth;
  Position start;
  std::vector<uint32_t> sites;
  bool hasWaited;
};

} // namespace kloupe::debug
