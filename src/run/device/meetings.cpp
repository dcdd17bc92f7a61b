#include "device/meetings.h"

#include "device/denormals.h"
#include "device/services/services.h"

#include <numeric>

namespace kloupe::engine {
namespace {

/// With work-items that spin and count, a group has this many rounds before the next has its turn.
constexpr unsigned busyRounds = 8;
/// After one idle iteration, a work-item may still hear news from another that it meets in the
/// loop.
constexpr uint32_t idleIterations = 3;

uint32_t iterationOf(abi::ItemState state) { return state >> 32; }

} // namespace

Meetings::Meetings(Group &resident)
    : group(resident), context(resident.context), info(resident.info),
      maySpin(std::ranges::any_of(info.sites, &Site::inSpinLoop)),
      mayWaitSingly(std::ranges::any_of(info.sites, [](const Site &site) {
        return site.operation == Operation::Yield || site.party == Party::Ready;
      })) {}

void Meetings::start(uint64_t number) {
  group.start(number);
  isFresh = true;
  diverged = false;
  spinSite = latestSpinSite = 0;
}

bool Meetings::agree(uint32_t begin, uint32_t end) const {
  const abi::ItemState *states = group.states.data();
  return std::equal(states + begin + 1, states + end, states + begin);
}

bool Meetings::meet(uint32_t first, uint32_t second) const {
  return group.states[first] == group.states[second] ||
         (group.isWaiting(second) && waitOf(first).key != 0 &&
          waitOf(first).key == waitOf(second).key && waitOf(first).party == waitOf(second).party);
}

/// Lets them run until they next wait, and notes whether that got anyone anywhere.
void Meetings::resume(Items items) {
  for (size_t first = 0, end = 0; first < items.size() && !group.isStopped(); first = end) {
    for (end = first + 1; end < items.size() && items[end] == items[end - 1] + 1;)
      ++end;
    step(items[first], items[end - 1] + 1);
  }
  round.moved = true;
  if (!maySpin) {
    ++context.changes;
    round.isIdle = false;
    return;
  }
  for (const uint32_t item : items) {
    if (!group.isWaiting(item) || !waitOf(item).inSpinLoop) {
      ++context.changes;
      round.isIdle = false;
      continue;
    }
    idleness.resize(context.items);
    Idleness &idle = idleness[item];
    if (idle.changes != context.changes)
      idle = {context.changes};
    if (spins(item) && iterationOf(group.states[item]) == 0) {
      round.hasBusySpinner = true;
      idle.times = 0;
    } else if (spins(item)) {
      ++idle.times;
      latestSpinSite = group.siteOf(item);
      spinSite = spinSite != 0 ? spinSite : latestSpinSite;
    }
    round.isIdle &= idle.times >= idleIterations;
  }
}

void Meetings::proceed(Items items) {
  context.item = items.front();
  context.lane = 0;
  completeMeeting(group, group.siteOf(items.front()), items);
  resume(items);
}

/// The common case, which takes no lists: all wait at one plain barrier.
bool Meetings::passBarrier() {
  if (!group.isWaiting(0) || !agree(0, context.items))
    return false;
  const Site &site = waitOf(0);
  if (site.operation != Operation::Barrier || site.party != Party::Group || !site.fences ||
      site.inSpinLoop)
    return false;
  group.races.order.barrier(*site.fences, &site);
  ++context.changes;
  step(0, context.items);
  return true;
}

/// Those that the mask names and that still run, and the work-item itself.
std::vector<uint32_t> Meetings::lanesNamedBy(uint32_t item) const {
  const uint32_t begin = item / context.subGroupSize * context.subGroupSize;
  const uint32_t end = std::min({context.items, begin + context.subGroupSize, begin + 64});
  const uint64_t mask = group.operands(group.siteOf(item), item).bits(0);
  std::vector<uint32_t> lanes;
  lanes.reserve(end - begin);
  for (uint32_t lane = begin; lane < end; ++lane)
    if (lane == item || ((mask >> (lane - begin) & 1) != 0 && !group.isFinished(lane)))
      lanes.push_back(lane);
  return lanes;
}

bool Meetings::meetByMask(uint32_t begin, uint32_t end) {
  const auto maskOf = [&](uint32_t item) {
    return group.operands(group.siteOf(item), item).bits(0);
  };
  for (uint32_t item = begin; item < end; ++item) {
    if (!waitsFor(item, Party::Lanes))
      continue;
    const std::vector<uint32_t> lanes = lanesNamedBy(item);
    if (std::ranges::all_of(lanes, [&, mask = maskOf(item)](uint32_t lane) {
          return meet(item, lane) && maskOf(lane) == mask;
        })) {
      proceed(lanes);
      return true;
    }
  }
  return false;
}

/// Those that are furthest behind go first, so that the others are still there when they catch up.
bool Meetings::meetConverged(uint32_t begin, uint32_t end) {
  const auto isBehind = [&](uint32_t one, uint32_t other) {
    const auto ahead =
        static_cast<int32_t>(iterationOf(group.states[one]) - iterationOf(group.states[other]));
    if (waitOf(one).loop == waitOf(other).loop && ahead != 0)
      return ahead < 0;
    return group.siteOf(one) < group.siteOf(other);
  };
  std::optional<uint32_t> last;
  for (uint32_t item = begin; item < end; ++item)
    if (waitsFor(item, Party::Converged) && (!last || isBehind(item, *last)))
      last = item;
  if (!last)
    return false;
  party.clear();
  for (uint32_t item = begin; item < end; ++item)
    if (group.states[item] == group.states[*last])
      party.push_back(item);
  proceed(party);
  return true;
}

void Meetings::meetInSubGroup(uint32_t begin, uint32_t end) {
  if (waitsFor(begin, Party::SubGroup) && agree(begin, end)) {
    party.resize(end - begin);
    std::iota(party.begin(), party.end(), begin);
    proceed(party);
  } else if (!meetByMask(begin, end)) {
    meetConverged(begin, end);
  }
}

void Meetings::meetInGroup() {
  party.clear();
  for (uint32_t item = 0; item < context.items; ++item) {
    if (info.exitedItemsArrive && group.isFinished(item))
      continue;
    if (!waitsFor(item, Party::Group) || (!party.empty() && !meet(party.front(), item)))
      return;
    party.push_back(item);
  }
  if (!party.empty())
    proceed(party);
}

/// Those that spin, and those whose service is ready for them.
void Meetings::runSingly() {
  for (uint32_t item = 0; item < context.items && !group.isStopped(); ++item) {
    if (spins(item))
      resume({&item, 1});
    else if (waitsFor(item, Party::Ready) &&
             waitOf(item).service->isReady(group, group.siteOf(item), item))
      proceed({&item, 1});
  }
}

/// Nothing can move. If that is because work-items went different ways, reports it and lets them go
/// on apart.
bool Meetings::breakUp() {
  const auto anyWaits = [&](uint32_t begin, uint32_t end, Party kind) {
    for (uint32_t item = begin; item < end; ++item)
      if (waitsFor(item, kind))
        return true;
    return false;
  };
  if (anyWaits(0, context.items, Party::Ready))
    return false;
  // The quick form's race check counts on one barrier for all, and the finding may be turned off.
  if (group.binding.kernel.variant.rowLanes != 0) {
    group.reporter.runAlone();
    return true;
  }
  for (uint32_t item = 0; item < context.items; ++item) {
    if (!waitsFor(item, Party::Lanes))
      continue;
    std::vector<uint32_t> lanes = lanesNamedBy(item);
    const auto isMissing = [&](uint32_t lane) { return !meet(item, lane); };
    const auto missing = std::ranges::find_if(lanes, isMissing);
    reportMissingLane(item, missing == lanes.end() ? item : *missing);
    std::erase_if(lanes, isMissing);
    proceed(lanes);
    return true;
  }
  for (uint32_t begin = 0; begin < context.items && !group.isStopped();
       begin += context.subGroupSize)
    if (const uint32_t end = std::min(context.items, begin + context.subGroupSize);
        anyWaits(begin, end, Party::SubGroup))
      breakUp(begin, end);
  if (!round.moved)
    breakUp(0, context.items);
  return true;
}

/// Each goes on with those that wait at its own site.
void Meetings::breakUp(uint32_t begin, uint32_t end) {
  reportDivergence(begin, end);
  std::map<uint32_t, std::vector<uint32_t>> bySite;
  party.clear();
  for (uint32_t item = begin; item < end; ++item) {
    if (group.isWaiting(item)) {
      bySite[group.siteOf(item)].push_back(item);
      party.push_back(item);
    }
  }
  for (const auto &[site, items] : bySite) {
    context.item = items.front();
    completeMeeting(group, site, items, true);
  }
  resume(party);
}

Standing Meetings::run() {
  const DenormalFlush flush(info.flushesDenormals);
  if (std::exchange(isFresh, false) && !group.isStopped()) {
    step(0, context.items);
    ++context.changes;
    // Code keeps no states if the optimizer has found that none of its barriers can be reached.
    if (info.suspends && !group.isStopped() && group.states[0] == abi::itemFresh)
      return Standing::Finished;
  }
  // Another group may have acted since, so nobody is idle before having looked again.
  idleness.clear();
  for (unsigned busy = 0; info.suspends && !group.isStopped();) {
    if (passBarrier())
      continue;
    if (group.isFinished(0) && agree(0, context.items))
      break;
    round = {};
    const uint64_t changes = context.changes;
    for (uint32_t begin = 0; begin < context.items && !group.isStopped();
         begin += context.subGroupSize)
      meetInSubGroup(begin, std::min(context.items, begin + context.subGroupSize));
    if (!round.moved)
      meetInGroup();
    if (mayWaitSingly)
      runSingly();
    if (group.isStopped())
      break;
    if (round.moved ? round.isIdle && context.changes == changes : !breakUp())
      return Standing::Stalled;
    if (round.hasBusySpinner && ++busy == busyRounds)
      return Standing::Busy;
  }
  return group.isStopped() ? Standing::Stopped : Standing::Finished;
}

void Meetings::notePositions() {
  for (uint32_t item = 0; info.suspends && item < context.items; ++item)
    if (group.isWaiting(item) && item != group.stoppedItem)
      group.reporter.notePosition(group.siteOf(item), item, !spins(item));
}

} // namespace kloupe::engine
