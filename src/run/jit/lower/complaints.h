// Checks of values that a pass writes into a kernel. The condition is in the kernel's code, and
// only the wording of a finding is a call.
#pragma once

#include "device/service.h"
#include "findings/finding.h"
#include "jit/lower/build.h"

namespace kloupe::engine {

/// Fills in the message and hints for one lane of the values that the check was given.
using Wording = std::function<void(findings::Finding &, const Operands &values, unsigned lane)>;

/// Reports the first lane in which `wrong` holds and no value has an unset bit, which is left to
/// the check for those. `wrong` has as many lanes as the widest of `values`, or is one for all.
void complainIf(Build &build, Builder &builder, llvm::Value *wrong, findings::FindingKind kind,
                llvm::ArrayRef<llvm::Value *> values, Wording wording);

/// As ifRarely, for a branch that is no part of the user's program.
llvm::Instruction *ifRarelyUnchecked(Builder &builder, llvm::Value *condition);

/// A lane of an operand of floating-point type. A scalar stands for each lane.
double realIn(const Operands &values, size_t index, unsigned lane);

} // namespace kloupe::engine
