// Looks for fields of an AMD container that contradict each other or the hardware.
#pragma once

#include "model/module.h"
#include "model/problem.h"

namespace kloupe::formats::amd {

/// Nothing for a module from any other container. Each problem is an "inconsistent-field", and its
/// address is the field's offset in the file.
std::vector<model::Problem> checkContainer(const model::Module &module);

} // namespace kloupe::formats::amd
