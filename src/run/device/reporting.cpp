// How a worker counts and keeps findings.
#include "device/worker.h"
#include "engine/debug_target.h"
#include "kernel/limits.h"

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
    const Frame &place = info.places[site.place].frame;
    return std::tuple(site.operation != Operation::AsyncCopy, access.writes,
                      site.operation != Operation::AtomicWrite, place.line, place.column);
  };
  const bool blameFirst = blame(first) > blame(second);
  const RaceAccess &here = blameFirst ? first : second;
  const RaceAccess &there = blameFirst ? second : first;
  report(FindingKind::DataRace, here.site, [&](Finding &finding) {
    explainer.race(finding, idOf(object), offset, size, here, there);
  });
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

namespace {

void warnOfLimits(std::span<const std::unique_ptr<Worker>> workers,
                  std::vector<std::string> &warnings) {
  const auto any = [&](auto passed) {
    return std::ranges::any_of(workers, [&](const auto &worker) { return passed(*worker); });
  };
  if (any([](const Worker &worker) { return worker.printedTooMuch; }))
    warnings.push_back(fmt::format("the kernel printed more than {} MiB; the rest is dropped",
                                   limits::printedBytes >> 20));
  const Binding &binding = workers.front()->binding;
  if (!binding.kernel.variant.races)
    return;
  if (any([](const Worker &worker) { return worker.races.ranOutOfTime; }))
    warnings.emplace_back("a work-group passed more barriers than the race check can count; "
                          "later races inside it were not looked for");
  if (any([](const Worker &worker) { return worker.copiedTooMuch; }))
    warnings.push_back(fmt::format("a work-group had more than {} asynchronous copies under way; "
                                   "the race check took those as finished",
                                   limits::pendingCopies));
  if (binding.releases.overflowed)
    warnings.push_back(fmt::format("more than {} work-items made a release; from then on, races of "
                                   "work-items that had acquired were not looked for",
                                   limits::releasingItems));
}

} // namespace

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
  std::map<std::tuple<FindingKind, unsigned, unsigned, std::string>, size_t> numbers;
  for (Worker::Record *record : records) {
    Finding &finding = record->finding;
    const Frame &at = finding.stack.front();
    const auto [number, isNew] =
        numbers.try_emplace({finding.kind, at.line, at.column, at.file}, result.findings.size());
    if (isNew)
      result.findings.push_back(std::move(finding));
    else
      result.findings[number->second].count += finding.count;
  }
  warnOfLimits(workers, result.warnings);
}

} // namespace kloupe::engine
