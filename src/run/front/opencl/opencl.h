// OpenCL C as a front end of the device.
#pragma once

#include "kernel/front_end.h"

namespace kloupe::engine {

/// Runs Clang. Throws BuildFailure or Unsupported. Macros in the debug information cost a few
/// milliseconds.
std::unique_ptr<FrontEnd> loadOpenCl(const launch::Program &source, bool describeMacros);

/// A power of two. So far, the kernel has written to an argument only in whole, aligned pieces of
/// this size, or in whole pixels. It is 1 for another front end.
uint64_t storeGranule(const FrontEnd &frontEnd, const std::string &kernel);

} // namespace kloupe::engine
