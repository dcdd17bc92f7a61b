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

// These count the current step's access, and are only for a Machine that has tallies.
/// Leaves out scratch, the launch's own blocks, and what lies past the end of a buffer.
void countAccess(const Machine &machine, const Addresses &addresses);
/// The active lanes are at these distances from an address of the device.
void countAccess(const Machine &machine, uint64_t address, const Lanes &distances);

} // namespace kloupe::amd
