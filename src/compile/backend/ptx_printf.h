// OpenCL's printf in PTX.
#pragma once

#include "compile/frontend.h"

namespace kloupe::compile::backend {

/// Turns each printf with a literal format into the vprintf system call of NVIDIA's driver.
void lowerPrintfForPtx(llvm::Module &module);

} // namespace kloupe::compile::backend
