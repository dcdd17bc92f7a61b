// The real device that a launch is replayed on, behind whichever API its program needs.
#pragma once

#include "launch/launch.h"

#include <functional>

namespace kloupe::driver {

/// A launch that is ready to run any number of times.
struct Prepared {
  /// Restores the inputs and runs the kernel. Returns its time by the device's clock, in seconds.
  std::function<double()> run;
  /// The launch with its memory as the device has it now.
  std::function<launch::Launch()> result;
};

struct Target {
  std::string name;
  /// The target and the launch must outlive the result.
  std::function<Prepared(const launch::Launch &)> prepare;
};

/// `index` counts among CUDA's devices if `program` is PTX, and otherwise among OpenCL's.
Target openTarget(const launch::Program &program, uint64_t index);

} // namespace kloupe::driver
