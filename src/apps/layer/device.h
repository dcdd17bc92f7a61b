// What a kernel's source can tell about the application's device.
#pragma once

#include "clsource/includes.h"
#include "layer/build_options.h"

namespace kloupe::layer {

/// The driver's compiler is asked about the names that the source mentions.
launch::Device describeDevice(cl_context context, cl_device_id device, const BuildOptions &options,
                              const clsource::Mentions &mentions);

} // namespace kloupe::layer
