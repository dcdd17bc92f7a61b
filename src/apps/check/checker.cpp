#include "check/checker.h"

#include "check/host_findings.h"
#include "findings/findings.h"
#include "front/opencl/opencl.h"

#include <llvm/ADT/ScopeExit.h>

#include <algorithm>
#include <filesystem>
#include <numeric>

namespace kloupe::check {
namespace {

using findings::FindingKind;
using Keeper = LoadedProgram::Keeper;

/// Below it, a pointer is null with an offset.
constexpr uint64_t firstHeapAddress = uint64_t{1} << 22;

bool hasAny(const engine::Result &result, std::initializer_list<FindingKind> kinds) {
  return std::ranges::any_of(result.findings, [&](const findings::Finding &finding) {
    return std::ranges::count(kinds, finding.kind) != 0;
  });
}

std::vector<uint64_t> granulesOf(const launch::Launch &launch, const engine::Program &program) {
  std::vector<uint64_t> granules(launch.memory.size(),
                                 engine::storeGranule(program.frontEnd(), launch.kernel));
  for (const launch::Argument &argument : launch.arguments)
    if (const std::optional<launch::Window> window = launch::windowOf(argument)) {
      uint64_t &granule = granules[window->memory];
      granule = std::gcd(granule, window->range.begin);
      if (const auto *image = std::get_if<launch::ImageArgument>(&argument))
        granule = std::gcd(granule, image->image.pixelSize());
    }
  return granules;
}

} // namespace

Checker::Checker(CheckOptions settings, serve::Filter &selection, CheckListener &receiver)
    : options(std::move(settings)), filter(selection), listener(receiver) {
  options.run.cancel = &cancel;
}

protocol::Wishes Checker::wishes() const {
  return {.mirrors = !options.compareUlps,
          .runsUnasked = true,
          .rules = options.run.checks.memory,
          .order = options.run.checks.races,
          .objects = options.leaks};
}

bool Checker::isSelected(const serve::Request &request) {
  return filter.choose(request, serve::Action::Run).action == serve::Action::Run;
}

void Checker::programBuilt(const serve::ProgramPointer &program) {
  if (!options.listsKernels)
    return;
  if (const LoadedProgram &entry = programs.load(program); entry.program)
    listKernels(*entry.program);
}

void Checker::listKernels(const engine::Program &program) {
  if (options.listsKernels)
    for (const engine::Signature &kernel : program.kernels())
      counts.built.try_emplace(kernel.name, false);
}

serve::Choice Checker::choose(const serve::Request &request) {
  if (options.listsKernels)
    counts.built[request.kernel] = true;
  const serve::Choice choice = filter.choose(request, serve::Action::Run);
  const bool selected = choice.action == serve::Action::Run;
  if (!selected && !mayHaveVariables(*request.program))
    return choice;
  const LoadedProgram &entry = programs.load(request.program);
  const bool hasVariables = entry.usingVariables.contains(request.kernel);
  // A launch that may be selected later must find the variables as this one leaves them.
  const auto maySelect = [&](const std::string &kernel) { return filter.maySelect(kernel); };
  if (!selected && !(hasVariables && std::ranges::any_of(entry.usingVariables, maySelect)))
    return choice;
  if (const std::optional<std::string> refusal = entry.refusalOf(request.kernel)) {
    launchSkipped(request, *refusal);
    return {serve::Action::Pass, 0};
  }
  return hasVariables ? serve::Choice{serve::Action::Run, 0} : choice;
}

engine::RunOptions Checker::optionsFor(const serve::RunDetails &details, bool selected) const {
  engine::RunOptions settings = options.run;
  if (!selected)
    settings.checks = engine::Checks::parse("none");
  if (details.subGroupSize != 0 && !options.keepsSubGroupSize)
    settings.subGroupSize = details.subGroupSize;
  settings.trackReads = details.wantsReads && selected;
  settings.progress = [&details](uint64_t, uint64_t) { details.releaseCaller(); };
  return settings;
}

serve::RunOutcome Checker::run(launch::Launch &launch, const serve::RunDetails &details) {
  const serve::Request request{launch.program, launch.kernel, launch.number};
  LoadedProgram &entry = programs.load(launch.program);
  const auto handBack = [&](const std::string &reason) {
    launchSkipped(request, reason);
    return serve::RunOutcome{};
  };
  if (const std::optional<std::string> refusal = entry.refusalOf(launch.kernel))
    return handBack(*refusal);
  const bool selected = isSelected(request);
  engine::Result result;
  try {
    cancel = false;
    engine::RunOptions settings = optionsFor(details, selected);
    if (settings.checks.uninitialized)
      settings.memory = planes.prepare(launch);
    const llvm::scope_exit collectPlanes([&] { planes.collect(launch); });
    result = entry.program->run(launch, settings);
  } catch (const engine::BuildFailure &failure) {
    return handBack(entry.refusals[launch.kernel] = explain(failure));
  } catch (const engine::Unsupported &unsupported) {
    return handBack(entry.refusals[launch.kernel] = unsupported.what());
  } catch (const Error &error) {
    return handBack(error.what());
  }
  if (details.mayReachHeap && std::ranges::any_of(result.findings, [](const auto &finding) {
        return finding.kind == FindingKind::NullAccess && finding.memoryAddress >= firstHeapAddress;
      }))
    return handBack("it follows a pointer to memory that clSVMAlloc did not give");
  if (entry.usingVariables.contains(launch.kernel))
    entry.keeper = Keeper::Engine;

  // The driver would do the harm that the engine has just kept from the application.
  const bool compare = options.compareUlps && result.outcome == engine::Outcome::Finished &&
                       !hasAny(result, {FindingKind::OutOfBoundsRead, FindingKind::OutOfBoundsWrite,
                                        FindingKind::NullAccess, FindingKind::UseAfterFree,
                                        FindingKind::BarrierDivergence,
                                        FindingKind::RunawayRecursion, FindingKind::Deadlock});
  if (selected) {
    ++counts.checked;
    if (compare)
      comparing[launch.number] = details.stack;
    collect(result, *entry.program, launch, details.stack);
  }
  if (result.outcome != engine::Outcome::Finished)
    listener.stopped(launch, result);
  serve::RunOutcome outcome{true, std::move(result.printed), std::move(result.read), compare,
                            granulesOf(launch, *entry.program)};
  for (engine::Accessed &memory : result.accessed)
    outcome.stored.push_back(std::move(memory.written));
  return outcome;
}

void Checker::recordOutputs(const launch::Launch &launch) {
  const auto waiting = comparing.extract(launch.number);
  const LoadedProgram &entry = programs.load(launch.program);
  if (!waiting || !entry.program)
    return;
  ++counts.compared;
  if (auto finding =
          findMismatch(launch, entry.program->kernel(launch.kernel), *options.compareUlps)) {
    finding->stack = stacks.frames(waiting.mapped());
    add(std::move(*finding), waiting.mapped());
  }
}

void Checker::collect(engine::Result &result, const engine::Program &program,
                      const launch::Launch &launch, const protocol::HostStack &stack) {
  for (const std::string &warning : result.warnings)
    warn(warning);
  if (!result.findings.empty())
    for (const launch::Unit &unit : launch.program->units)
      counts.folders.insert(unit.directory);
  for (findings::Finding &finding : result.findings) {
    finding.launch = launch.number;
    add(std::move(finding), stack, [&](findings::Finding &added) {
      const findings::Frame &frame = added.stack.front();
      const auto text = program.sourceText(frame.file);
      std::error_code ignored;
      if (!text || launch.program->units.empty() ||
          std::filesystem::exists(
              std::filesystem::path(launch.program->units.front().directory) / frame.file, ignored))
        return;
      if (const auto origin = pasted.find(*text, frame.line, *launch.program, stack))
        added.hints.push_back(fmt::format("line {} came from {}", frame.line, *origin));
    });
  }
}

void Checker::add(findings::Finding finding, const protocol::HostStack &stack,
                  const std::function<void(findings::Finding &)> &complete) {
  if (listener.suppresses(finding)) {
    ++counts.suppressed;
  } else if (findings::merge(counts.findings, std::move(finding))) {
    counts.findings.back().hostStack = stacks.describe(stack);
    if (complete)
      complete(counts.findings.back());
    listener.found(counts.findings.back());
  }
}

void Checker::count(const launch::Launch &launch, const engine::Result &result, bool selected) {
  if (options.listsKernels)
    counts.built[launch.kernel] = true;
  if (selected) {
    ++counts.checked;
    for (const std::string &warning : result.warnings)
      warn(warning);
  }
  if (result.outcome != engine::Outcome::Finished)
    listener.stopped(launch, result);
  cancel = false;
}

void Checker::warn(const std::string &text) {
  if (warnings.insert(text).second)
    listener.warned(text);
}

void Checker::launchSkipped(const serve::Request &request, const std::string &reason) {
  if (LoadedProgram *entry = programs.find(request.program);
      entry && entry->usingVariables.contains(request.kernel) &&
      std::exchange(entry->keeper, Keeper::Driver) == Keeper::Engine && !options.compareUlps)
    warn(fmt::format("launch {} ({}) runs on the driver, which lacks what earlier launches have "
                     "stored in program-scope variables, so its results may be wrong; --compare "
                     "keeps the driver's variables up to date",
                     request.number, request.kernel));
  if (!isSelected(request))
    return;
  ++counts.skipped;
  auto skip = std::ranges::find_if(counts.skips, [&](const Skip &known) {
    return known.kernel == request.kernel && known.reason == reason;
  });
  if (skip == counts.skips.end())
    skip = counts.skips.insert(skip, {request.kernel, reason, request.number});
  ++skip->count;
}

std::vector<protocol::Parameter> Checker::parametersOf(const serve::Request &request) {
  if (!filter.maySelect(request.kernel))
    return {};
  const LoadedProgram &entry = programs.load(request.program);
  if (entry.program)
    for (const engine::Signature &signature : entry.program->kernels())
      if (signature.name == request.kernel)
        return describeParameters(signature);
  return {};
}

void Checker::ruleBroken(const protocol::RuleBroken &breach) {
  add(findingFor(breach, stacks), breach.stack);
}

void Checker::objectLeft(const protocol::ObjectMade &object) { leftObjects.push_back(object); }

void Checker::reportLeaks() {
  for (const protocol::ObjectMade &object : std::exchange(leftObjects, {}))
    add(findingFor(object, stacks), object.stack);
}

void Checker::binaryFound(const std::string &path) { counts.cachedBinaries.insert(path); }

void Checker::callFailed(const serve::FailedCall &call) {
  const auto [entry, isNew] = failureIndex.try_emplace(
      {call.function, call.code, call.stack, call.kernel, call.argument, call.log},
      counts.failures.size());
  if (isNew)
    counts.failures.push_back({call, stacks.describe(call.stack), stacks.usersDepth(call.stack)});
  ++counts.failures[entry->second].count;
  if (isNew)
    listener.failed(counts.failures.back());
}

void Checker::buildFailedSilently(const launch::Program &program) {
  if (!program.units.empty())
    listener.explainedBuild(diagnose(program));
}

} // namespace kloupe::check
