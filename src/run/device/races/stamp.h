// An access in 64 bits. From the top: a bit that is always clear, its group, that group's time, its
// work-item and its site. A group's time moves on whenever its work-items synchronize.
#pragma once

#include <cstdint>

namespace kloupe::engine {

/// Zero is no access.
using Stamp = uint64_t;

struct StampLayout {
  /// With the top bit, a slot of a shadow holds the number of a list of stamps.
  static constexpr Stamp listBit = Stamp{1} << 63;
  static constexpr unsigned minTimeBits = 12;

  StampLayout(uint64_t groups, uint32_t items, uint64_t sites);

  unsigned itemShift;
  unsigned timeShift;
  unsigned groupShift;
  /// The highest work-item number and the highest time are left for asynchronous copies.
  Stamp itemMask;
  Stamp timeMask;
  Stamp ownerMask; ///< The group and the work-item.

  bool hasRoom() const { return groupShift >= timeShift + minTimeBits; }
  uint64_t groupOf(Stamp stamp) const { return stamp >> groupShift; }
  uint32_t itemOf(Stamp stamp) const { return (stamp & itemMask) >> itemShift; }
  uint32_t siteOf(Stamp stamp) const { return stamp & ((Stamp{1} << itemShift) - 1); }
  bool isCopy(Stamp stamp) const { return (stamp & itemMask) == itemMask; }
  bool sameGroup(Stamp first, Stamp second) const { return groupOf(first ^ second) == 0; }
  bool sameOwner(Stamp first, Stamp second) const { return ((first ^ second) & ownerMask) == 0; }
};

} // namespace kloupe::engine
