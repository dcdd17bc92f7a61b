// A launch file to start from, made of a kernel's signature.
#pragma once

#include "cli/input.h"

namespace kloupe::cli {

/// `kernel` is a name or a glob that must match one kernel. The file's path in it is relative to
/// the folder of `outputPath`.
void writeStartingLaunch(const Input &input, const std::string &kernel,
                         const std::string &outputPath);

} // namespace kloupe::cli
