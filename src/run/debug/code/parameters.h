// Compiled code does not say what its parameters point to, but a launch does.
#pragma once

#include "debug/program.h"
#include "engine/debug_target.h"

namespace kloupe::debug {

/// One for each argument, as "arg0" and so on unless the code has a name for it.
std::vector<Variable> typeParameters(Program &program, const launch::Launch &launch,
                                     const engine::DebugTarget &target);

/// What the kernel is given for an argument: its value, or an address.
std::vector<uint8_t> argumentBytes(const launch::Launch &launch, const engine::DebugTarget &target,
                                   size_t index);

} // namespace kloupe::debug
