// The debugger over the Debug Adapter Protocol.
#pragma once

#include "serve/session.h"

namespace kloupe::debug::dap {

/// Gets an application ready to start. `arch` is the GPU that it is to see, or empty.
using Prepare = std::function<void(serve::Application &, const std::string &arch, Diagnostics)>;

/// Serves one client on standard input and output.
void serve(Prepare prepare);

} // namespace kloupe::debug::dap
