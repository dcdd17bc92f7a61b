// The application's call stack.
#pragma once

#include "protocol/call_stack.h"

namespace kloupe::protocol {

/// Python's frames if the interpreter is what called, and otherwise native ones.
HostStack currentStack();

/// Python's frames, also where the interpreter let go of its lock to call through ctypes. Empty
/// unless `caller`, a return address, shows such a call. Hold no lock that Python's threads may
/// want.
HostStack stackBehindCtypes(const void *caller);

} // namespace kloupe::protocol
