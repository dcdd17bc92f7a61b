// What a kernel's source can tell about the application's device.
#pragma once

#include "layer/build_options.h"

namespace kloupe::layer {

/// `tested` are the names that the source's conditionals test. The driver's compiler is asked about
/// those that may be its own.
launch::Device describeDevice(cl_context context, cl_device_id device, const BuildOptions &options,
                              const std::vector<std::string> &tested);

} // namespace kloupe::layer
