#include "front/amd/load/loaded_kernel.h"

#include "analysis/verify/hazards.h"
#include "front/amd/execute/machine.h"
#include "isa/decoder.h"
#include "isa/gcn/traits.h"
#include "support/text.h"

namespace kloupe::amd {
namespace {

using model::Instruction;
using model::RegisterFile;

/// What the runtime gives a kernel whose stack has no known bound.
constexpr uint64_t dynamicStackBytes = 16 << 10;

formats::amd::StartState requireStartState(const model::Module &module,
                                           const model::Function &kernel) {
  if (module.arch.empty())
    fail("{}: the file does not say which GPU it is for; name one with \"arch\"", module.name);
  if (isa::gcn::generationOf(module.arch) > 12 || module.arch.starts_with("gfx125"))
    throw engine::Unsupported(fmt::format("the engine does not run code for {}", module.arch));
  std::optional<formats::amd::StartState> state = formats::amd::startStateOf(module, kernel);
  if (!state)
    throw engine::Unsupported(
        fmt::format("the file does not say with which registers {} starts", kernel.name));
  return *state;
}

bool hasRelativeTarget(const Instruction &instruction) {
  return instruction.amd && isOneOf(instruction.amd->name, "s_branch s_cbranch_* s_call_b64");
}

int64_t distanceOf(const Instruction &branch) {
  return 4 + 4 * signExtend(branch.amd->immediate, 16);
}

void runPastEnd(Machine &machine, const Step &) {
  machine.abandon(findings::FindingKind::IllegalInstruction,
                  "runs past the end of its code, with no s_endpgm");
}

/// The message, if the instruction names a register that the kernel has not asked for.
std::string findUndeclared(const Instruction &instruction, const model::Resources &declared,
                           const Target &target) {
  if (!declared.vgprs)
    return {};
  // From gfx90a on, one count covers both kinds, and the AGPRs follow the VGPRs.
  const uint32_t shared =
      target.arch == "gfx908" ? 0 : std::min(declared.agprs.value_or(0), *declared.vgprs);
  const std::tuple<RegisterFile, char, const char *, uint32_t> files[] = {
      {RegisterFile::Vgpr, 'v', "VGPR", *declared.vgprs - shared},
      {RegisterFile::Agpr, 'a', "AGPR", declared.agprs.value_or(*declared.vgprs)},
      {RegisterFile::Sgpr, 's', "SGPR",
       target.generation >= 10 ? UINT32_MAX : declared.sgprs.value_or(UINT32_MAX)}};
  for (const std::vector<model::Registers> *list : {&instruction.writes, &instruction.reads})
    for (const model::Registers &range : *list)
      for (auto [file, letter, noun, count] : files)
        if (range.file == file && range.first + range.count > count)
          return fmt::format("{} uses {}{}, but the kernel declares {}", instruction.mnemonic,
                             letter, range.first + range.count - 1, counted(count, noun));
  return {};
}

bool looksAtOthers(const Step &step) {
  const Transfer &transfer = step.transfer;
  return (transfer.result &&
          (transfer.access == model::Access::Atomic || step.operands->memory.coherent)) ||
         step.instruction->mnemonic.starts_with("s_sleep");
}

bool mayWriteLocal(const Transfer &transfer) {
  return transfer.access != model::Access::None && transfer.access != model::Access::Load &&
         (transfer.addressing == Transfer::Addressing::Local ||
          transfer.addressing == Transfer::Addressing::Flat);
}

/// Spreads from each write, forwards and backwards, as far as the barriers.
void findLocalWrites(std::vector<Step> &steps) {
  std::vector<std::vector<uint32_t>> neighbours(steps.size());
  std::vector<uint32_t> reached;
  for (Step &step : steps) {
    const bool ends = !step.operands ||
                      isOneOf(step.operands->name, "s_barrier s_barrier_wait s_branch s_endpgm");
    for (const uint32_t next : {ends ? Step::nowhere : step.index + 1, step.target})
      if (next != Step::nowhere) {
        neighbours[step.index].push_back(next);
        neighbours[next].push_back(step.index);
      }
    if (mayWriteLocal(step.transfer))
      reached.push_back(step.index);
  }
  const bool isUnknown = std::ranges::any_of(steps, &Step::jumpsAnywhere);
  for (Step &step : steps)
    step.isNearLocalWrite = isUnknown;
  while (!reached.empty()) {
    const uint32_t index = reached.back();
    reached.pop_back();
    if (!std::exchange(steps[index].isNearLocalWrite, true))
      reached.insert(reached.end(), neighbours[index].begin(), neighbours[index].end());
  }
}

} // namespace

uint64_t scratchBytesOf(const model::Module &module, const model::Function &kernel) {
  const std::optional<formats::amd::StartState> start = formats::amd::startStateOf(module, kernel);
  return std::min<uint64_t>(kernel.resources.scratchBytes.value_or(0), UINT32_MAX / 2) +
         (start && start->hasDynamicStack ? dynamicStackBytes : 0);
}

LoadedKernel::LoadedKernel(const LoadedModule &loaded, const model::Function &kernel,
                           const engine::Signature &signature)
    : module(loaded.module), function(kernel), image(loaded.image),
      start(requireStartState(module, kernel)),
      arguments(layOutArguments(module, kernel, signature)),
      target(module.arch, isa::gcn::generationOf(module.arch) < 10
                              ? 64
                              : kernel.resources.waveSize.value_or(32)),
      scratchBytes(scratchBytesOf(module, kernel)),
      localRoom(target.arch.starts_with("gfx95") ? 160 << 10
                : target.generation == 6         ? 32 << 10
                                                 : 64 << 10) {
  decode();
  countRegisters();
  for (Part &part : parts)
    addSteps(part);
  linkBranches();
  findLocalWrites(steps);
  for (size_t index = 1; index < steps.size(); ++index)
    steps[index].statesBefore = steps[index - 1].statesBefore + steps[index - 1].waitStates;
  entry = stepAt(image.addressOf(function) + start.entryOffset);
  if (entry == Step::nowhere)
    fail("{} has no code where it should start", function.name);
}

void LoadedKernel::decode() {
  const std::unique_ptr<isa::Decoder> decoder = isa::makeDecoder(module, {.operands = true});
  auto instructionsOf = [&](model::Function relocated) {
    relocated.code = image.codeOf(relocated);
    relocated.resources.waveSize = target.lanes;
    return decoder->decodeAll(relocated);
  };
  std::vector<Instruction> own = instructionsOf(function);
  const bool calls = std::ranges::any_of(own, [](const Instruction &each) {
    return each.amd && isOneOf(each.amd->name, "s_setpc_b64 s_swappc_b64");
  });
  const bool leaves = std::ranges::any_of(own, [&](const Instruction &each) {
    return hasRelativeTarget(each) &&
           each.address + distanceOf(each) - function.address >= function.code.size();
  });
  std::map<uint64_t, const model::Function *> wanted{{image.addressOf(function), &function}};
  for (const model::Function &other : module.functions)
    if (leaves || (calls && !other.kernel))
      wanted.emplace(image.addressOf(other), &other);
  uint64_t end = 0;
  for (auto [address, each] : wanted)
    if (address >= end || each == &function) {
      parts.push_back({*each, each == &function ? std::exchange(own, {}) : instructionsOf(*each)});
      end = address + each->code.size();
    }
}

void LoadedKernel::countRegisters() {
  unsigned vgprs = std::clamp(function.resources.vgprs.value_or(0), 3U, 256U), agprs = 0;
  for (const Part &part : parts)
    for (const Instruction &instruction : part.instructions)
      for (const std::vector<model::Registers> *list : {&instruction.reads, &instruction.writes})
        for (const model::Registers &range : *list)
          if (range.file == RegisterFile::Vgpr || range.file == RegisterFile::Agpr) {
            unsigned &count = range.file == RegisterFile::Vgpr ? vgprs : agprs;
            count = std::min(std::max(count, range.first + range.count), 256U);
          }
  target.vgprs = vgprs;
  target.vectorCount = vgprs + agprs;
}

void LoadedKernel::addSteps(Part &part) {
  std::vector<analysis::Hazard> hazards;
  if (!part.instructions.empty())
    hazards = analysis::findHazards(part.instructions, analysis::FlowGraph(part.instructions),
                                    target.arch);
  const uint64_t end = part.instructions.empty()
                           ? part.function.address
                           : part.instructions.back().address + part.instructions.back().size;
  part.instructions.push_back({.address = end, .valid = false});
  part.firstStep = steps.size();
  for (const Instruction &instruction : part.instructions) {
    Step &step = steps.emplace_back();
    step.instruction = &instruction;
    step.address = image.addressOf(part.function) + instruction.address - part.function.address;
    step.index = steps.size() - 1;
    prepare(step, target);
    if (!instruction.valid)
      continue;
    step.waitStates = analysis::waitStatesOf(instruction);
    step.undeclared = findUndeclared(instruction, function.resources, target);
    step.isSuspect = !step.undeclared.empty();
  }
  steps.back().run = runPastEnd;
  for (const analysis::Hazard &hazard : hazards) {
    Step &second = steps[part.firstStep + hazard.second];
    second.hazards.push_back(
        {part.firstStep + hazard.first, hazard.needed, hazard.describe(part.instructions)});
    second.isSuspect = steps[part.firstStep + hazard.first].startsHazard = true;
  }
}

void LoadedKernel::linkBranches() {
  uint32_t lastLook = Step::nowhere;
  for (Step &step : steps) {
    if (looksAtOthers(step))
      lastLook = step.index;
    if (hasRelativeTarget(*step.instruction))
      step.target = stepAt(step.address + distanceOf(*step.instruction));
    step.polls = step.target <= step.index && lastLook != Step::nowhere && lastLook >= step.target;
  }
}

uint32_t LoadedKernel::stepAt(uint64_t address) const {
  // The end of one function may have the address of the next one's start.
  auto after = std::ranges::upper_bound(steps, address, {}, &Step::address);
  return after != steps.begin() && after[-1].address == address ? after[-1].index : Step::nowhere;
}

} // namespace kloupe::amd
