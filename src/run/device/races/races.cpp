// The path of nearly every access: a few slots, all of them plainly ordered before it.
#include "device/races/races.h"

#include "device/group.h"

#include <bit>

namespace kloupe::engine {
namespace {

constexpr size_t localMemory = std::countr_zero(fence::local);

Stamp peek(Stamp &slot, bool isGroupsOwn) {
  return isGroupsOwn ? slot : std::atomic_ref(slot).load();
}

} // namespace

Races::Races(Group &owner, Releases &releases, bool othersRun)
    : order(owner.binding.stamps, owner.binding.synchrony, owner.binding.geometry, owner.context,
            releases),
      group(owner), context(owner.context), info(owner.info), synchrony(owner.binding.synchrony),
      layout(owner.binding.stamps), isParallel(othersRun) {}

/// Where only barriers order accesses, whatever races with one of many unordered accesses also
/// races with one of any two: from different groups if there are such, or else from different
/// work-items.
template <bool isGroupsOwn> inline void Races::keepTwo(Stamp *pair, const Access &access) {
  const Stamp stamp = access.stamp;
  for (;;) {
    const Stamp first = peek(pair[0], isGroupsOwn);
    Stamp *slot = pair;
    Stamp old = first;
    if (!order.plainlyPrecedes(first, stamp, access.memory, isGroupsOwn)) {
      old = peek(*++slot, isGroupsOwn);
      if (!order.plainlyPrecedes(old, stamp, access.memory, isGroupsOwn) &&
          (isGroupsOwn || layout.sameGroup(first, stamp) || !layout.sameGroup(first, old)))
        return;
    }
    if (isGroupsOwn || !isParallel)
      *slot = stamp;
    else if (old != stamp && !std::atomic_ref(*slot).compare_exchange_strong(old, stamp))
      continue;
    return;
  }
}

/// Each access first leaves its stamp and then looks at the others, so that of two racing threads
/// at least one sees the other.
template <Races::Kind kind, bool isGroupsOwn>
[[gnu::always_inline]] inline void Races::checkCell(Access &access, size_t cell) {
  const RaceShadow &shadow = *access.object.races;
  const auto against = [&](Stamp &slot, Kind earlierKind) {
    const Stamp earlier = peek(slot, isGroupsOwn);
    if (!order.plainlyPrecedes(earlier, access.stamp, access.memory, isGroupsOwn)) [[unlikely]]
      checkSlot(access, earlier, earlierKind, cell);
  };
  const auto againstPair = [&](const Zeroed<Stamp> &pairs, Kind earlierKind) {
    if (pairs) {
      against(pairs.data()[2 * cell], earlierKind);
      against(pairs.data()[2 * cell + 1], earlierKind);
    }
  };

  if constexpr (kind == Kind::Read || kind == Kind::Atomic) {
    if (const Zeroed<Stamp> &own = kind == Kind::Read ? shadow.reads : shadow.atomics) {
      if (kind == Kind::Read ? shadow.listsReads : shadow.listsAtomics)
        keepAll(own.data() + 2 * cell, access, cell);
      else
        keepTwo<isGroupsOwn>(own.data() + 2 * cell, access);
    }
    if (shadow.writes)
      against(shadow.writes.data()[cell], Kind::Write);
  } else if (shadow.writes) {
    Stamp &last = shadow.writes.data()[cell];
    const Stamp earlier = isParallel && !isGroupsOwn ? std::atomic_ref(last).exchange(access.stamp)
                                                     : std::exchange(last, access.stamp);
    if (!order.plainlyPrecedes(earlier, access.stamp, access.memory, isGroupsOwn)) [[unlikely]]
      replaceWrites(access, earlier, cell);
  }
  if constexpr (kind != Kind::Read)
    againstPair(shadow.reads, Kind::Read);
  if (kind != Kind::Atomic || shadow.atomicsConflict)
    againstPair(shadow.atomics, Kind::Atomic);
}

template <Races::Kind kind>
[[gnu::noinline]] void Races::checkCells(Access &access, size_t first, size_t end) {
  for (size_t cell = first; cell < end; ++cell)
    access.object.races->isGroupsOwn ? checkCell<kind, true>(access, cell)
                                     : checkCell<kind, false>(access, cell);
}

template <Races::Kind kind>
inline void Races::check(Stamp stamp, const abi::Object &object, uint64_t offset, uint64_t size) {
  const RaceShadow &shadow = *object.races;
  const uint64_t start = object.raceOffset + offset;
  size_t cell = start >> shadow.cellShift;
  const size_t end = (start + size + (uint64_t{1} << shadow.cellShift) - 1) >> shadow.cellShift;
  // The first write to each cell of a result that nothing reads.
  if constexpr (kind == Kind::Write || kind == Kind::SameValueWrite) {
    if (!isParallel && shadow.writes && !shadow.reads && !shadow.atomics)
      for (Stamp *writes = shadow.writes.data(); cell < end && writes[cell] == 0; ++cell)
        writes[cell] = stamp;
    if (cell == end)
      return;
  }
  Access access{stamp, object, offset,
                size,  kind,   static_cast<size_t>(std::countr_zero(object.fence))};
  checkCells<kind>(access, cell, end);
}

void Races::read(uint32_t site, const abi::Object &object, uint64_t offset, uint64_t size) {
  // Most of all checks are of one more read of a tile that two other work-items have read.
  const RaceShadow &shadow = *object.races;
  if (shadow.isGroupsOwn && size == uint64_t{1} << shadow.cellShift && shadow.reads &&
      shadow.writes && !shadow.atomics && !shadow.listsReads) {
    const size_t cell = offset >> shadow.cellShift;
    const Stamp *pair = shadow.reads.data() + 2 * cell;
    const Stamp epoch = order.epoch[localMemory];
    if (shadow.writes.data()[cell] < epoch && pair[0] >= epoch && pair[1] >= epoch)
      return;
  }
  readAnywhere(site, object, offset, size);
}

[[gnu::noinline]] void Races::readAnywhere(uint32_t site, const abi::Object &object,
                                           uint64_t offset, uint64_t size) {
  check<Kind::Read>(stampOf(site), object, offset, size);
}

void Races::write(uint32_t site, const abi::Object &object, uint64_t offset, uint64_t size,
                  bool keepsValue) {
  if (keepsValue && !group.options.checks.sameValueRaces)
    check<Kind::SameValueWrite>(stampOf(site), object, offset, size);
  else
    check<Kind::Write>(stampOf(site), object, offset, size);
}

void Races::atomic(uint32_t site, const abi::Object &object, uint64_t offset, uint64_t size,
                   bool replaces) {
  // What it acquires comes before it, and it comes before what it releases.
  const Site &where = info.sites[site];
  if (synchrony.releases && !replaces)
    order.readFlag(where, object, offset);
  check<Kind::Atomic>(stampOf(site), object, offset, size);
  if (synchrony.releases && where.operation == Operation::AtomicWrite)
    order.writeFlag(where, object, offset, replaces);
}

void Races::startCopy(uint32_t site, const abi::Object &object, uint64_t offset, uint64_t size,
                      bool writes) {
  if (writes)
    check<Kind::Write>(copyStampOf(site), object, offset, size);
  else
    check<Kind::Read>(copyStampOf(site), object, offset, size);
}

} // namespace kloupe::engine
