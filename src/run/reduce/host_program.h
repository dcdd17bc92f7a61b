// A launch as one C file that needs only an OpenCL driver.
#pragma once

#include "launch/launch.h"

namespace kloupe::reduce {

/// The launch must have one unit of one source, and a local size. `remark` is what to look for.
std::string hostProgram(const launch::Launch &launch, std::string_view remark);

} // namespace kloupe::reduce
