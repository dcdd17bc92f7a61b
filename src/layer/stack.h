// The application's call stack.
#pragma once

#include "launch/call_stack.h"

namespace kloupe::layer {

/// Python's frames if the interpreter is what called, and otherwise native ones.
launch::HostStack currentStack();

} // namespace kloupe::layer
