#include "device/address_plan.h"

#include "support/error.h"

#include <algorithm>
#include <bit>

namespace kloupe::engine {

AddressPlan::AddressPlan(unsigned addressBits, Use use) {
  const uint64_t top = uint64_t{1} << addressBits;
  const uint64_t begin = addressBits > 32 ? top / 2 : top / 16;
  extent = (top - begin) / 2;
  next = begin + (use == Use::Objects ? extent : 0);
  end = next + extent;
}

AddressPlan::Place AddressPlan::take(uint64_t size) {
  constexpr uint64_t alignment = 1024;
  const uint64_t gap = std::bit_floor(std::max(extent / 64 / (8 + taken++), alignment));
  const uint64_t address = (next + 2 * gap - 1) / gap * gap;
  if (address + gap > end || size > end - address - gap)
    fail("the device has no addresses left for {} more bytes", size);
  next = address + size + gap;
  return {address, gap};
}

} // namespace kloupe::engine
