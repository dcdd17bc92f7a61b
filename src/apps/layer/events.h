// Events: the commands that they stand for, those that may keep a queue waiting, and the ways in
// which the host learns that one is complete.
#pragma once

#include "layer/order.h"
#include "layer/table.h"

namespace kloupe::layer {

/// Makes the marker `event`, which is bound, look like a launch of type `command`. `source`
/// supplies its profiling times: it is the launch itself, or else a marker that ended when the
/// launch began.
void disguise(cl_event event, cl_command_type command, OwnedEvent source, bool sourceIsLaunch);

/// While one exists, commands may be waiting for something that the application has yet to do.
class WaitingCause {
public:
  WaitingCause();
  ~WaitingCause();
  WaitingCause(const WaitingCause &) = delete;
  WaitingCause &operator=(const WaitingCause &) = delete;
};

struct EventRecord {
  using Handle = cl_event;
  static constexpr ObjectType type = ObjectType::Event;

  CommandPointer command;
  std::shared_ptr<Gate> gate;          ///< Of a user event.
  std::unique_ptr<WaitingCause> unset; ///< A user event has this until it is set.
  cl_command_type disguise = 0;
  OwnedEvent source;
  bool sourceIsLaunch = false;
};

/// How many user events are unset, and launches deferred.
unsigned waitingCauses();
bool userEventsAreUnset();
/// Whether this thread can wait for a queue with no risk of waiting for itself.
bool mayBlock();

void hookEvents(cl_icd_dispatch &hooks);

} // namespace kloupe::layer
