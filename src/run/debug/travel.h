// Questions that are answered by running parts of a launch again. Each leaves the execution at the
// place that it returns, or where it was.
#pragma once

#include "debug/stepper.h"
#include "debug/triggers.h"

namespace kloupe::debug {

/// Takes one work-item back by a step, over a call, or to before its function was called.
/// Returns false if it has done nothing earlier.
bool stepBack(Motion motion, Execution &execution, unsigned item, size_t level);

/// Goes back to the latest place at which a trigger applies, or else to the start of the launch.
/// `fromTheEnd` counts the present statement, the launch's last, as past.
Stop continueBack(Execution &execution, Triggers &triggers, bool fromTheEnd);

/// Goes to the statement that last wrote any of these bytes, as `item` sees them, and returns
/// the work-item that did.
std::optional<unsigned> goToLastWrite(Execution &execution, unsigned item, engine::Pointer at,
                                      uint64_t size, bool fromTheEnd);

/// The nth time that a work-item starts a line, or an instruction. The same visit in two work-items
/// is where they would be together on a GPU.
struct Visit {
  Position line;
  std::optional<uint32_t> site;
  uint64_t number = 0;

  /// The one that a frame of a work-item is making.
  static Visit of(Execution &execution, unsigned item, size_t level);
};

/// Calls `arrived` for each work-item of the current group at that visit. `cancelled` is asked
/// whenever attention is wanted.
void visitGroup(Execution &execution, const Visit &visit,
                const std::function<void(unsigned item)> &arrived,
                const std::function<bool()> &cancelled);

/// Goes to a work-item: to that visit, or else its last of that line, or else its first statement.
/// Returns whether it is on that line.
bool goToItem(Execution &execution, uint64_t group, unsigned item, const Visit &visit,
              const std::function<bool()> &cancelled);

} // namespace kloupe::debug
