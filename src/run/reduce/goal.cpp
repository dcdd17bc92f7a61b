#include "reduce/goal.h"

#include "kernel/geometry.h"
#include "support/text.h"

#include <algorithm>

namespace kloupe::reduce {
namespace {

bool agreesWhereWritten(const launch::Memory &memory, const launch::Memory &expected) {
  return std::ranges::all_of(memory.written.ranges(), [&](const launch::Range &range) {
    return std::equal(memory.bytes.data() + range.begin, memory.bytes.data() + range.end,
                      expected.bytes.data() + range.begin);
  });
}

bool isAlike(const findings::Finding &found, const findings::Finding &goal,
             const Goal::SamePlace &samePlace) {
  const auto same = [&](const findings::CallStack &stack, const findings::CallStack &expected) {
    return samePlace(stack.front(), expected.front());
  };
  if (found.kind != goal.kind)
    return false;
  if (found.kind != findings::FindingKind::DataRace || !found.related || !goal.related)
    return same(found.stack, goal.stack);
  const findings::CallStack &other = found.related->stack;
  return (same(found.stack, goal.stack) && same(other, goal.related->stack)) ||
         (same(other, goal.stack) && same(found.stack, goal.related->stack));
}

} // namespace

Goal::Goal(launch::Launch &launch, const Options &asked) : options(asked) {
  engine::checkSize(launch);
  launch::Launch after = launch;
  engine::Result result = engine::Program(launch.program).run(after, runOptions());
  if (options.suppresses)
    std::erase_if(result.findings, options.suppresses);
  if (result.outcome != engine::Outcome::Finished &&
      (options.keepResults || result.findings.empty()))
    fail("the launch timed out{}",
         options.keepResults ? ", so it has no results to keep" : " before it had a finding");
  if (options.keepResults)
    results = std::move(after.memory);
  else if (result.findings.empty())
    fail("the launch has no finding; --keep-results makes a reproducer of its results instead");
  else if (options.finding - 1 >= result.findings.size())
    fail("--finding {}: the launch has {}", options.finding,
         counted(result.findings.size(), "finding"));
  else
    finding = result.findings[options.finding - 1];
  if (finding && result.findings.size() > 1)
    options.diagnostics.note("keeping finding {} of {}; --finding chooses another", options.finding,
                             result.findings.size());

  // A launch with fewer groups could wait for ever for one that is gone.
  patience = 5 + 20 * result.kernelSeconds;
  launch.local = result.localSize;
  launch.number = 0;
  launch.hostStack.clear();
  for (launch::Memory &memory : launch.memory)
    memory.output.reset();
}

engine::RunOptions Goal::runOptions() const {
  engine::RunOptions run = options.run;
  run.print = [](std::string_view) {};
  return run;
}

std::optional<Success> Goal::attempt(launch::Launch candidate, const Groups &groups,
                                     const SamePlace &samePlace) const {
  engine::RunOptions run = runOptions();
  run.groups = groups;
  run.trackReads = true;
  run.timeoutSeconds = run.timeoutSeconds > 0 ? run.timeoutSeconds : patience;
  const engine::Result result = engine::Program(candidate.program).run(candidate, run);
  if (!finding)
    return result.outcome == engine::Outcome::Finished &&
                   std::ranges::equal(candidate.memory, results, agreesWhereWritten)
               ? std::optional(Success{std::nullopt, result.read})
               : std::nullopt;
  for (const findings::Finding &found : result.findings)
    if (isAlike(found, *finding, samePlace))
      return Success{found, result.read};
  return std::nullopt;
}

Groups Goal::suspects(const launch::Launch &launch) const {
  const engine::Geometry geometry(launch);
  Groups groups{geometry.groupNumber(finding->workItem.group)};
  if (finding->related && finding->related->workItem)
    groups.push_back(geometry.groupNumber(finding->related->workItem->group));
  return groups;
}

void keepReadBytes(launch::Launch &launch, const std::vector<launch::RangeSet> &read) {
  for (size_t index = 0; index < read.size(); ++index) {
    launch::Memory &memory = launch.memory[index];
    launch::RangeSet kept;
    for (const launch::Range &range : read[index].ranges())
      kept.add(memory.written.slice(range), range.begin);
    std::vector<uint8_t> bytes(memory.bytes.size());
    for (const launch::Range &range : kept.ranges())
      std::copy(memory.bytes.data() + range.begin, memory.bytes.data() + range.end,
                bytes.data() + range.begin);
    memory.bytes = std::move(bytes);
    memory.written = std::move(kept);
  }
}

Size sizeOf(const launch::Launch &launch, std::span<const std::string_view> texts) {
  Size size{texts.size(), 0, engine::Geometry(launch).groups, 0};
  for (const std::string_view text : texts)
    size.sourceLines += splitLines(text).size();
  for (const launch::Memory &memory : launch.memory)
    size.inputBytes += countBytes(memory.written);
  return size;
}

} // namespace kloupe::reduce
