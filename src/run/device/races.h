// Data races, by the happens-before relation of OpenCL.
//
// An access leaves a 64-bit stamp of (group, time, work-item, site) in each cell that it covers. A
// group's time moves on at each barrier, so an earlier access comes before this one exactly if it
// is of the same work-item, or of the same group and from before the last barrier that fenced this
// memory. A cell keeps its last write, and two each of the reads and atomics that nothing orders.
#pragma once

#include "device/zeroed.h"
#include "kernel/abi.h"
#include "kernel/geometry.h"
#include "kernel/kernel_info.h"

#include <unordered_map>
#include <unordered_set>

namespace kloupe::engine {

using Stamp = uint64_t;

struct RaceShadow {
  /// Null if memory that is used in this way needs no check.
  static std::unique_ptr<RaceShadow> create(uint64_t size, const Usage &usage, bool isLocal,
                                            bool kernelSynchronizes);
  /// The most memory that such a shadow takes.
  static uint64_t bytesFor(uint64_t size, const Usage &usage);

  unsigned cellShift = 0;
  bool isLocal = false;
  // Each is empty if the kernel has no access of its kind.
  Zeroed<Stamp> writes;
  Zeroed<Stamp> reads;
  Zeroed<Stamp> atomics;
};

/// What work-items have handed over through atomics. This is coarse on purpose: once a work-item
/// has acquired from any release, everything that was released anywhere counts as visible to it.
struct Releases {
  std::unordered_set<const void *> flags;
  /// For a work-item, and for a whole group: its accesses with a lower stamp were released.
  std::unordered_map<Stamp, Stamp> byItem;
  std::unordered_map<uint64_t, Stamp> byGroup;
  /// There were too many to keep, so every access now counts as released.
  bool overflowed = false;
};

/// One side of a race.
struct RaceAccess {
  uint32_t site = 0;
  uint64_t group = 0;
  uint32_t item = 0;
  bool writes = false;
};

/// The race check of one thread.
class Races {
public:
  /// `releases` is null while several threads run. A possible race between groups is then only
  /// passed to Worker::runAlone.
  Races(Worker &owner, Releases *releases);

  void startGroup(uint64_t group);
  void barrier(uint32_t fences);
  void subGroupBarrier(uint32_t firstItem, uint32_t fences);
  void fence(const Site &site);

  void read(uint32_t site, const abi::Object &object, uint64_t offset, uint64_t size);
  void write(uint32_t site, const abi::Object &object, uint64_t offset, uint64_t size,
             bool keepsValue);
  void atomic(uint32_t site, const abi::Object &object, uint64_t offset, uint64_t size);

  /// An element of an asynchronous copy. Nothing orders it with later accesses until finishCopy.
  void startCopy(uint32_t site, const abi::Object &object, uint64_t offset, uint64_t size,
                 bool writes);
  void finishCopy(uint32_t site, const abi::Object &object, uint64_t offset, uint64_t size);

  /// A group passed more barriers than a stamp can count, and races inside it went unchecked.
  bool ranOutOfTime = false;

private:
  enum class Kind : uint8_t { Read, Write, SameValueWrite, Atomic };
  struct Access {
    Stamp stamp;
    const abi::Object &object;
    uint64_t offset;
    uint64_t size;
  };
  struct ItemSync {
    Stamp fencedAt = 0;
    Stamp fencedGroupAt = 0;
    bool sawRelease = false;
    bool acquired = false;
  };

  Stamp stampOf(uint32_t site) const { return now | (Stamp{context.item} << itemShift) | site; }
  Stamp copyStampOf(uint32_t site) const { return groupStart | timeMask | itemMask | site; }
  void tick();
  bool isOrdered(Stamp earlier, Stamp access, bool isLocal) const;
  bool isSynchronized(Stamp earlier, Stamp access, bool isLocal) const;
  template <bool isLocal> void remember(Stamp *pair, Stamp access);
  void readAnywhere(uint32_t site, const abi::Object &object, uint64_t offset, uint64_t size);
  template <Kind kind> void check(const Access &access);
  template <Kind kind, bool isLocal>
  bool checkCell(const Access &access, size_t cell, bool reported);
  bool conflict(const Access &access, Kind kind, Stamp earlier, bool earlierIsPlainWrite);
  void synchronize(const Site &site, const void *flag);

  Worker &worker;
  const abi::Context &context;
  const KernelInfo &info;
  Releases *releases;
  bool isParallel;

  unsigned itemShift;
  unsigned timeShift;
  unsigned groupShift;
  Stamp itemMask;
  Stamp timeMask;
  Stamp ownerMask; ///< The group and the work-item.

  Stamp groupStart = 0;
  Stamp now = 0;
  /// For global and for local memory, the time of the last barrier that fenced it.
  std::array<Stamp, 2> epoch{};
  std::vector<std::array<Stamp, 2>> subGroupEpochs;
  std::vector<ItemSync> items;
  Stamp groupFencedAt = 0;
};

} // namespace kloupe::engine
