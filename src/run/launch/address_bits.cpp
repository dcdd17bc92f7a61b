#include "launch/address_bits.h"

#include "support/error.h"

#include <algorithm>

namespace kloupe::launch {
namespace {

constexpr std::string_view feature = "__kloupe_32_bit_addresses";

} // namespace

unsigned addressBitsOf(const Program &program) {
  return program.device && std::ranges::count(program.device->extensions, feature) != 0 ? 32 : 64;
}

void use32BitAddresses(Device &device) { device.extensions.emplace_back(feature); }

std::vector<std::string> extensionsOf(const Device &device) {
  std::vector<std::string> names = device.extensions;
  std::erase(names, feature);
  return names;
}

void checkAddressBits(const Launch &launch) {
  if (!launch.program || addressBitsOf(*launch.program) != 32)
    return;
  for (size_t axis = 0; axis < launch.global.size(); ++axis)
    if (launch.global[axis] > UINT32_MAX || launch.offset[axis] > UINT32_MAX - launch.global[axis])
      fail("the global size and offset along dimension {} do not fit the device's 32-bit size_t",
           axis);
  if (std::ranges::any_of(launch.memory, &Memory::svmAddress))
    fail("the engine does not support shared virtual memory on a device with 32-bit addresses");
}

} // namespace kloupe::launch
