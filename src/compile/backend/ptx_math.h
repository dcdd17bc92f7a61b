// The native_* functions in PTX.
#pragma once

#include "compile/frontend.h"

namespace kloupe::compile::backend {

/// libclc's native_* functions are LLVM intrinsics that the PTX back end would turn into calls of
/// a C library. This makes them the GPU's approximate instructions.
void lowerNativeMathForPtx(llvm::Module &module);

} // namespace kloupe::compile::backend
