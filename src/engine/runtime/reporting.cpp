// How a worker counts and keeps findings.
#include "engine/debug_target.h"
#include "engine/runtime/worker.h"

namespace kloupe::engine {

bool Worker::wants(FindingKind kind) const {
  return kind == FindingKind::DataRace || kind == FindingKind::Uninitialized ||
         options.checks.memory;
}

void Worker::record(FindingKind kind, uint32_t site, bool isNew,
                    const std::function<void(Finding &)> &explain) {
  Finding finding{.kind = kind,
                  .kernel = info.name,
                  .stack = explainer.stackOf(info.sites[site].place),
                  .workItem = binding.geometry.workItem(group, context.item)};
  explain(finding);
  if (events && events->found && !isStopped())
    events->found(finding);
  if (isNew)
    records.push_back({std::move(finding), group});
  if (findingsNeedOrder)
    runAlone();
}

void Worker::reportBadAccess(uint32_t site, const BadAccess &access) {
  report(explainer.kindOf(access), site,
         [&](Finding &finding) { explainer.badAccess(finding, info.sites[site], access); });
}

void Worker::reportUnset(uint32_t site, uint32_t origin) {
  report(FindingKind::Uninitialized, site,
         [&](Finding &finding) { explainer.unsetUse(finding, info.sites[site], origin); });
}

void Worker::reportRace(const abi::Object &object, uint64_t offset, uint64_t size,
                        const RaceAccess &first, const RaceAccess &second) {
  // Whichever came first, the finding is at the access that is most likely the mistake.
  const auto blame = [&](const RaceAccess &access) {
    const Site &site = info.sites[access.site];
    const Place &place = info.places[site.place];
    return std::tuple(site.operation != Operation::AsyncCopy, access.writes,
                      site.operation != Operation::AtomicWrite, place.line, place.column);
  };
  const bool blameFirst = blame(first) > blame(second);
  const RaceAccess &here = blameFirst ? first : second;
  const RaceAccess &there = blameFirst ? second : first;
  report(
      FindingKind::DataRace, here.site,
      [&](Finding &finding) { explainer.race(finding, idOf(object), offset, size, here, there); },
      there.site);
}

void Worker::reportDivergence(uint32_t begin, uint32_t end) {
  // After the first, the work-items are out of step and every barrier would be blamed.
  if (std::exchange(diverged, true))
    return;
  // Of several barriers, the one that some work-items skipped is the earliest in the source.
  uint32_t first = begin;
  for (uint32_t item = begin; item < end; ++item)
    if (isWaiting(item) && (!isWaiting(first) || siteOf(item) < siteOf(first)))
      first = item;
  uint32_t other = begin;
  while (states[other] == states[first])
    ++other;
  context.item = first;
  report(FindingKind::BarrierDivergence, siteOf(first), [&](Finding &finding) {
    const uint64_t together =
        std::count(states.begin() + begin, states.begin() + end, states[first]);
    explainer.divergence(finding, states[first], together, end - begin,
                         binding.geometry.workItem(group, other), states[other]);
  });
}

void Worker::requireSameOperands(uint32_t site, const Items &items, size_t first, size_t count) {
  const Operands leader = operands(site, items.front());
  for (const uint32_t item : items) {
    for (size_t index = first; index < first + count; ++index) {
      if (operands(site, item).bits(index) == leader.bits(index))
        continue;
      report(FindingKind::BarrierDivergence, site, [&](Finding &finding) {
        finding.message = fmt::format(
            "work-items {} and {} call `{}` with different arguments", finding.workItem.describe(),
            binding.geometry.workItem(group, item).describe(), info.sites[site].builtin);
      });
      return;
    }
  }
}

void gather(std::span<const std::unique_ptr<Worker>> workers, Result &result) {
  std::vector<Worker::Record *> records;
  for (const std::unique_ptr<Worker> &worker : workers) {
    for (Worker::Record &record : worker->records)
      records.push_back(&record);
    result.positions.insert(result.positions.end(), worker->positions.begin(),
                            worker->positions.end());
    result.printed += worker->printed;
  }
  // The records of one group are in one worker's list, in the order in which they happened.
  std::ranges::sort(records, {},
                    [](Worker::Record *record) { return std::pair(record->group, record); });
  for (Worker::Record *record : records) {
    const auto same = std::ranges::find_if(
        result.findings, [&](const Finding &finding) { return finding.sameSite(record->finding); });
    if (same == result.findings.end())
      result.findings.push_back(std::move(record->finding));
    else
      same->count += record->finding.count;
  }
  if (std::ranges::any_of(workers, [](const auto &worker) { return worker->races.ranOutOfTime; }) &&
      workers.front()->binding.kernel.variant.races)
    result.warnings.emplace_back("a work-group passed more barriers than the race check can count; "
                                 "later races inside it were not looked for");
}

} // namespace kloupe::engine
