// Whether a launch's arguments fit a kernel's parameters.
#pragma once

#include "kernel/signature.h"

namespace kloupe::engine {

/// Fails, naming the argument and the signature, if they do not. Returns what is merely odd.
std::vector<std::string> checkArguments(const launch::Launch &launch, const Signature &signature);

} // namespace kloupe::engine
