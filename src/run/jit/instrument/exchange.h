// How a work-item hands its operands to a service and takes the result: through its own piece of
// Context::exchanges, whose layout the site records.
#pragma once

#include "jit/instrument/unset_bits.h"

namespace kloupe::engine {

/// Puts the code for a Marker::Service before it, and gives the result if there is one.
llvm::Value *callService(Build &build, Addresses &addresses, UnsetBits &unset,
                         llvm::CallInst &marker);

} // namespace kloupe::engine
