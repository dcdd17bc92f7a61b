#include "check/checker.h"

#include "findings/findings.h"
#include "front/opencl/request.h"
#include "support/text.h"

#include <algorithm>

namespace kloupe::check {
namespace {

/// Each holds a module and machine code. One that is dropped is compiled again when it is next
/// used.
constexpr size_t mostPrograms = 128;

/// The first error of a build log.
std::string explain(const engine::BuildFailure &failure) {
  const std::vector<std::string_view> lines = splitLines(failure.what());
  const auto error = std::ranges::find_if(
      lines, [](std::string_view line) { return line.find("error:") != std::string_view::npos; });
  return fmt::format("the engine cannot compile it: {}",
                     error == lines.end() ? failure.what() : *error);
}

} // namespace

Checker::Checker(engine::RunOptions settings, serve::Filter &selection, CheckListener &receiver)
    : options(std::move(settings)), filter(selection), listener(receiver) {
  options.cancel = &cancel;
}

Checker::Loaded &Checker::load(const serve::ProgramPointer &source) {
  if (const auto known = std::ranges::find(loaded, source, &Loaded::source);
      known != loaded.end()) {
    loaded.splice(loaded.begin(), loaded, known);
    return loaded.front();
  }
  if (loaded.size() == mostPrograms)
    loaded.pop_back();
  Loaded &entry = loaded.emplace_front(Loaded{source});
  try {
    if (source->units.empty())
      fail("its program was made from a binary, and the source is not known");
    entry.program = std::make_unique<engine::Program>(source);
  } catch (const engine::BuildFailure &failure) {
    entry.refusal = explain(failure);
  } catch (const Error &error) {
    entry.refusal = error.what();
  }
  return entry;
}

void Checker::programReleased(const serve::ProgramPointer &program) {
  std::erase_if(loaded, [&](const Loaded &entry) { return entry.source == program; });
}

serve::Choice Checker::choose(const serve::Request &request) {
  const serve::Choice choice = filter.choose(request, serve::Action::Run);
  if (choice.action == serve::Action::Pass)
    return choice;
  const Loaded &entry = load(request.program);
  const auto refused = entry.refusals.find(request.kernel);
  if (entry.program && refused == entry.refusals.end())
    return choice;
  launchSkipped(request, entry.program ? refused->second : entry.refusal);
  return {serve::Action::Pass, 0};
}

serve::RunOutcome Checker::run(launch::Launch &launch, const protocol::HostStack &stack) {
  Loaded &entry = load(launch.program);
  const auto handBack = [&](const std::string &reason) {
    launchSkipped({launch.program, launch.kernel, launch.number}, reason);
    return serve::RunOutcome{};
  };
  if (!entry.program)
    return handBack(entry.refusal);
  engine::Result result;
  try {
    cancel = false;
    result = entry.program->run(launch, options);
  } catch (const engine::BuildFailure &failure) {
    return handBack(entry.refusals[launch.kernel] = explain(failure));
  } catch (const engine::Unsupported &unsupported) {
    return handBack(entry.refusals[launch.kernel] = unsupported.what());
  } catch (const Error &error) {
    return handBack(error.what());
  }
  ++counts.checked;
  collect(result, launch, stack);
  if (result.outcome != engine::Outcome::Finished)
    listener.stopped(launch, result);
  return {true, std::move(result.printed)};
}

void Checker::collect(engine::Result &result, const launch::Launch &launch,
                      const protocol::HostStack &stack) {
  for (const std::string &warning : result.warnings)
    if (warnings.insert(warning).second)
      listener.warned(warning);
  for (findings::Finding &finding : result.findings) {
    finding.launch = launch.number;
    if (listener.suppresses(finding)) {
      ++counts.suppressed;
    } else if (findings::merge(counts.findings, std::move(finding))) {
      counts.findings.back().hostStack = stacks.describe(stack);
      listener.found(counts.findings.back());
    }
  }
}

void Checker::launchSkipped(const serve::Request &request, const std::string &reason) {
  ++counts.skipped;
  auto skip = std::ranges::find_if(counts.skips, [&](const Skip &known) {
    return known.kernel == request.kernel && known.reason == reason;
  });
  if (skip == counts.skips.end())
    skip = counts.skips.insert(skip, {request.kernel, reason, request.number});
  ++skip->count;
}

void Checker::callFailed(const serve::FailedCall &call) {
  const auto [entry, isNew] =
      failureIndex.try_emplace({call.function, call.code, call.stack}, counts.failures.size());
  if (isNew)
    counts.failures.push_back({call.function, call.code, stacks.describe(call.stack)});
  ++counts.failures[entry->second].count;
  if (isNew)
    listener.failed(counts.failures.back());
}

void Checker::buildFailedSilently(const launch::Program &program) {
  if (program.units.empty())
    return;
  std::string log;
  try {
    if (program.units.size() == 1)
      log = compile::logText(
          compile::checkSyntax(engine::requestFor(program, program.units.front())).diagnostics);
    else
      const engine::Program linked(std::make_shared<const launch::Program>(program));
  } catch (const Error &error) {
    log = error.what();
  }
  listener.explainedBuild(log);
}

} // namespace kloupe::check
