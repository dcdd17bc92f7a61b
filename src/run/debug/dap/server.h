// The debugger over the Debug Adapter Protocol.
#pragma once

namespace kloupe::debug::dap {

/// Serves one client on standard input and output.
void serve();

} // namespace kloupe::debug::dap
