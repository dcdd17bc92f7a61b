// Launches: asks kloupe about each, and passes it on, has it run, or has it recorded.
#pragma once

#include "layer/driver.h"

namespace kloupe::layer {

void hookLaunches(cl_icd_dispatch &hooks);

} // namespace kloupe::layer
