// Tells a profile what each PTX instruction is.
#pragma once

#include "front/ptx/lifter.h"

namespace kloupe::engine::ptx {

/// Comes before the instruction's guard, and before any of its modifiers is taken.
void markInstruction(Builder &builder, const Instruction &instruction);
/// Comes once it has been lifted. `before` is the block in which it began.
void markJump(llvm::BasicBlock &before, const Instruction &instruction);

} // namespace kloupe::engine::ptx
