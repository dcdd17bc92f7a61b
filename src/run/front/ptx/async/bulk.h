// The copies that one thread starts for many bytes: cp.async.bulk, its tensor and reducing forms,
// and the maps of tensors.
#pragma once

#include "front/ptx/lifter.h"

namespace kloupe::engine::ptx {

/// The modifiers up to .bulk have been taken.
void liftBulkCopy(Lifter &lifter, Instruction &instruction, bool reduces);
void liftTensorMap(Lifter &lifter, Instruction &instruction);

} // namespace kloupe::engine::ptx
