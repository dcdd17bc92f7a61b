// Plans what a profile counts in a kernel.
#pragma once

#include "front/amd/load/loaded_kernel.h"

namespace kloupe::amd {

/// The code for `described`, which lacks only that.
std::unique_ptr<engine::Code> makeCountedCode(const std::shared_ptr<const LoadedKernel> &kernel,
                                              const engine::Kernel &described);

} // namespace kloupe::amd
