// The functions that generated code calls.
#pragma once

#include "jit/codegen/codegen.h"

namespace kloupe::engine {

/// Each name of abi::entry, with its address.
Symbols entryPoints();

} // namespace kloupe::engine
