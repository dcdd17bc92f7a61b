// Warps that run in lock-step, as they did before sm_70.
#pragma once

#include "front/ptx/lifter.h"

namespace kloupe::engine::ptx {

/// Lets the rest of the warp catch up before an access that another lane could see.
void keepInStep(Lifter &lifter);

} // namespace kloupe::engine::ptx
