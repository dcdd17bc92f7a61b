// The accesses that a barrier alone does not order: the lists that keep them, and the races.
#include "device/races/in_flight.h"
#include "kernel/limits.h"

#include <bit>

namespace kloupe::engine {
namespace {

bool isList(Stamp slot) { return (slot & StampLayout::listBit) != 0; }

RaceShadow::Lists &listsOf(const abi::Object &object, size_t cell) {
  return object.races->lists[RaceShadow::stripeOf(cell)];
}

} // namespace

std::unique_lock<std::mutex> Races::lock(const Access &access, size_t cell) const {
  RaceShadow &shadow = *access.object.races;
  if (!isParallel || shadow.isGroupsOwn)
    return {};
  return std::unique_lock(shadow.locks[RaceShadow::stripeOf(cell)]);
}

bool Races::plainlyPrecedes(Stamp earlier, const Access &access) const {
  return order.plainlyPrecedes(earlier, access.stamp, access.memory,
                               access.object.races->isGroupsOwn);
}

bool Races::precedes(Stamp earlier, const Access &access) const {
  return plainlyPrecedes(earlier, access) ||
         order.precedesInSubGroup(earlier, access.stamp, access.memory) ||
         order.precedesByClock(earlier, access.stamp, access.memory);
}

/// Whether two atomics, or two other accesses of one kind, conflict with the same accesses.
bool Races::areAlike(Stamp first, Stamp second) const {
  const Site &one = info.sites[layout.siteOf(first)];
  const Site &other = info.sites[layout.siteOf(second)];
  if (!isAtomic(one.operation))
    return true;
  // An atomic of a wide scope conflicts with those of a narrow one, unless it lies in their scope.
  return one.operation == other.operation && one.scope == other.scope &&
         order.unitOf(first, synchrony.narrowestAtomic) ==
             order.unitOf(second, synchrony.narrowestAtomic);
}

void Races::prune(std::vector<Stamp> &stamps, const Access &access) const {
  const bool isGroupsOwn = access.object.races->isGroupsOwn;
  std::erase_if(stamps, [&](Stamp earlier) {
    return (isGroupsOwn && earlier < order.epoch[access.memory]) ||
           (areAlike(earlier, access.stamp) && precedes(earlier, access));
  });

  // No work-item can come after both this access and one of a group that hands nothing more over.
  // Those two then stand for all others of their kind. So do any two, if only barriers order.
  const Site &site = info.sites[layout.siteOf(access.stamp)];
  const Scope narrowest = synchrony.narrowestAtomic;
  if (isAtomic(site.operation) && narrowest != Scope::Group && narrowest != Scope::Device)
    return;
  const auto isOfThisKind = [&](Stamp stamp) {
    const Site &other = info.sites[layout.siteOf(stamp)];
    return !isAtomic(site.operation) ||
           (other.operation == site.operation && other.scope == site.scope);
  };
  auto witness = std::ranges::find_if(
      stamps, [&](Stamp stamp) { return isOfThisKind(stamp) && order.neverPrecedes(stamp); });
  if (witness == stamps.end() && !synchrony.isFine)
    witness = std::ranges::find_if(stamps, isOfThisKind);
  if (witness != stamps.end())
    std::erase_if(
        stamps, [&, kept = *witness](Stamp stamp) { return stamp != kept && isOfThisKind(stamp); });
}

void Races::append(RaceShadow::Lists &lists, StampList &list, const Access &access) {
  std::vector<Stamp> &stamps = list.stamps;
  list.checkedFor = 0;
  if (!stamps.empty() && plainlyPrecedes(stamps.back(), access) &&
      areAlike(stamps.back(), access.stamp)) {
    stamps.back() = access.stamp;
    return;
  }
  if (stamps.size() >= list.pruneAt) {
    lists.stamps -= stamps.size();
    prune(stamps, access);
    lists.stamps += stamps.size();
    list.pruneAt = 2 * stamps.size() + 4;
  }
  if (lists.stamps >= limits::listedAccesses / RaceShadow::stripes) {
    forgotAccesses = true;
    return;
  }
  stamps.push_back(access.stamp);
  ++lists.stamps;
}

void Races::keepAll(Stamp *pair, const Access &access, size_t cell) {
  const std::unique_lock held = lock(access, cell);
  const auto keep = [&](Stamp &slot, Stamp value) {
    if (held)
      std::atomic_ref(slot).store(value);
    else
      slot = value;
  };
  // An update that acquires has read from all updates before it, so it stands for them. That lets
  // the holder of the last ticket reset the counter.
  const auto updates = [&](Stamp stamp) {
    return stamp != 0 && !isList(stamp) &&
           info.sites[layout.siteOf(stamp)].operation == Operation::AtomicWrite;
  };
  if (synchrony.releases && !access.object.races->atomicsConflict && updates(access.stamp) &&
      info.sites[layout.siteOf(access.stamp)].acquires) {
    for (Stamp &slot : std::span(pair, 2))
      if (updates(slot))
        keep(slot, 0);
    if (RaceShadow::Lists &lists = listsOf(access.object, cell); isList(pair[1]))
      lists.stamps -= std::erase_if(lists.at(pair[1]).stamps, updates);
  }
  for (Stamp &slot : std::span(pair, 2))
    if (slot == 0 || (plainlyPrecedes(slot, access) &&
                      (access.kind == Kind::Read || areAlike(slot, access.stamp) ||
                       (access.object.races->isGroupsOwn && slot < order.epoch[access.memory]))))
      return keep(slot, access.stamp);
  RaceShadow::Lists &lists = listsOf(access.object, cell);
  if (!isList(pair[1]))
    keep(pair[1], lists.add({pair[1]}));
  append(lists, lists.at(pair[1]), access);
}

/// The cell's slot already holds this write. Earlier ones that stored the same value are no race,
/// but they stay on record, since a later access may be ordered with this one and not with them.
void Races::replaceWrites(Access &access, Stamp earlier, size_t cell) {
  if (access.kind == Kind::Write) {
    checkSlot(access, earlier, Kind::Write, cell);
    if (isList(earlier)) {
      const std::unique_lock held = lock(access, cell);
      listsOf(access.object, cell).remove(earlier);
    }
    return;
  }
  if (!isList(earlier) && precedes(earlier, access))
    return;
  const std::unique_lock held = lock(access, cell);
  RaceShadow::Lists &lists = listsOf(access.object, cell);
  const Stamp list = isList(earlier) ? earlier : lists.add({earlier});
  // Which group's value came first depends on the threads.
  if (held && !layout.sameGroup(lists.at(list).stamps.front(), access.stamp))
    group.reporter.runAlone();
  append(lists, lists.at(list), access);
  Stamp expected = access.stamp;
  std::atomic_ref(access.object.races->writes.data()[cell]).compare_exchange_strong(expected, list);
}

/// `kind` is that of the accesses which the slot holds.
void Races::checkSlot(Access &access, Stamp slot, Kind kind, size_t cell) {
  if (access.isReported)
    return;
  if (!isList(slot)) {
    if (!precedes(slot, access))
      checkUnordered(access, slot, kind);
    return;
  }
  const std::unique_lock held = lock(access, cell);
  StampList &list = listsOf(access.object, cell).at(slot);
  const VectorClock &clock = order.clockOf(context.item, access.memory);
  if (list.checkedFor != 0 &&
      (layout.sameOwner(list.checkedFor, access.stamp) ||
       (clock && clock == list.checkedWith && layout.sameGroup(list.checkedFor, access.stamp) &&
        !layout.isCopy(access.stamp))))
    return;
  bool allPrecede = true;
  bool holdsForGroup = true;
  for (const Stamp earlier : list.stamps) {
    if (order.plainlyPrecedes(earlier, StampLayout::listBit, access.memory,
                              access.object.races->isGroupsOwn) ||
        order.precedesByClock(earlier, access.stamp, access.memory))
      continue;
    holdsForGroup = false;
    if (precedes(earlier, access))
      continue;
    allPrecede = false;
    checkUnordered(access, earlier, kind);
    if (access.isReported)
      return;
  }
  if (allPrecede) {
    list.checkedFor = access.stamp;
    list.checkedWith = holdsForGroup ? clock : VectorClock();
  }
}

void Races::checkUnordered(Access &access, Stamp earlier, Kind kind) {
  const auto sideOf = [&](Stamp stamp, Kind how) {
    const uint32_t site = layout.siteOf(stamp);
    return RaceAccess{site, layout.groupOf(stamp),
                      layout.isCopy(stamp) ? 0 : layout.itemOf(stamp) * info.lanes,
                      how == Kind::Atomic ? info.sites[site].operation == Operation::AtomicWrite
                                          : how != Kind::Read};
  };
  Race race{access.offset, access.size, sideOf(earlier, kind), sideOf(access.stamp, access.kind)};
  race.second.item += context.lane;
  if (!race.first.writes && !race.second.writes)
    return;
  if (kind == Kind::Atomic && access.kind == Kind::Atomic) {
    const Scope scope =
        std::min(info.sites[race.first.site].scope, info.sites[race.second.site].scope);
    if (order.unitOf(earlier, scope) == order.unitOf(access.stamp, scope))
      return;
  }
  access.isReported = true;
  if (isParallel)
    return group.reporter.runAlone();
  if (const auto *starter =
          dynamic_cast<const AsyncService *>(info.sites[race.first.site].service.get());
      starter && layout.isCopy(earlier) && layout.sameGroup(earlier, access.stamp))
    return starter->reportUnawaited(group, access.object, race);
  if (earlier >= order.start && earlier < order.lastBarrierTime)
    race.barrier = order.lastBarrier;
  group.reporter.race(access.object, race);
}

void Races::finishCopy(uint32_t site, const abi::Object &object, uint64_t offset, uint64_t size) {
  // Time 0 comes before everything else in this group.
  restamp(object, offset, size, copyStampOf(site), copyStampOf(site) & ~layout.timeMask);
}

} // namespace kloupe::engine
