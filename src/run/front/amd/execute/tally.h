// What waves tell a profile as they run. A stretch is counted once, at its first step, so EXEC must
// not change within it and no wave may enter or leave it in the middle.
#pragma once

#include "front/amd/execute/link.h"

namespace kloupe::amd {

struct Addresses;

/// Where one step counts.
struct Tally {
  static constexpr uint32_t none = UINT32_MAX;
  enum class Branch : uint8_t {
    None,
    Jump,  ///< On SCC or VCC.
    Split, ///< It takes lanes out of EXEC.
  };

  uint32_t stretch = 0;
  uint32_t access = none; ///< The probe of its addresses.
  Branch branch = Branch::None;
};

/// The links that come before those of the step. They never stop.
std::vector<LinkRun> tallyLinks(std::span<const Tally> tallies, uint32_t step);

// These are only for a Machine that has tallies.
/// Of the current step. Leaves out scratch, the launch's own blocks, and what lies past the end of
/// a buffer.
void countAccess(const Machine &machine, const Addresses &addresses);
/// With an address of the device for each lane of the wave.
void countAccess(const Machine &machine, uint32_t step, LaneMask lanes, const uint64_t *addresses);

} // namespace kloupe::amd
