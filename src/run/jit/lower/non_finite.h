// Finds where a NaN arises, and where fast-math options promise that no NaN or infinity does.
#pragma once

#include "jit/lower/build.h"

namespace kloupe::engine {

/// Runs on Build::item, while builtins are still calls and instructions have their flags.
void checkNonFinite(Build &build);

} // namespace kloupe::engine
