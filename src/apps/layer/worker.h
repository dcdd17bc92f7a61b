// The layer's own thread, which does the work that an enqueue could not wait for.
#pragma once

#include "layer/driver.h"

#include <functional>

namespace kloupe::layer {

/// Runs `task`, which must not throw, once `event` is complete or has failed. A process that exits
/// first waits for it, as long as there is progress.
void runAfter(cl_event event, std::function<void()> task);

} // namespace kloupe::layer
