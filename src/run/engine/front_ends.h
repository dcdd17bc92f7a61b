// Which front end a program needs.
#pragma once

#include "kernel/front_end.h"

namespace kloupe::engine {

/// Throws BuildFailure or Unsupported.
std::unique_ptr<FrontEnd> loadFrontEnd(const launch::Program &program, bool describeMacros);

} // namespace kloupe::engine
