// Loads modules into the engine, and runs their kernels.
#include "cuda/machine/process.h"

#include "cuda/machine/device_runtime.h"
#include "cuda/machine/images.h"
#include "formats/demangle.h"
#include "kernel/front_end.h"
#include "launch/placed_variables.h"
#include "model/toolkit.h"
#include "support/text.h"

#include <fstream>

#include <malloc.h>

namespace kloupe::cuda {
namespace {

using findings::FindingKind;

/// What a GPU ends the context with. Other bugs it mostly does not notice.
Status faultOf(const findings::Finding &finding) {
  switch (finding.kind) {
  case FindingKind::NullAccess:
    return Status::IllegalAddress;
  case FindingKind::Misaligned:
    return Status::MisalignedAddress;
  case FindingKind::Assertion:
    return finding.message.starts_with("assertion") ? Status::Assert : Status::LaunchFailed;
  case FindingKind::Deadlock:
    return Status::LaunchTimeout;
  case FindingKind::RunawayRecursion:
  case FindingKind::IllegalInstruction:
    return Status::LaunchFailed;
  default:
    return Status::Success;
  }
}

/// CUB computes with unset variables of its own, in lanes whose results it then drops.
bool isToolkitsOwn(const findings::Finding &finding) {
  return finding.kind == FindingKind::Uninitialized && finding.related &&
         finding.memoryAddress == 0 &&
         std::ranges::all_of(finding.stack, model::isToolkitFile, &findings::Frame::file);
}

launch::Launch describe(const Launch &message, const KernelFacts &facts) {
  const Shape &shape = message.shape;
  launch::Launch made{.kernel = facts.name, .local = launch::Size3{}};
  for (unsigned axis = 0; axis < shape.grid.size(); ++axis) {
    made.global[axis] = uint64_t{shape.grid[axis]} * shape.block[axis];
    (*made.local)[axis] = shape.block[axis];
    made.cluster[axis] = shape.cluster[axis];
    if (made.global[axis] > 1)
      made.dimensions = axis + 1;
  }
  made.sharedBytes = shape.sharedBytes;
  made.cooperative = shape.cooperative;
  const Bytes packed(message.parameters, nullptr);
  for (const KernelFacts::Parameter &parameter : facts.parameters) {
    const Bytes value = packed.slice(parameter.offset, parameter.size, "argument");
    made.arguments.emplace_back(launch::ValueArgument{{value.span().begin(), value.span().end()}});
  }
  return made;
}

/// A launch gets shadows of zeros as large as its buffers. A small one touches little of them, and
/// is quicker with fresh pages. A large one is quicker with used pages, which malloc must clear.
void adviseMalloc(const launch::Launch &launch) {
  const bool isSmall = launch.global[0] * launch.global[1] * launch.global[2] <= 8192;
  ::mallopt(M_MMAP_THRESHOLD, isSmall ? 512 << 10 : 32 << 20);
  ::mallopt(M_TRIM_THRESHOLD, isSmall ? 4 << 20 : 256 << 20);
}

bool isMappedIn(int process, Address address) {
  std::ifstream maps(fmt::format("/proc/{}/maps", process));
  for (std::string line; std::getline(maps, line);) {
    char *dash = nullptr;
    if (std::strtoull(line.c_str(), &dash, 16) <= address &&
        address < std::strtoull(dash + 1, nullptr, 16))
      return true;
  }
  return false;
}

} // namespace

void Process::load(Module &module, const LoadModule &request) {
  ChosenCode code = chooseCode(request, *machine.settings.gpu);
  module.facts.kernels = std::move(code.kernels);
  module.routines = std::move(code.routines);
  const auto source = std::make_shared<launch::Program>(std::move(code.program));
  module.source = source;
  module.program = std::make_unique<engine::Program>(
      module.source, false, [&](const engine::ProgramVariable &variable) -> engine::Allocation & {
        Record *record =
            allocate(variable.isManaged ? MemoryKind::ManagedVariable : MemoryKind::Variable,
                     {.size = variable.size}, nullptr);
        if (!record)
          fail("there is no room for the variable {}", variable.name);
        module.facts.variables.push_back({variable.name, record->block, variable.isManaged});
        if (variable.space == engine::Space::Constant)
          module.facts.constantBytes += variable.size;
        allocationOf(*record).name = record->variable = formats::demangle(variable.name);
        return allocationOf(*record);
      });
  for (const VariableFacts &variable : module.facts.variables)
    launch::placeVariable(*source, variable.name, variable.block.address);
  if (machine.settings.inspector)
    machine.settings.inspector->loaded(*module.program);
}

void Process::unload(Module &module) {
  if (module.program && !machine.settings.inspector)
    handler.programReleased(module.source);
  module.program.reset();
  for (const VariableFacts &variable : module.facts.variables)
    release(records.at(variable.block.address), places.keep({"unloading its module", {}}));
}

ModuleFacts Process::reply(LoadModule &message) {
  Module module;
  const auto giveUp = [&](Status status, const Error &error) {
    unload(module);
    return ModuleFacts{status, error.what()};
  };
  try {
    load(module, message);
  } catch (const NoPtx &error) {
    machine.refuse(error.what());
    return giveUp(Status::NoBinaryForGpu, error);
  } catch (const engine::Unsupported &error) {
    machine.refuse(error.what());
    return giveUp(Status::NotSupported, error);
  } catch (const Error &error) {
    machine.refuse(fmt::format("cannot load a module: {}", trim(error.what())));
    return giveUp(Status::InvalidPtx, error);
  }
  if (!machine.settings.inspector)
    handler.programBuilt(module.source);
  module.facts.number = ++modulesLoaded;
  return modules.emplace(modulesLoaded, std::move(module)).first->second.facts;
}

Done Process::reply(UnloadModule &message) {
  if (auto module = modules.extract(message.number))
    unload(module.mapped());
  return {};
}

bool Process::waitsForHost(const findings::Finding &finding) {
  const Record *record =
      finding.kind == FindingKind::Deadlock ? recordAt(finding.memoryAddress) : nullptr;
  return record && (record->kind == MemoryKind::Pinned || record->kind == MemoryKind::Registered);
}

void Process::reportKernelFinding(findings::Finding finding, const launch::Launch &launch,
                                  const Origin &origin) {
  const Record *record = finding.memoryAddress == 0 ? nullptr : recordAt(finding.memoryAddress);
  if (record)
    addHistory(finding, *record);
  else if (finding.kind == FindingKind::NullAccess && isMappedIn(id, finding.memoryAddress))
    finding.hints.emplace_back(
        "that is the host's own memory, which a kernel cannot reach; copy it "
        "to memory from cudaMalloc, or use cudaMallocManaged");
  if (record && finding.kind == FindingKind::Deadlock && record->isInHostView())
    finding.hints.emplace_back(
        "if it waits for the host, this is no bug, but kloupe cannot run it");
  finding.launch = launch.number;
  finding.hostStack = places.lines(origin.stack);
  machine.report(std::move(finding));
}

bool Process::sharesWithHost(const Module &module, const Launch &message) {
  const Bytes packed(message.parameters, nullptr);
  for (uint64_t at = 0; packed.holds(at, sizeof(Address)); at += sizeof(Address))
    if (packed.u64(at, "argument") - hostView < arenaBytes)
      return true;
  return std::ranges::any_of(module.facts.variables, &VariableFacts::isManaged);
}

LaunchReply Process::run(Module &module, launch::Launch &launch, const Launch &message,
                         bool isChecked) {
  engine::RunOptions options = machine.settings.options;
  if (!isChecked)
    options.checks = {.races = false, .uninitialized = false};
  options.checks.memory = true; // Faults end the context, whatever is reported.
  options.memory = &memory;
  options.trackAccesses =
      registered != 0 ||
      (options.checks.races && (message.mayOverlap || sharesWithHost(module, message)));
  if (!options.cancel)
    options.cancel = &cancel;
  adviseMalloc(launch);
  engine::Result result;
  try {
    result = module.program->run(launch, options);
  } catch (const Error &error) {
    ++machine.counts.notRun;
    machine.refuse(fmt::format("cannot run {}: {}", shortName(launch.kernel), trim(error.what())));
    return {Status::NotSupported};
  }

  LaunchReply outcome{.printed = std::move(result.printed)};
  for (findings::Finding &finding : result.findings) {
    if (waitsForHost(finding)) {
      ++machine.counts.notRun;
      machine.refuse(fmt::format(
          "cannot run {}: at {}:{} it waits for the host to write to memory, and kloupe runs each "
          "kernel to its end before the host goes on; write the value before the launch",
          shortName(launch.kernel), finding.stack.front().file, finding.stack.front().line));
      return {Status::NotSupported};
    }
    if (isToolkitsOwn(finding))
      continue;
    const Status fault = faultOf(finding);
    if (outcome.fault == Status::Success)
      outcome.fault = fault;
    const bool isOptional =
        finding.kind == FindingKind::DataRace || finding.kind == FindingKind::Uninitialized;
    if (isChecked && (checks.memory || isOptional))
      reportKernelFinding(std::move(finding), launch, message.origin);
    else if (fault != Status::Success)
      machine.warnOnce(fmt::format("{} ends with {}: {}:{}: {}", shortName(launch.kernel),
                                   namesOf(fault).runtime, finding.stack.front().file,
                                   finding.stack.front().line, finding.message));
  }
  for (engine::Accessed &accessed : result.accessed) {
    Record *record = recordAt(accessed.address);
    if (!record || !record->isLive() || record->variable == queue::slotsName ||
        record->variable == queue::countName)
      continue;
    if (record->kind == MemoryKind::Registered)
      for (const launch::RangeSet *changed : {&accessed.written, &accessed.updated})
        for (const launch::Range &range : changed->ranges())
          outcome.changedCopies.push_back(
              {accessed.address + range.begin, range.end - range.begin});
    if (options.checks.races)
      noteUse(*record,
              {message.moment.stamp, message.moment.stream, places.keep(message.origin),
               launch.kernel, launch.number, std::move(accessed)},
              message.moment.after, outcome.guarded);
  }
  if (result.outcome != engine::Outcome::Finished)
    outcome.fault = Status::LaunchTimeout;
  if (machine.settings.inspector)
    machine.settings.inspector->ran(launch, result, isChecked);
  return outcome;
}

LaunchReply Process::reply(Launch &message) {
  const auto found = modules.find(message.module);
  if (found == modules.end() || message.kernel >= found->second.facts.kernels.size())
    return {Status::InvalidHandle};
  LaunchReply outcome = start(found->second, message);
  runChildren(found->second, message, outcome);
  return outcome;
}

LaunchReply Process::start(Module &module, const Launch &message) {
  launch::Launch launch = describe(message, module.facts.kernels[message.kernel]);
  launch.program = module.source;
  launch.number = ++page.launches;
  const auto &inspector = machine.settings.inspector;
  if (!inspector)
    return offer(module, launch, message);
  return run(module, launch, message,
             inspector->selects({module.source, launch.kernel, launch.number}));
}

} // namespace kloupe::cuda
