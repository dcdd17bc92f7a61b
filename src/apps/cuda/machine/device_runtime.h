// What kloupe has of the device runtime, which a program would link from libcudadevrt.
#pragma once

#include "launch/launch.h"

namespace kloupe::cuda {

/// Links the barrier for a whole grid, if the program calls it. Numba's does.
void addDeviceRuntime(launch::Program &program);

} // namespace kloupe::cuda
