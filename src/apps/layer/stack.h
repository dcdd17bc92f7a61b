// The application's call stack.
#pragma once

#include "protocol/call_stack.h"

namespace kloupe::layer {

/// Python's frames if the interpreter is what called, and otherwise native ones.
protocol::HostStack currentStack();

} // namespace kloupe::layer
