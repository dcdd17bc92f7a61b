// Runs the groups of a launch on several threads, with the findings of one.
//
// Each finding keeps its occurrence in the lowest group, which is enough where groups do not affect
// each other. Where they might, and something is found, memory is put back and the launch runs
// again on one thread. So only a faulty kernel pays for the fixed order, and one whose
// printf or atomics would show the order.
#pragma once

#include "device/binding.h"

namespace kloupe::engine {

/// None if the kernel has given up, or is too slow in this form. Memory is then as it was.
std::optional<Result> execute(const LoadedProgram &program, const Kernel &kernel,
                              launch::Launch &launch, const Geometry &geometry,
                              const RunOptions &options);

} // namespace kloupe::engine
