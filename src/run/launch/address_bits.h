// CL_DEVICE_ADDRESS_BITS of a device. It travels as one of Device::extensions.
#pragma once

#include "launch/launch.h"

namespace kloupe::launch {

/// 32 or 64. A program without a device has 64.
unsigned addressBitsOf(const Program &program);
void use32BitAddresses(Device &device);
/// Those that OpenCL defines.
std::vector<std::string> extensionsOf(const Device &device);

/// Throws Error if the launch needs wider addresses or ids than its device has.
void checkAddressBits(const Launch &launch);

} // namespace kloupe::launch
