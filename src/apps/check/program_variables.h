// Which kernels of a program share state through its program-scope variables.
#pragma once

#include "engine/engine.h"

#include <set>

namespace kloupe::check {

/// Those that can reach a variable in the global address space.
std::set<std::string> kernelsWithVariables(const engine::Program &program);

} // namespace kloupe::check
