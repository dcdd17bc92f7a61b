// Data races: two accesses to one byte, one of them a write, that happens-before does not order.
//
// Each access leaves its stamp in the cells that it covers, and is checked against the stamps
// there. A stamp is only dropped if another that stays would race with whatever it would race with.
#pragma once

#include "device/races/shadow.h"

namespace kloupe::engine {

/// One side of a race.
struct RaceAccess {
  uint32_t site = 0;
  uint64_t group = 0;
  uint32_t item = 0; ///< The linear local id, also where items are waves.
  bool writes = false;
};

struct Race {
  uint64_t offset = 0;
  uint64_t size = 0;
  RaceAccess first;
  RaceAccess second;
  /// A barrier that both passed in between, and whose flags leave this memory out.
  const Site *barrier = nullptr;
};

/// The race check of one group.
class Races {
public:
  /// With `othersRun`, a possible race is only passed to Reporter::runAlone.
  Races(Group &owner, Releases &releases, bool othersRun);

  Order order;

  // Each is an access of the current work-item to an object that has a shadow.
  void read(uint32_t site, const abi::Object &object, uint64_t offset, uint64_t size);
  void write(uint32_t site, const abi::Object &object, uint64_t offset, uint64_t size,
             bool keepsValue);
  /// The site says whether it writes. One that `replaces` the value has not read it.
  void atomic(uint32_t site, const abi::Object &object, uint64_t offset, uint64_t size,
              bool replaces);

  /// An element of an asynchronous copy. Nothing orders it with later accesses until finishCopy.
  void startCopy(uint32_t site, const abi::Object &object, uint64_t offset, uint64_t size,
                 bool writes);
  void finishCopy(uint32_t site, const abi::Object &object, uint64_t offset, uint64_t size);

  /// That of an access which the work-item makes just now, and that of a copy under way.
  Stamp stampOf(uint32_t site, uint32_t item) const {
    return order.now | (Stamp{item} << layout.itemShift) | site;
  }
  Stamp copyStampOf(uint32_t site) const {
    return order.start | layout.timeMask | layout.itemMask | site;
  }

  bool forgotAccesses = false; ///< The lists reached their limit.

private:
  enum class Kind : uint8_t { Read, Write, SameValueWrite, Atomic };
  struct Access {
    Stamp stamp;
    const abi::Object &object;
    uint64_t offset;
    uint64_t size;
    Kind kind;
    size_t memory; ///< As PerMemory counts.
    bool isReported = false;
  };

  Stamp stampOf(uint32_t site) const { return stampOf(site, context.item); }
  template <Kind kind>
  void check(Stamp stamp, const abi::Object &object, uint64_t offset, uint64_t size);
  template <Kind kind, bool isGroupsOwn> void checkCell(Access &access, size_t cell);
  template <bool isGroupsOwn> void keepTwo(Stamp *pair, const Access &access);
  template <Kind kind> void checkCells(Access &access, size_t first, size_t end);
  void readAnywhere(uint32_t site, const abi::Object &object, uint64_t offset, uint64_t size);

  // The rarer paths, in race_lists.cpp.
  std::unique_lock<std::mutex> lock(const Access &access, size_t cell) const;
  bool plainlyPrecedes(Stamp earlier, const Access &access) const;
  bool precedes(Stamp earlier, const Access &access) const;
  bool areAlike(Stamp first, Stamp second) const;
  void keepAll(Stamp *pair, const Access &access, size_t cell);
  void append(RaceShadow::Lists &lists, StampList &list, const Access &access);
  void prune(std::vector<Stamp> &stamps, const Access &access) const;
  void replaceWrites(Access &access, Stamp earlier, size_t cell);
  void checkSlot(Access &access, Stamp slot, Kind kind, size_t cell);
  void checkUnordered(Access &access, Stamp earlier, Kind kind);

  Group &group;
  const abi::Context &context;
  const KernelInfo &info;
  const Synchrony &synchrony;
  const StampLayout layout;
  bool isParallel;
};

} // namespace kloupe::engine
