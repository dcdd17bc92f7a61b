#include "device/races/order.h"

#include "device/tags.h"

#include "device/races/shadow.h"
#include "kernel/limits.h"

#include <bit>
#include <ranges>
#include <set>

namespace kloupe::engine {
namespace {

/// A clock's agents are work-items, and also whole sub-groups and groups, whose barriers make one
/// time stand for all of their members.
constexpr unsigned slotBits = 16;
constexpr uint64_t firstSubGroupSlot = 0x8000;
constexpr uint64_t groupSlot = 0xffff;
static_assert(limits::groupSize < firstSubGroupSlot);

uint64_t agentOf(uint64_t group, uint64_t slot) { return group << slotBits | slot; }

bool names(uint32_t fences, size_t memory) { return (fences >> memory & 1) != 0; }

bool isEmpty(const Knowledge &knowledge) {
  return std::ranges::none_of(knowledge, [](const VectorClock &clock) { return bool(clock); });
}

bool isFence(const Site *site) { return site && site->releases; }

} // namespace

StampLayout::StampLayout(uint64_t groups, uint32_t items, uint64_t sites)
    : itemShift(std::bit_width(sites)), timeShift(itemShift + std::bit_width(items)),
      groupShift(63 - std::bit_width(groups | 1)),
      itemMask((Stamp{1} << timeShift) - (Stamp{1} << itemShift)),
      timeMask((Stamp{1} << groupShift) - (Stamp{1} << timeShift)),
      ownerMask(itemMask | (~Stamp{0} << groupShift)) {}

Synchrony::Synchrony(const KernelInfo &info) {
  std::set<Scope> used;
  std::set<std::pair<Operation, Scope>> atomics;
  bool acquires = false;
  for (const Site &site : info.sites) {
    acquires |= site.acquires;
    releases |= site.releases;
    releasesBeyondGroup |= site.releases && site.scope > Scope::Group;
    const bool updates = isAtomic(site.operation) || (site.service && site.service->usage().atomic);
    if (updates || site.acquires || site.releases)
      used.insert(site.scope);
    if (updates) {
      atomics.emplace(site.service ? Operation::AtomicWrite : site.operation, site.scope);
      narrowestAtomic = std::min(narrowestAtomic, site.scope);
    }
    isFine |= (site.operation == Operation::Barrier && site.party != Party::Group) ||
              site.operation == Operation::AsyncCopy ||
              (site.service && site.service->ordersMemory());
  }
  // A fence hands nothing over without an atomic.
  releases &= acquires && !atomics.empty();
  releasesBeyondGroup &= releases;
  mixesAtomics = atomics.size() > 1;
  isFine |= releases || std::ranges::any_of(atomics, [](const auto &kind) {
              return kind.second == Scope::SubGroup || kind.second == Scope::Cluster;
            });
  used.erase(Scope::Item);
  scopes.assign(used.begin(), used.end());
}

Order::Order(const StampLayout &stamps, const Synchrony &kernel, const Geometry &shape,
             const abi::Context &state, Releases &shared)
    : layout(stamps), releases(shared), synchrony(kernel), geometry(shape), context(state) {}

void Order::startGroup(uint64_t group) {
  if (tags)
    tags->startGroup();
  start = group << layout.groupShift;
  now = start + (Stamp{1} << layout.timeShift);
  epoch.fill(now);
  lastBarrierTime = 0;
  subGroupEpochs.clear();
  known.clear();
  if (synchrony.releases) {
    fenced.clear();
    localFlags.clear();
  }
}

void Order::tick() {
  const Stamp next = now + (Stamp{1} << layout.timeShift);
  if ((next & layout.timeMask) != layout.timeMask) {
    now = next;
    return;
  }
  ranOutOfTime = true;
  epoch.fill(next);
}

void Order::merge(Knowledge &into, const Knowledge &from, uint32_t fences) {
  const Knowledge before = into;
  for (size_t memory = 0; memory < into.size(); ++memory) {
    if (!names(fences, memory) || !from[memory] || (releases.overflowed && into[memory]))
      continue;
    // Where every fence orders all memory, the three clocks are one.
    const bool isLikeLast = memory > 0 && names(fences, memory - 1) &&
                            before[memory] == before[memory - 1] &&
                            from[memory] == from[memory - 1];
    into[memory] =
        isLikeLast ? into[memory - 1] : into[memory].merged(from[memory], releases.steps);
  }
  releases.overflowed |=
      releases.steps > limits::clockStepsForFree + ++releases.merges * limits::clockStepsPerMerge;
}

Knowledge &Order::knownBy(uint32_t item) {
  known.resize(context.items);
  return known[item];
}

const VectorClock &Order::clockOf(uint32_t item, size_t memory) const {
  static const VectorClock none;
  return item < known.size() ? known[item][memory] : none;
}

/// All that the work-item knows, its own accesses and what barriers told it included.
Knowledge Order::snapshot(uint32_t item, uint32_t fences) {
  tick();
  const uint64_t group = layout.groupOf(start);
  const uint32_t subGroup = item / context.subGroupSize;
  const auto timesOf = [&](size_t memory) {
    return std::pair(epoch[memory], subGroupEpochs.empty() ? 0 : subGroupEpochs[subGroup][memory]);
  };
  Knowledge own;
  for (size_t memory = 0; memory < own.size(); ++memory) {
    if (!names(fences, memory))
      continue;
    if (memory > 0 && own[memory - 1] && timesOf(memory) == timesOf(memory - 1)) {
      own[memory] = own[memory - 1];
      continue;
    }
    const auto [ofGroup, ofSubGroup] = timesOf(memory);
    own[memory] = VectorClock(agentOf(group, item), now)
                      .merged({agentOf(group, groupSlot), ofGroup}, releases.steps);
    if (ofSubGroup > ofGroup)
      own[memory] = own[memory].merged({agentOf(group, firstSubGroupSlot + subGroup), ofSubGroup},
                                       releases.steps);
  }
  if (!known.empty())
    merge(own, known[item], fences);
  return own;
}

void Order::release(uint32_t item, Knowledge &into, uint32_t fences) {
  merge(into, snapshot(item, fences));
}

void Order::acquire(uint32_t item, const Knowledge &from, uint32_t fences) {
  if (!isEmpty(from))
    merge(knownBy(item), from, fences);
}

void Order::acquireSeen(uint32_t item, Scope scope, uint32_t fences) {
  if (const auto found = fenced.find(item); found != fenced.end())
    for (const Scope level : synchrony.scopes)
      if (level <= scope)
        acquire(item, found->second.seen[static_cast<size_t>(level)], fences);
}

void Order::keepReleased(uint32_t item, Scope scope, const Knowledge &knowledge) {
  for (const Scope level : synchrony.scopes)
    if (level <= scope)
      merge(fenced[item].released[static_cast<size_t>(level)], knowledge);
}

void Order::fence(uint32_t item, const Site &site, uint32_t fences) {
  if (!synchrony.releases)
    return;
  if (site.acquires)
    acquireSeen(item, site.scope, fences);
  if (site.releases)
    keepReleased(item, site.scope, snapshot(item, fences));
}

/// Gives each member what any of them knows.
template <typename Members>
void Order::pool(const Members &members, uint32_t fences, const Site *site) {
  if (isFence(site))
    for (const uint32_t item : members)
      acquireSeen(item, site->scope, fences);
  if (!known.empty()) {
    Knowledge all;
    for (const uint32_t item : members)
      merge(all, known[item], fences);
    for (const uint32_t item : members)
      for (size_t memory = 0; memory < all.size(); ++memory)
        if (names(fences, memory))
          known[item][memory] = all[memory];
  }
  if (fenced.empty())
    return;
  // By long custom, each work-item fences, they meet, and one of them sets the flag for all.
  for (const Scope level : {Scope::Cluster, Scope::Device}) {
    Knowledge all;
    for (const uint32_t item : members)
      if (const auto found = fenced.find(item); found != fenced.end())
        merge(all, found->second.released[static_cast<size_t>(level)]);
    if (!isEmpty(all))
      for (const uint32_t item : members)
        keepReleased(item, level, all);
  }
}

/// The members have just met, so one of them knows all that any does.
template <typename Members>
void Order::releaseAll(const Members &members, uint32_t fences, const Site *site) {
  if (!isFence(site) || !synchrony.releases)
    return;
  const Knowledge all = snapshot(*members.begin(), fences);
  for (const uint32_t item : members)
    keepReleased(item, site->scope, all);
}

void Order::barrier(uint32_t fences, const Site *site) {
  if (tags)
    return tags->barrier(fences);
  tick();
  for (size_t memory = 0; memory < epoch.size(); ++memory)
    if (names(fences, memory))
      epoch[memory] = std::max(epoch[memory], now);
  lastBarrier = site;
  lastBarrierTime = now;
  if (!synchrony.isFine)
    return;
  const auto everyone = std::views::iota(0U, context.items);
  pool(everyone, fences, site);
  releaseAll(everyone, fences, site);
}

void Order::meet(Items items, uint32_t fences, const Site *site) {
  if (items.size() == context.items)
    return barrier(fences, site);
  const uint32_t size = context.subGroupSize;
  const uint32_t subGroup = items.front() / size;
  const bool isWhole = items.back() / size == subGroup &&
                       items.size() == std::min(size, context.items - subGroup * size);
  if (tags)
    return isWhole ? tags->subGroupBarrier(subGroup, fences) : void();
  if (isWhole) {
    tick();
    subGroupEpochs.resize(context.items / size + 1);
    for (size_t memory = 0; memory < epoch.size(); ++memory)
      if (names(fences, memory))
        subGroupEpochs[subGroup][memory] = now;
  } else {
    for (const uint32_t item : items)
      release(item, knownBy(items.front()), fences);
  }
  pool(items, fences, site);
  releaseAll(items, fences, site);
}

uint64_t Order::unitOf(Stamp access, Scope scope) const {
  const uint64_t group = layout.groupOf(access);
  switch (scope) {
  case Scope::Item:
    return agentOf(group, layout.itemOf(access));
  case Scope::SubGroup:
    return agentOf(group, layout.itemOf(access) / context.subGroupSize);
  case Scope::Group:
    return group;
  case Scope::Cluster:
    return geometry.clusterOf(group);
  default:
    return 0;
  }
}

void Order::handOver(Flag &flag, const Site &site, uint32_t fences, bool replaces) {
  const Stamp owner = now | Stamp{context.item} << layout.itemShift;
  const bool isHead = flag.head != 0 && layout.sameOwner(flag.head, owner);
  if (replaces) {
    if (!isHead)
      flag.ofHead.clear();
    flag.shares = flag.ofHead;
    flag.head = owner;
  }
  const Knowledge own = site.releases ? snapshot(context.item, fences) : Knowledge{};
  const auto earlier = fenced.find(context.item);
  for (const Scope level : synchrony.scopes) {
    Knowledge given = own;
    if (earlier != fenced.end())
      merge(given, earlier->second.released[static_cast<size_t>(level)]);
    if (level > site.scope || isEmpty(given))
      continue;
    const std::pair key(level, unitOf(owner, level));
    merge(flag.shares[key], given);
    if (replaces || isHead)
      merge(flag.ofHead[key], given);
    if (level > Scope::Group)
      releases.lastOfGroup[layout.groupOf(start)] = now;
  }
}

std::unordered_map<const void *, Flag> &Order::flagsOf(const abi::Object &object) {
  return object.races->isGroupsOwn ? localFlags : releases.flags;
}

void Order::readFlag(const Site &site, const abi::Object &object, uint64_t offset) {
  auto &flags = flagsOf(object);
  const auto flag = flags.find(object.data + offset);
  if (flag == flags.end())
    return;
  const uint32_t item = context.item;
  const Flag::Shares &shares = flag->second.shares;
  for (const Scope level : synchrony.scopes) {
    const auto share = shares.find({level, unitOf(now | Stamp{item} << layout.itemShift, level)});
    if (level > site.scope || share == shares.end())
      continue;
    merge(fenced[item].seen[static_cast<size_t>(level)], share->second);
    if (site.acquires)
      acquire(item, share->second, site.fences.value_or(object.fence));
  }
}

void Order::writeFlag(const Site &site, const abi::Object &object, uint64_t offset, bool replaces) {
  auto &flags = flagsOf(object);
  const void *key = object.data + offset;
  releases.overflowed |= flags.size() >= limits::releasedFlags;
  if (!releases.overflowed &&
      (site.releases || fenced.contains(context.item) || flags.contains(key)))
    handOver(flags[key], site, site.fences.value_or(object.fence), replaces);
}

bool Order::precedesInSubGroup(Stamp earlier, Stamp access, size_t memory) const {
  if (subGroupEpochs.empty() || layout.isCopy(earlier) || layout.isCopy(access))
    return false;
  const uint32_t subGroup = layout.itemOf(access) / context.subGroupSize;
  return earlier >= start && earlier < subGroupEpochs[subGroup][memory] &&
         layout.itemOf(earlier) / context.subGroupSize == subGroup;
}

bool Order::neverPrecedes(Stamp earlier) const {
  if (layout.sameGroup(earlier, start) || geometry.clusterSize > 1)
    return false;
  if (!synchrony.releasesBeyondGroup)
    return true;
  const auto last = releases.lastOfGroup.find(layout.groupOf(earlier));
  return layout.groupOf(earlier) < releases.firstUnfinishedGroup &&
         (last == releases.lastOfGroup.end() || earlier >= last->second);
}

bool Order::precedesByClock(Stamp earlier, Stamp access, size_t memory) const {
  if (releases.overflowed)
    return true;
  // All work-items make a copy together, after a barrier if it is to follow anything.
  const VectorClock &clock = clockOf(layout.isCopy(access) ? 0 : layout.itemOf(access), memory);
  if (!clock)
    return false;
  const uint64_t group = layout.groupOf(earlier);
  const uint32_t item = layout.itemOf(earlier);
  return earlier < clock.timeOf(agentOf(group, groupSlot)) ||
         (!layout.isCopy(earlier) &&
          (earlier < clock.timeOf(agentOf(group, item)) ||
           earlier <
               clock.timeOf(agentOf(group, firstSubGroupSlot + item / context.subGroupSize))));
}

} // namespace kloupe::engine
