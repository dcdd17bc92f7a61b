// What follows code generation for each kind of target.
#pragma once

#include "compile/build.h"

namespace kloupe::compile::backend {

/// Sets `build.binary` from the PTX in `build.code`, and adds what ptxas says to the diagnostics.
void addCubin(Build &build, const BuildRequest &request);

/// The symbols that a SPIR-V module expects another module to define.
std::vector<std::string> spirvImports(const std::string &code);

} // namespace kloupe::compile::backend
