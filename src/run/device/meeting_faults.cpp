// The findings about work-items that wait in vain.
#include "device/meetings.h"

namespace kloupe::engine {

void Meetings::reportDivergence(uint32_t begin, uint32_t end) {
  // After the first, the work-items are out of step and every barrier would be blamed.
  if (std::exchange(diverged, true))
    return;
  // Of several barriers, the one that some work-items skipped is the earliest in the source.
  const std::vector<abi::ItemState> &states = group.states;
  uint32_t first = begin;
  for (uint32_t item = begin; item < end; ++item)
    if (group.isWaiting(item) &&
        (!group.isWaiting(first) || group.siteOf(item) < group.siteOf(first)))
      first = item;
  uint32_t other = begin;
  while (other + 1 < end &&
         (states[other] == states[first] || (info.exitedItemsArrive && group.isFinished(other))))
    ++other;
  context.item = first;
  context.lane = 0;
  group.report(FindingKind::BarrierDivergence, group.siteOf(first), [&](Finding &finding) {
    const uint64_t together =
        std::count(states.begin() + begin, states.begin() + end, states[first]);
    group.reporter.explainer.divergence(finding, states[first], together, end - begin,
                                        group.workItem(other), states[other]);
  });
}

/// `missing` is the work-item itself if all that it names are there, but with other masks.
void Meetings::reportMissingLane(uint32_t item, uint32_t missing) {
  context.item = item;
  const uint32_t site = group.siteOf(item);
  group.report(FindingKind::BarrierDivergence, site, [&](Finding &finding) {
    const std::string mask = fmt::format("the mask of this `{}`, {:#x},", waitOf(item).builtin,
                                         group.operands(site, item).bits(0));
    if (missing == item) {
      finding.message = mask + " names lanes that call it with another mask";
      return;
    }
    const WorkItem other = group.workItem(missing);
    finding.message =
        fmt::format("{} names lane {}, which never comes", mask, missing % context.subGroupSize);
    finding.related = {other.name() + " waits here",
                       group.reporter.explainer.stackOf(waitOf(missing).place), other};
  });
}

void Meetings::reportDeadlock(std::string hint) {
  const auto firstThat = [&](auto holds) -> std::optional<uint32_t> {
    for (uint32_t item = 0; item < context.items; ++item)
      if (group.isWaiting(item) && holds(item))
        return item;
    return std::nullopt;
  };
  const auto polls = [&](uint32_t item) {
    return waitOf(item).inSpinLoop && context.polled[item] != 0;
  };
  std::optional<uint32_t> found = firstThat(polls);
  found =
      found ? found
            : firstThat([&](uint32_t item) { return spins(item) || waitsFor(item, Party::Ready); });
  const uint32_t blamed = found.value_or(firstThat([](uint32_t) { return true; }).value_or(0));
  const uint32_t site = group.siteOf(blamed);
  const auto other = firstThat([&](uint32_t item) { return group.siteOf(item) != site; });
  const uint64_t alike = std::ranges::count_if(
      group.states, [&](abi::ItemState state) { return static_cast<uint32_t>(state) == site; });

  context.item = blamed;
  context.lane = 0;
  const Explainer &explainer = group.reporter.explainer;
  const auto awaitedBy = [&](uint32_t item) {
    if (polls(item)) {
      const Location polled = group.locate(context.polled[item]);
      return fmt::format("waits for {} to change",
                         explainer.spellElement(polled.object, polled.offset));
    }
    return spins(item) ? "goes round a loop that waits"
                       : fmt::format("waits at `{}`", waitOf(item).builtin);
  };
  // It may have been stopped at a barrier inside its loop.
  const bool isInLoop = waitOf(blamed).inSpinLoop && !spins(blamed) && latestSpinSite != 0;
  group.report(FindingKind::Deadlock, isInLoop ? latestSpinSite : site, [&](Finding &finding) {
    finding.message =
        fmt::format("{} {}, and all that could end the wait has finished or is waiting too",
                    finding.workItem.name(), awaitedBy(blamed));
    finding.memoryAddress = polls(blamed) ? context.polled[blamed] : 0;
    if (alike > 1)
      finding.hints.push_back(
          fmt::format("{} more of its group wait at the same place", alike - 1));
    if (!hint.empty())
      finding.hints.push_back(std::move(hint));
    if (other)
      finding.related = {fmt::format("{} {}", group.workItem(*other).name(), awaitedBy(*other)),
                         explainer.stackOf(waitOf(*other).place), group.workItem(*other)};
  });
}

} // namespace kloupe::engine
