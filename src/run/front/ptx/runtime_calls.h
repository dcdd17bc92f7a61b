// The functions that a GPU's driver gives to kernels, and the ways in which a kernel can fail.
#pragma once

#include "front/ptx/lifter.h"

namespace kloupe::engine::ptx {

/// Calls vprintf, malloc, free or __assertfail, and gives the result if there is one. Fails for any
/// other name.
llvm::Value *callRuntime(Lifter &lifter, std::string_view name,
                         llvm::ArrayRef<llvm::Value *> arguments);

void reportTrap(Lifter &lifter);
/// `instruction` is "call" or "brx".
void reportBadTarget(Build &build, Builder &builder, std::string_view instruction,
                     llvm::Value *target);

} // namespace kloupe::engine::ptx
