// OpenCL gives a source no name, but findings and breakpoints need one.
#pragma once

#include "launch/program.h"

namespace kloupe::layer {

/// The path after -s; or else a file near the application that has this very text; or else `kernel`
/// and a hash of the text, which is the same on every run.
std::string nameSource(const std::string &text, const launch::Unit &unit,
                       const std::string &kernel);

} // namespace kloupe::layer
