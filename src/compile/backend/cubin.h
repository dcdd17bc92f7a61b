// The step after PTX.
#pragma once

#include "compile/build.h"

namespace kloupe::compile::backend {

/// Sets `build.binary` from the PTX in `build.code`, and adds what ptxas says to the diagnostics.
void addCubin(Build &build, const BuildRequest &request);

} // namespace kloupe::compile::backend
