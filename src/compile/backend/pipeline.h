// One target's build, from source text to code. LLVM may end the process on valid input, so this
// runs only in a child process.
#pragma once

#include "compile/build.h"

#include <functional>

namespace kloupe::compile::backend {

/// `publish` receives the build after each stage, and on a fatal error just before the process
/// ends.
void runPipeline(const BuildRequest &request, const Target &target,
                 const std::function<void(Build &)> &publish);

} // namespace kloupe::compile::backend
