// Reads the marks that a front end has made with jit/counting.h.
#pragma once

#include "jit/counting.h"

namespace kloupe::engine {

/// Without its place. Nothing if the instruction is no such mark.
std::optional<Probe> markedCode(const llvm::Instruction &instruction);
bool isMarkedBranch(const llvm::Instruction &terminator);

} // namespace kloupe::engine
