// How the engine has a program compiled.
#pragma once

#include "compile/frontend.h"
#include "launch/program.h"

namespace kloupe::engine {

/// With the macros and extensions of the program's device, or else the engine's own.
/// Throws BuildFailure if the options of a launch file are wrong.
compile::Request requestFor(const launch::Program &program, const launch::Unit &unit);

} // namespace kloupe::engine
