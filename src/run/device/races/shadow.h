// The earlier accesses of one buffer or local variable that could still race, cell by cell.
//
// A cell has a slot for its last write, and two each for reads and atomics. Where more must be
// kept, the last slot of the kind holds the number of a list.
#pragma once

#include "device/races/order.h"
#include "device/zeroed.h"

#include <mutex>

namespace kloupe::engine {

struct StampList {
  std::vector<Stamp> stamps;
  size_t pruneAt = 4;
  /// All of them come before this access. If `checkedWith` holds a clock, they also come before any
  /// other access of that group by a work-item with that clock.
  Stamp checkedFor = 0;
  VectorClock checkedWith;
};

struct RaceShadow {
  /// Null if memory that is used in this way needs no check.
  static std::unique_ptr<RaceShadow> create(uint64_t size, const Usage &usage, bool isLocal,
                                            bool isGroupsOwn, const Synchrony &synchrony);
  /// The most memory that the cells of such a shadow take.
  static uint64_t bytesFor(uint64_t size, const Usage &usage);

  unsigned cellShift = 0;
  bool isGroupsOwn = false; ///< No other group, and so no other thread, reaches this memory.
  /// Two unordered reads cannot stand for all, since something may order just those two.
  bool listsReads = false;
  bool listsAtomics = false;
  bool atomicsConflict = false; ///< Some have a scope that leaves out others.
  // Each is empty if the kernel has no access of its kind.
  Zeroed<Stamp> writes;
  Zeroed<Stamp> reads;
  Zeroed<Stamp> atomics;

  /// The lists of some of the cells.
  struct Lists {
    std::vector<StampList> all;
    std::vector<size_t> unused;
    uint64_t stamps = 0;

    StampList &at(Stamp slot) { return all[slot & ~StampLayout::listBit]; }
    /// Gives what a slot holds for the new list.
    Stamp add(std::vector<Stamp> first);
    void remove(Stamp slot);
  };
  static constexpr size_t stripes = 16;
  static size_t stripeOf(size_t cell) { return (cell >> 6 ^ cell >> 12) % stripes; }
  std::array<Lists, stripes> lists;
  std::array<std::mutex, stripes> locks;

  void clear();
};

} // namespace kloupe::engine
