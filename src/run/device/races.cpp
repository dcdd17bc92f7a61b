#include "device/races.h"

#include "device/worker.h"
#include "kernel/limits.h"

#include <bit>

namespace kloupe::engine {
namespace {

constexpr unsigned minTimeBits = 12;

/// Only this thread touches the cells of local memory.
Stamp peek(Stamp &cell, bool isLocal = false) {
  return isLocal ? cell : std::atomic_ref(cell).load();
}

bool isWrite(const Site &site) {
  return site.operation != Operation::Read && site.operation != Operation::AtomicRead &&
         site.operation != Operation::ImageRead;
}

bool canRace(const Usage &usage) { return usage.written || (usage.atomic && usage.read); }

} // namespace

uint64_t RaceShadow::bytesFor(uint64_t size, const Usage &usage) {
  const unsigned stamps = (usage.written ? 1 : 0) + (usage.read ? 2 : 0) + (usage.atomic ? 2 : 0);
  return canRace(usage) ? size / usage.granule * stamps * sizeof(Stamp) : 0;
}

std::unique_ptr<RaceShadow> RaceShadow::create(uint64_t size, const Usage &usage, bool isLocal,
                                               bool kernelSynchronizes) {
  if (!canRace(usage) && !(usage.atomic && kernelSynchronizes))
    return nullptr;
  auto shadow = std::make_unique<RaceShadow>();
  shadow->cellShift = std::countr_zero(usage.granule);
  shadow->isLocal = isLocal;
  const uint64_t cells = (size >> shadow->cellShift) + 1;
  if (usage.written)
    shadow->writes = Zeroed<Stamp>(cells);
  if (canRace(usage) && usage.read)
    shadow->reads = Zeroed<Stamp>(2 * cells);
  if (canRace(usage) && usage.atomic)
    shadow->atomics = Zeroed<Stamp>(2 * cells);
  return shadow;
}

Races::Races(Worker &owner, Releases *log)
    : worker(owner), context(owner.context), info(owner.info), releases(log), isParallel(!log) {
  const Geometry &geometry = worker.binding.geometry;
  // The highest work-item number and the highest time are left for asynchronous copies.
  itemShift = std::bit_width(info.sites.size());
  timeShift = itemShift + std::bit_width(geometry.groupSize);
  groupShift = 64 - std::bit_width(geometry.groups | 1);
  if (groupShift < timeShift + minTimeBits && worker.binding.kernel.variant.races)
    throw Unsupported("the race check does not support a launch of this many work-items; "
                      "leave races out of --checks");
  itemMask = (Stamp{1} << timeShift) - (Stamp{1} << itemShift);
  timeMask = (Stamp{1} << groupShift) - (Stamp{1} << timeShift);
  ownerMask = itemMask | (~Stamp{0} << groupShift);
}

void Races::startGroup(uint64_t group) {
  groupStart = group << groupShift;
  now = groupStart + (Stamp{1} << timeShift);
  epoch = {now, now};
  subGroupEpochs.clear();
  groupFencedAt = 0;
  if (info.synchronizes && releases)
    items.assign(context.items, {});
}

void Races::tick() {
  const Stamp next = now + (Stamp{1} << timeShift);
  if ((next & timeMask) != timeMask) {
    now = next;
    return;
  }
  ranOutOfTime = true;
  epoch = {next, next};
}

void Races::barrier(uint32_t fences) {
  tick();
  if (fences & (fence::global | fence::image))
    epoch[0] = std::max(epoch[0], now);
  if (fences & fence::local)
    epoch[1] = std::max(epoch[1], now);
  if (std::ranges::any_of(items, [](const ItemSync &item) { return item.fencedAt != 0; }))
    groupFencedAt = now;
  if (std::ranges::any_of(items, &ItemSync::acquired))
    for (ItemSync &item : items)
      item.acquired = true;
}

void Races::subGroupBarrier(uint32_t firstItem, uint32_t fences) {
  tick();
  subGroupEpochs.resize(context.items / context.subGroupSize + 1);
  std::array<Stamp, 2> &own = subGroupEpochs[firstItem / context.subGroupSize];
  if (fences & (fence::global | fence::image))
    own[0] = now;
  if (fences & fence::local)
    own[1] = now;
}

void Races::fence(const Site &site) {
  if (items.empty())
    return;
  ItemSync &item = items[context.item];
  item.acquired |= site.acquires && item.sawRelease;
  if (site.releases) {
    tick();
    item.fencedAt = now;
    item.fencedGroupAt = epoch[0];
  }
}

void Races::synchronize(const Site &site, const void *flag) {
  ItemSync &item = items[context.item];
  item.sawRelease |= releases->overflowed || releases->flags.contains(flag);
  item.acquired |= site.acquires && item.sawRelease;
  if (site.releases)
    fence({.releases = true});
  if (site.operation != Operation::AtomicWrite || (item.fencedAt == 0 && groupFencedAt == 0))
    return;
  releases->overflowed |=
      std::max(releases->byItem.size(), releases->flags.size()) >= limits::releasingItems;
  if (releases->overflowed)
    return;
  releases->flags.insert(flag);
  releases->byItem[stampOf(0) & ownerMask] = item.fencedAt;
  Stamp &ofGroup = releases->byGroup[groupStart >> groupShift];
  ofGroup = std::max({ofGroup, item.fencedGroupAt, groupFencedAt});
}

/// An empty cell holds 0. Local cells also hold the lower stamps of this thread's earlier groups.
inline bool Races::isOrdered(Stamp earlier, Stamp access, bool isLocal) const {
  return (isLocal ? earlier < epoch[1]
                  : earlier == 0 || earlier - groupStart < epoch[0] - groupStart) ||
         ((earlier ^ access) & ownerMask) == 0;
}

/// The rarer orders: a barrier of the sub-group, or a release and an acquire.
bool Races::isSynchronized(Stamp earlier, Stamp access, bool isLocal) const {
  if ((earlier & itemMask) == itemMask || (access & itemMask) == itemMask)
    return false;
  const uint64_t subGroup = context.item / context.subGroupSize;
  if (!subGroupEpochs.empty() && earlier >= groupStart &&
      earlier < subGroupEpochs[subGroup][isLocal] &&
      ((earlier & itemMask) >> itemShift) / context.subGroupSize == subGroup)
    return true;
  if (items.empty() || !items[context.item].acquired)
    return false;
  if (releases->overflowed)
    return true;
  const auto ofItem = releases->byItem.find(earlier & ownerMask);
  const auto ofGroup = releases->byGroup.find(earlier >> groupShift);
  return (ofItem != releases->byItem.end() && earlier < ofItem->second) ||
         (ofGroup != releases->byGroup.end() && earlier < ofGroup->second);
}

bool Races::conflict(const Access &access, Kind kind, Stamp earlier, bool earlierIsPlainWrite) {
  const auto sideOf = [&](Stamp stamp, bool isPlainWrite) {
    const auto site = static_cast<uint32_t>(stamp & ((Stamp{1} << itemShift) - 1));
    const bool isCopy = (stamp & itemMask) == itemMask;
    return RaceAccess{site, stamp >> groupShift,
                      isCopy ? 0 : static_cast<uint32_t>((stamp & itemMask) >> itemShift),
                      isCopy ? isPlainWrite : isWrite(info.sites[site])};
  };
  const RaceAccess first = sideOf(earlier, earlierIsPlainWrite);
  const RaceAccess second =
      sideOf(access.stamp, kind == Kind::Write || kind == Kind::SameValueWrite);
  if ((!first.writes && !second.writes) ||
      isSynchronized(earlier, access.stamp, access.object.races->isLocal))
    return false;
  const bool isBenign = kind == Kind::SameValueWrite && earlierIsPlainWrite;
  if (isParallel && (!isBenign || first.group != second.group))
    worker.runAlone();
  else if (!isBenign)
    worker.reportRace(access.object, access.offset, access.size, first, second);
  return !isBenign;
}

/// Keeps the oldest access that nothing orders, and a second that is as unrelated to it as can be.
template <bool isLocal> inline void Races::remember(Stamp *pair, Stamp access) {
  for (;;) {
    const Stamp first = peek(pair[0], isLocal);
    Stamp *slot = pair;
    Stamp old = first;
    if (!isOrdered(first, access, isLocal)) {
      old = peek(*++slot, isLocal);
      const auto sameGroup = [&](Stamp other) { return ((first ^ other) >> groupShift) == 0; };
      if (!isOrdered(old, access, isLocal) && (isLocal || sameGroup(access) || !sameGroup(old)))
        return;
    }
    if (isLocal || !isParallel)
      *slot = access;
    else if (old != access && !std::atomic_ref(*slot).compare_exchange_strong(old, access))
      continue;
    return;
  }
}

/// Each access first leaves its stamp and then looks at the others, so that of two racing threads
/// at least one sees the other. Returns whether this access has now been reported.
template <Races::Kind kind, bool isLocal>
inline bool Races::checkCell(const Access &access, size_t cell, bool reported) {
  const RaceShadow &shadow = *access.object.races;
  const auto against = [&](Stamp earlier, bool isPlainWrite) {
    if (!isOrdered(earlier, access.stamp, isLocal) && !reported) [[unlikely]]
      reported = conflict(access, kind, earlier, isPlainWrite);
  };
  const auto againstPair = [&](const Zeroed<Stamp> &pairs) {
    if (pairs) {
      against(peek(pairs.data()[2 * cell], isLocal), false);
      against(peek(pairs.data()[2 * cell + 1], isLocal), false);
    }
  };

  if constexpr (kind == Kind::Read || kind == Kind::Atomic) {
    if (const Zeroed<Stamp> &own = kind == Kind::Read ? shadow.reads : shadow.atomics)
      remember<isLocal>(own.data() + 2 * cell, access.stamp);
    if (shadow.writes)
      against(peek(shadow.writes.data()[cell], isLocal), true);
  } else if (shadow.writes) {
    Stamp &last = shadow.writes.data()[cell];
    const Stamp earlier = isParallel && !isLocal ? std::atomic_ref(last).exchange(access.stamp)
                                                 : std::exchange(last, access.stamp);
    against(earlier, true);
    // The first writer of a shared value stays on record, in case this one goes on to change it.
    if (kind == Kind::SameValueWrite && !isOrdered(earlier, access.stamp, isLocal) &&
        !isSynchronized(earlier, access.stamp, isLocal))
      std::atomic_ref(last).store(earlier, std::memory_order_relaxed);
  }
  if constexpr (kind != Kind::Read)
    againstPair(shadow.reads);
  if constexpr (kind != Kind::Atomic)
    againstPair(shadow.atomics);
  return reported;
}

template <Races::Kind kind> inline void Races::check(const Access &access) {
  const uint64_t start = access.object.raceOffset + access.offset;
  const unsigned shift = access.object.races->cellShift;
  bool reported = false;
  for (size_t cell = start >> shift; cell << shift < start + access.size; ++cell)
    reported = access.object.races->isLocal ? checkCell<kind, true>(access, cell, reported)
                                            : checkCell<kind, false>(access, cell, reported);
}

void Races::read(uint32_t site, const abi::Object &object, uint64_t offset, uint64_t size) {
  // Most of all checks are of one more read of a tile that two other work-items have read.
  const RaceShadow &shadow = *object.races;
  if (shadow.isLocal && size == uint64_t{1} << shadow.cellShift && shadow.reads && shadow.writes &&
      !shadow.atomics) {
    const size_t cell = offset >> shadow.cellShift;
    const Stamp *pair = shadow.reads.data() + 2 * cell;
    if (shadow.writes.data()[cell] < epoch[1] && pair[0] >= epoch[1] && pair[1] >= epoch[1])
      return;
  }
  readAnywhere(site, object, offset, size);
}

[[gnu::noinline]] void Races::readAnywhere(uint32_t site, const abi::Object &object,
                                           uint64_t offset, uint64_t size) {
  check<Kind::Read>({stampOf(site), object, offset, size});
}

void Races::write(uint32_t site, const abi::Object &object, uint64_t offset, uint64_t size,
                  bool keepsValue) {
  if (keepsValue && !worker.options.checks.sameValueRaces)
    check<Kind::SameValueWrite>({stampOf(site), object, offset, size});
  else
    check<Kind::Write>({stampOf(site), object, offset, size});
}

void Races::atomic(uint32_t site, const abi::Object &object, uint64_t offset, uint64_t size) {
  check<Kind::Atomic>({stampOf(site), object, offset, size});
  if (!items.empty())
    synchronize(info.sites[site], object.data + offset);
}

void Races::startCopy(uint32_t site, const abi::Object &object, uint64_t offset, uint64_t size,
                      bool writes) {
  if (writes)
    check<Kind::Write>({copyStampOf(site), object, offset, size});
  else
    check<Kind::Read>({copyStampOf(site), object, offset, size});
}

void Races::finishCopy(uint32_t site, const abi::Object &object, uint64_t offset, uint64_t size) {
  const RaceShadow &shadow = *object.races;
  // Time 0 comes before everything else in this group.
  const auto settle = [pending = copyStampOf(site), this](Stamp &cell) {
    if (Stamp expected = pending; peek(cell) == pending)
      std::atomic_ref(cell).compare_exchange_strong(expected, pending & ~timeMask);
  };
  const uint64_t start = object.raceOffset + offset;
  for (size_t cell = start >> shadow.cellShift; cell << shadow.cellShift < start + size; ++cell) {
    if (shadow.writes)
      settle(shadow.writes.data()[cell]);
    if (shadow.reads) {
      settle(shadow.reads.data()[2 * cell]);
      settle(shadow.reads.data()[2 * cell + 1]);
    }
  }
}

} // namespace kloupe::engine
