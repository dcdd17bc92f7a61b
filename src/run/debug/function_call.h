// Calls of the program's own functions from an expression.
#pragma once

#include "debug/execution.h"

namespace kloupe::debug {

/// Runs the function as a launch of its own, with every check, on copies of what its arguments
/// point to. So the stopped launch stays as it is. Fails if it has a finding, or does not end.
Value callFunction(Execution &execution, const Function &function, std::span<const Value> arguments,
                   Context &context);

} // namespace kloupe::debug
