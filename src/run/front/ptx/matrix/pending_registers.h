// Finds the use of a register that a wgmma may still be writing.
#pragma once

#include "jit/lower/build.h"

namespace kloupe::engine::ptx {

// The calls for wgmma.mma_async, wgmma.commit_group and wgmma.wait_group have these tags. That of a
// wait is its operand.
constexpr const char *productTag = "kloupe.product";
constexpr const char *commitTag = "kloupe.commit";
constexpr const char *waitTag = "kloupe.wait";

/// For a function that has been lifted, and whose registers are still allocas.
void checkPendingRegisters(Build &build, llvm::Function &function);

} // namespace kloupe::engine::ptx
