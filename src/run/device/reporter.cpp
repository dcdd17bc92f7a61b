#include "device/reporter.h"

#include "device/races/in_flight.h"
#include "kernel/limits.h"

namespace kloupe::engine {

/// A thread that prints more than this has no time to gain, and memory to lose.
constexpr uint64_t mostHeldBytes = uint64_t{1} << 20;

bool Reporter::wants(FindingKind kind) const {
  return kind == FindingKind::DataRace || kind == FindingKind::Uninitialized ||
         kind == FindingKind::Deadlock || kind == FindingKind::Assertion ||
         kind == FindingKind::Nan || binding.options.checks.memory;
}

void Reporter::record(FindingKind kind, uint32_t site, bool isNew,
                      const std::function<void(Finding &)> &explain) {
  const KernelInfo &info = binding.kernel.info;
  Finding finding{.kind = kind,
                  .kernel = info.name,
                  .stack = explainer.stackOf(info.sites[site].place),
                  .workItem = group->workItem(group->context.item, group->context.lane)};
  explain(finding);
  if (events && events->found && !group->isStopped())
    events->found(finding);
  if (isNew)
    records.push_back({std::move(finding), binding.geometry.clusterOf(group->index)});
  if (findingsNeedOrder)
    runAlone();
}

void Reporter::badAccess(uint32_t site, const BadAccess &access) {
  report(explainer.kindOf(access), site, [&](Finding &finding) {
    explainer.badAccess(finding, binding.kernel.info.sites[site], access);
  });
}

void Reporter::unsetUse(uint32_t site, uint32_t origin) {
  const KernelInfo &info = binding.kernel.info;
  if (const uint32_t source = origin & ~computedOrigin;
      source < info.variables.size() && info.variables[source].kind == Variable::Kind::Quotient)
    return report(FindingKind::DivisionByZero, info.variables[source].site, [&](Finding &finding) {
      finding.message = "the divisor is zero";
      finding.related = {"its result is used here", explainer.stackOf(info.sites[site].place)};
    });
  // Unset bits may be tracked only for the sake of such quotients.
  if (!binding.options.checks.uninitialized)
    return;
  report(FindingKind::Uninitialized, site, [&](Finding &finding) {
    explainer.unsetUse(finding, binding.kernel.info.sites[site], origin);
  });
}

void Reporter::race(const abi::Object &object, const Race &race) {
  // Whichever came first, the finding is at the access that is most likely the mistake.
  const KernelInfo &info = binding.kernel.info;
  const auto blame = [&](const RaceAccess &access) {
    const Site &site = info.sites[access.site];
    const Frame &place = info.places[site.place].frame;
    return std::tuple(site.operation != Operation::AsyncCopy, access.writes,
                      site.operation != Operation::AtomicWrite, place.line, place.column);
  };
  Race blamed = race;
  // One that comes too soon after an asynchronous copy is one mistake, ended or not.
  const bool followsCopy =
      race.first.group == race.second.group &&
      dynamic_cast<const AsyncService *>(info.sites[race.first.site].service.get());
  if (followsCopy || blame(race.first) <= blame(race.second))
    std::swap(blamed.first, blamed.second);
  report(FindingKind::DataRace, blamed.first.site,
         [&](Finding &finding) { explainer.race(finding, object, blamed); });
}

void Reporter::warn(uint32_t site, std::string_view text) {
  if (auto &said = warnings[site]; !said.contains(text))
    said.emplace(text);
}

void Reporter::notePosition(uint32_t site, uint32_t item, bool waiting) {
  CallStack stack = explainer.stackOf(binding.kernel.info.sites[site].place);
  const uint64_t count = waiting ? binding.kernel.info.lanes : 1;
  for (Position &position : positions) {
    const Frame &frame = position.stack.front();
    if (position.waiting == waiting && frame.line == stack.front().line &&
        frame.file == stack.front().file) {
      position.count += count;
      return;
    }
  }
  positions.push_back(
      {std::move(stack), group->workItem(item, waiting ? 0 : group->context.lane), count, waiting});
}

uint64_t Reporter::roomToPrint() const { return limits::printedBytes - printed.size(); }

bool Reporter::print(std::string text) {
  if (group->context.othersRun) {
    held[binding.geometry.clusterOf(group->index)] += text;
    if ((heldBytes += text.size()) > mostHeldBytes)
      runAlone();
    return true;
  }
  const bool fits = text.size() <= roomToPrint();
  if (!fits) {
    text.resize(roomToPrint());
    warn(0, fmt::format("the kernel printed more than {} MiB; the rest is dropped",
                        limits::printedBytes >> 20));
  }
  if (!binding.options.print)
    printed += text;
  else if (!group->isStopped())
    binding.options.print(text);
  return fits;
}

void Reporter::runAlone() {
  mustRunAlone = true;
  group->context.stop = 1;
}

void Reporter::gather(std::span<Reporter *const> reporters, Result &result) {
  std::vector<Record *> records;
  Reporter &first = *reporters.front();
  for (Reporter *reporter : reporters) {
    for (Record &record : reporter->records)
      records.push_back(&record);
    result.positions.insert(result.positions.end(), reporter->positions.begin(),
                            reporter->positions.end());
    result.printed += reporter->printed;
    if (reporter == &first)
      continue;
    first.held.merge(reporter->held);
    for (auto &[site, texts] : reporter->warnings)
      first.warnings[site].merge(texts);
  }
  for (const auto &[cluster, text] : first.held) {
    if (first.binding.options.print)
      first.binding.options.print(text);
    else
      result.printed += text;
  }
  // The records of one cluster are in one thread's list, in the order in which they happened.
  if (reporters.size() > 1)
    std::ranges::sort(records, {},
                      [](Record *record) { return std::pair(record->cluster, record); });
  std::map<std::tuple<FindingKind, bool, unsigned, unsigned, uint64_t, std::string>, size_t>
      numbers;
  for (Record *record : records) {
    Finding &finding = record->finding;
    const Frame &at = finding.cause ? *finding.cause : finding.stack.front();
    const auto [number, isNew] =
        numbers.try_emplace({finding.kind, finding.cause.has_value(), at.line, at.column,
                             at.line == 0 ? at.address.value_or(0) : 0, at.file},
                            result.findings.size());
    if (isNew)
      result.findings.push_back(std::move(finding));
    else
      result.findings[number->second].count += finding.count;
  }

  const KernelInfo &info = first.binding.kernel.info;
  for (const auto &[site, texts] : first.warnings) {
    const Frame &at = info.places[info.sites[site].place].frame;
    for (const std::string &text : texts)
      if (std::string line = site == 0 ? text : fmt::format("{}:{}: {}", at.file, at.line, text);
          std::ranges::count(result.warnings, line) == 0)
        result.warnings.push_back(std::move(line));
  }
}

} // namespace kloupe::engine
