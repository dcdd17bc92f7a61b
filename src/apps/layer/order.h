// Which commands OpenCL promises to finish before which others.
//
// Commands that follow each other form a line: an in-order queue is one, and an out-of-order queue
// has as many as it needs. A command knows how far each line has come when it starts, and each line
// knows how far the host has seen it finish. The host's threads count as one, so what they tell
// each other needs no following. All of this is guarded by the StateLock.
#pragma once

#include "layer/driver.h"
#include "protocol/call_stack.h"

#include <memory>
#include <span>

namespace kloupe::layer {

struct Line {
  uint64_t last = 0;
  uint64_t done = 0;
  bool isOpen = false; ///< Any command that waits for its last may continue it.
};

struct Point {
  std::shared_ptr<Line> line;
  uint64_t number = 0;

  bool isDone() const { return !line || line->done >= number; }
};

/// A user event. Until it is set, there is no telling what its commands will come after.
struct Gate {
  bool isSet = false;
};

struct Command {
  const char *call = "";
  std::string kernel;
  uint64_t launch = 0;
  protocol::HostStack stack;

  uint64_t serial = 0;
  Point place; ///< A blocking command has none.
  std::vector<Point> after;
  std::vector<std::shared_ptr<Gate>> gates;
  bool isInCall = false;
  bool isVague = false; ///< It may come after more than `after` says.

  /// Whether `earlier` has certainly finished when this starts.
  bool follows(const Command &earlier) const;
  /// Whether there is certainly nothing to order the two.
  bool racesWith(const Command &earlier) const;
};

using CommandPointer = std::shared_ptr<Command>;

class QueueOrder {
public:
  explicit QueueOrder(bool unordered = false) : outOfOrder(unordered) {}

  /// Works out what the command comes after. Markers and barriers may wait `forAll` in the queue.
  void begin(Command &command, std::span<const cl_event> waitList, bool forAll = false) const;
  /// The driver has taken the command. A barrier `holdsBack` all later ones.
  void add(const CommandPointer &command, bool holdsBack = false);
  /// Commands that all unfinished ones in the queue are among, or come before.
  std::vector<CommandPointer> unfinished() const;

private:
  bool outOfOrder;
  CommandPointer fence;             ///< What every new command comes after.
  std::vector<CommandPointer> tips; ///< Out of order, every command that may be unfinished.
  size_t tidyAt = 16;
};

/// Makes `event` stand for the command, or for one that is not known.
void bindEvent(cl_event event, CommandPointer command);

// The host has learnt that these are complete. The StateLock must not be held.
void commandsDone(std::span<const CommandPointer> finished);
void eventDone(cl_event event);
/// The host may have learnt of anything, so no command so far is accused of racing.
void excuseEarlierCommands();

} // namespace kloupe::layer
