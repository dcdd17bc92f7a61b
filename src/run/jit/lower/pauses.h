// Places in long loops at which a debugger can have a work-item leave its code for a moment.
#pragma once

#include "jit/lower/build.h"

namespace kloupe::engine {

/// Gives each loop that calls a hook with the attribute `pauseFlag` a Yield, which it takes while
/// that flag is set.
void addPauses(Build &build);

} // namespace kloupe::engine
