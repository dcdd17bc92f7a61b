// Events: those that stand in for a launch, and those that may keep a queue waiting.
#pragma once

#include "layer/driver.h"

namespace kloupe::layer {

/// Makes the marker `event` look like a launch of type `command`. `source` supplies its profiling
/// times: it is the launch itself, or else a marker that ended when the launch began.
void disguise(cl_event event, cl_command_type command, OwnedEvent source, bool sourceIsLaunch);

/// While one exists, commands may be waiting for something that the application has yet to do.
class WaitingCause {
public:
  WaitingCause();
  ~WaitingCause();
  WaitingCause(const WaitingCause &) = delete;
  WaitingCause &operator=(const WaitingCause &) = delete;
};

/// Whether a user event is unset or a launch is deferred.
bool commandsMayWait();
/// Whether this thread can wait for a queue with no risk of waiting for itself.
bool mayBlock();

void hookEvents(cl_icd_dispatch &hooks);

} // namespace kloupe::layer
