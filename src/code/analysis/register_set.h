// The SGPRs, VGPRs and AGPRs of an AMD wave, numbered as one range of slots.
#pragma once

#include "model/instruction.h"

#include <bitset>
#include <string>

namespace kloupe::analysis {

namespace slots {
constexpr uint32_t firstSgpr = 0;
constexpr uint32_t vccLow = 106; ///< Their operand codes, which no SGPR has.
constexpr uint32_t vccHigh = 107;
constexpr uint32_t firstVgpr = 128;
constexpr uint32_t firstAgpr = firstVgpr + 256;
constexpr uint32_t count = firstAgpr + 256;
} // namespace slots

using RegisterSet = std::bitset<slots::count>;

/// Calls `visit(slot)` for each SGPR, VGPR and AGPR of `ranges`.
template <typename Visit>
void forEachSlot(const std::vector<model::Registers> &ranges, const Visit &visit) {
  auto visitRange = [&](const model::Registers &range, uint32_t base, uint32_t end) {
    for (uint32_t slot = base + range.first; slot < base + range.first + range.count && slot < end;
         ++slot)
      visit(slot);
  };
  for (const model::Registers &range : ranges) {
    if (range.file == model::RegisterFile::Sgpr)
      visitRange(range, slots::firstSgpr, slots::firstVgpr);
    else if (range.file == model::RegisterFile::Vgpr)
      visitRange(range, slots::firstVgpr, slots::firstAgpr);
    else if (range.file == model::RegisterFile::Agpr)
      visitRange(range, slots::firstAgpr, slots::count);
  }
}

/// "s4", "v0" or "a17".
inline std::string slotName(uint32_t slot) {
  if (slot == slots::vccLow || slot == slots::vccHigh)
    return slot == slots::vccLow ? "vcc_lo" : "vcc_hi";
  if (slot < slots::firstVgpr)
    return "s" + std::to_string(slot);
  if (slot < slots::firstAgpr)
    return "v" + std::to_string(slot - slots::firstVgpr);
  return "a" + std::to_string(slot - slots::firstAgpr);
}

} // namespace kloupe::analysis
