// Which form of a kernel runs a launch. All give the same results and findings, but one that takes
// longer to compile has to earn it.
#pragma once

#include "engine/program_state.h"

namespace kloupe::engine {

/// Compiles as need be, and runs. The arguments must have been checked.
Result runInBestForm(ProgramState &program, const Signature &signature, launch::Launch &launch,
                     const Geometry &geometry, const RunOptions &options);

} // namespace kloupe::engine
