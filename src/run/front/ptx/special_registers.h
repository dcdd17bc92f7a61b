// %tid, %clock and their kin.
#pragma once

#include "front/ptx/lifter.h"

namespace kloupe::engine::ptx {

/// An integer of the register's own width. Null if there is none of that name.
llvm::Value *readSpecialRegister(Lifter &lifter, const PtxOperand &operand);

} // namespace kloupe::engine::ptx
