// Which front end a program needs.
#pragma once

#include "kernel/front_end.h"

namespace kloupe::engine {

/// Throws BuildFailure or Unsupported.
std::unique_ptr<FrontEnd> loadFrontEnd(const launch::Program &program, bool describeMacros);

/// Whether there is a source, or a binary that holds PTX or AMD code.
bool hasFrontEnd(const launch::Program &program);

} // namespace kloupe::engine
