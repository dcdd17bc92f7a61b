// OpenCL C as a front end of the device.
#pragma once

#include "kernel/front_end.h"

namespace kloupe::engine {

/// Runs Clang. Throws BuildFailure or Unsupported. Macros in the debug information cost a few
/// milliseconds.
std::unique_ptr<FrontEnd> loadOpenCl(const launch::Program &source, bool describeMacros);

} // namespace kloupe::engine
