// Builds a launch's program with a device's driver.
#pragma once

#include "driver/device.h"
#include "launch/program.h"
#include "support/error.h"

namespace kloupe::driver {

/// The text holds the driver's log.
class BuildFailure : public Error {
public:
  using Error::Error;
};

/// From the sources if there are any, and otherwise from the binary.
Owned<cl_program> buildProgram(const Device &device, const launch::Program &program);

} // namespace kloupe::driver
