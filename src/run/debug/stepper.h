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
  StepInstruction,
  NextInstruction, ///< Over calls.
};

constexpr bool movesByInstructions(Motion motion) { return motion >= Motion::StepInstruction; }
/// The frames that are no inlined calls.
size_t countCalls(std::span<const Frame> frames);

class Stepper {
public:
  enum class Verdict : uint8_t { GoOn, Arrived, ItemEnded };

  /// `level` is the selected frame. `goals` are the sites for Motion::Advance.
  Stepper(Motion kind, const Execution &launch, unsigned workItem, size_t level,
          std::vector<uint32_t> goals = {});

  Verdict see(const Event &event);
  /// Whether the event is the stepping work-item's.
  bool owns(const Event &event) const { return execution.isOf(event, group, item); }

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
  size_t calls;
  /// It stands at an inlined call, so the next instruction is the one that it has yet to run.
  bool isAtCall;
};

} // namespace kloupe::debug
