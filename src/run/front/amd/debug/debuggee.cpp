#include "front/amd/debug/debuggee.h"

#include "device/group.h"
#include "front/amd/execute/machine.h"
#include "front/amd/memory/scratch.h"
#include "isa/decoder.h"
#include "isa/gcn/traits.h"

namespace kloupe::amd {
namespace {

using engine::CodeFunction;
using engine::CodeName;
using engine::RegisterRange;

constexpr uint32_t fileSize = 256, firstVgpr = place::scalarCount, firstAgpr = firstVgpr + fileSize,
                   slotCount = firstAgpr + fileSize;
/// More than any kernel has. What lies past its own has no value.
constexpr uint32_t scratchRoom = 3U << 30;
constexpr uint32_t trapTemporaries = 16;
/// CodeVariable::index of the LDS that the kernel declares, and of what the launch adds.
constexpr uint32_t declaredLds = 0, dynamicLds = 1;

RegisterRange rangeOf(uint32_t slot, uint32_t dwords = 1) {
  return {scratchRoom + 4 * slot, 4 * dwords, slot < firstVgpr};
}

uint8_t floatSizeOf(const Step &step) {
  const Operation &operation = step.operation;
  const bool computes =
      operation.meaning && isFloat(operation.meaning->result) &&
      operation.result.part != model::AmdPart::HighHalf &&
      isOneOf(step.operands->name, "v_add_* v_sub* v_mul_* v_mad* v_mac_* v_fma* v_div_fixup_* "
                                   "v_rcp_* v_rsq_* v_sqrt_* v_exp_* v_log_* v_sin_* v_cos_* "
                                   "v_dual_* v_pk_add_* v_pk_mul_* v_pk_fma*");
  return computes ? bitsOf(operation.meaning->result) / 8 : 0;
}

/// From where it starts to run, without the padding after it.
std::vector<model::Instruction> instructionsOf(const LoadedModule &loaded, model::Function function,
                                               const Target &target, isa::Decoder &decoder) {
  const std::optional<formats::amd::StartState> start =
      function.kernel ? formats::amd::startStateOf(loaded.module, function) : std::nullopt;
  function.code = loaded.image.codeOf(function);
  function.resources.waveSize = target.lanes;
  std::vector<model::Instruction> code = decoder.decodeAll(function);
  std::erase_if(code, [&](const model::Instruction &each) {
    return each.padding || (start && each.address - function.address < start->entryOffset);
  });
  return code;
}

/// Gives the slots that the instructions name.
std::vector<bool> addResults(CodeFunction &function, const Target &target) {
  std::vector<bool> named(slotCount);
  for (const model::Instruction &instruction : function.code) {
    Step step{.instruction = &instruction};
    prepare(step, target);
    function.floatSizes.push_back(floatSizeOf(step));
    std::vector<RegisterRange> &results = function.results.emplace_back();
    for (const RegisterUse &use : step.uses) {
      named[use.slot] = true;
      if (use.writes)
        results.push_back(rangeOf(use.slot));
    }
  }
  return named;
}

void addRegisters(CodeFunction &function, const Target &target) {
  const std::vector<bool> named = addResults(function, target);
  auto add = [&](std::string name, uint32_t slot, uint32_t dwords = 1) {
    function.registers.push_back(
        {{std::move(name), CodeName::Kind::Bits, 4 * dwords}, rangeOf(slot, dwords)});
  };
  auto addFile = [&](std::string_view prefix, uint32_t first, uint32_t most, uint32_t fewest) {
    uint32_t count = most;
    while (count > fewest && !named[first + count - 1])
      --count;
    for (uint32_t index = 0; index < count; ++index)
      add(fmt::format("{}{}", prefix, index), first + index);
  };
  // A called function may look at any register of its callers.
  const bool isKernel = function.function->kernel;
  const model::Resources &declared = function.function->resources;
  addFile("v", firstVgpr, fileSize, isKernel ? declared.vgprs.value_or(3) : fileSize);
  addFile("a", firstAgpr, fileSize, 0);
  addFile("s", 0, place::vcc, isKernel ? declared.sgprs.value_or(16) : place::vcc);
  addFile("ttmp", place::ttmp0, trapTemporaries, 0);
  if (named[place::flatScratch] || named[place::flatScratch + 1])
    add("flat_scratch", place::flatScratch, 2);
  add("m0", place::m0);
  add("scc", place::scc);
  add("vcc", place::vcc, target.lanes / 32);
  if (target.lanes == 32)
    add("vcc_hi", place::vcc + 1);
  add("exec", place::exec, target.lanes / 32);
}

/// A called function shows as much as the kernel that has most.
void addScratch(CodeFunction &listed, const model::Module &module,
                const model::Function &function) {
  uint64_t size = 0;
  for (const model::Function &each :
       function.kernel ? std::span(&function, 1) : std::span(module.functions))
    if (each.kernel)
      size = std::max(size, (scratchBytesOf(module, each) + 3) / 4 * 4);
  if (size != 0)
    listed.variables.push_back(
        {{"scratch"}, engine::CodeVariable::Home::Slot, 0, engine::Space::Private, size});
}

/// Text that includes other files is shown as source is: through the function's line table.
void addText(CodeFunction &listed, model::Function &function, const assemble::Runnable &assembly,
             std::optional<uint32_t> firstFile) {
  for (model::Instruction &instruction : listed.code) {
    const uint64_t offset = instruction.address - function.address;
    const assemble::Runnable::Line *line = assembly.lineAt(function.name, offset);
    const auto index = static_cast<uint32_t>(&instruction - listed.code.data());
    // Data has no line of its own.
    instruction.textLine = line ? line->line : index > 0 ? listed.code[index - 1].textLine : 1;
    if (line && firstFile)
      function.lines.rows.push_back({instruction.address, {*firstFile + line->file, line->line}});
  }
  for (const assemble::Runnable::Label &label : assembly.labels)
    if (label.function == function.name)
      listed.labels.emplace_back(
          label.name, std::ranges::lower_bound(listed.code, function.address + label.offset, {},
                                               &model::Instruction::address) -
                          listed.code.begin());
}

/// One dword of one lane.
struct Cell {
  uint32_t *bits = nullptr;
  uint32_t *unset = nullptr;
  LaneMask *unsetLanes = nullptr; ///< Only for a vector register.
};

Wave &waveOf(const engine::abi::Context &context, uint32_t item) {
  return *reinterpret_cast<Wave *>(context.spills +
                                   item * context.group->binding.kernel.code->spillSize);
}

/// Null past the end of this kernel's. Its unset bits follow as in `scratchOf`.
uint8_t *scratchByte(const LoadedKernel &kernel, const engine::abi::Context &context, uint32_t item,
                     uint32_t lane, uint32_t offset) {
  if (offset >= kernel.scratchBytes)
    return nullptr;
  return scratchOf(kernel, waveOf(context, item), lane, offset + 1,
                   context.group->binding.kernel.variant.uninitialized) +
         offset;
}

/// Empty for a register that this kernel does not have.
Cell cellOf(Wave &wave, const Target &target, uint32_t slot, uint32_t lane) {
  if (slot < firstVgpr)
    return {&wave.scalars[slot], &wave.scalarUnset[slot]};
  const uint32_t index = slot < firstAgpr ? slot - firstVgpr : slot - firstAgpr + target.vgprs;
  if (index >= (slot < firstAgpr ? target.vgprs : target.vectorCount))
    return {};
  VectorRegister &vector = wave.vectors()[index];
  return {&vector.lanes[lane], &vector.unset[lane], &vector.unsetLanes};
}

uint32_t unsetBitsOf(const Cell &cell, uint32_t slot, uint32_t lane) {
  if (!cell.bits || (slot == place::scc && *cell.unset != 0))
    return UINT32_MAX;
  return !cell.unsetLanes || (*cell.unsetLanes >> lane & 1) != 0 ? *cell.unset : 0;
}

} // namespace

AmdDebuggee::AmdDebuggee(const std::deque<LoadedModule> &loaded, const std::string &fileName,
                         const assemble::Runnable *assembly) {
  registerBytes = scratchRoom + 4 * slotCount;
  for (const LoadedModule &each : loaded)
    addModule(each, fileName, assembly);
}

void AmdDebuggee::addModule(const LoadedModule &loaded, const std::string &fileName,
                            const assemble::Runnable *assembly) {
  if (loaded.module.arch.empty())
    fail("{}: the file does not say which GPU it is for; name one with \"arch\"", fileName);
  model::Module &copy = copies.emplace_back(loaded.module);
  engine::CodeModule &module = modules.emplace_back(engine::CodeModule{&copy, fileName});
  std::optional<uint32_t> firstFile;
  if (assembly && !assembly->lines.empty()) {
    const uint32_t file = assembly->lines.front().file;
    if (std::ranges::count(assembly->lines, file, &assemble::Runnable::Line::file) ==
        std::ssize(assembly->lines)) {
      module.textName = assembly->files[file].path;
      module.text = assembly->files[file].text;
    } else if (copy.sourceFiles.empty()) {
      firstFile = 0;
      copy.sourceFiles = assembly->files;
    }
  }
  for (auto [name, index] : {std::pair("lds", declaredLds), {"dynamic_lds", dynamicLds}})
    module.variables.push_back(
        {{name}, engine::CodeVariable::Home::Program, index, engine::Space::Local});

  const std::unique_ptr<isa::Decoder> decoder = isa::makeDecoder(copy, {.operands = true});
  const bool hasWave32 = isa::gcn::generationOf(copy.arch) >= 10;
  // A function's own record may not say for which wave size it was compiled.
  const auto kernel = std::ranges::find_if(copy.functions, &model::Function::kernel);
  const uint32_t usual =
      kernel == copy.functions.end() ? 32 : kernel->resources.waveSize.value_or(32);
  for (size_t index = 0; index < copy.functions.size(); ++index) {
    model::Function &function = copy.functions[index];
    const Target target(copy.arch, hasWave32 ? function.resources.waveSize.value_or(usual) : 64);
    CodeFunction &listed = module.functions.emplace_back(
        CodeFunction{&function, instructionsOf(loaded, function, target, *decoder)});
    addRegisters(listed, target);
    addScratch(listed, loaded.module, loaded.module.functions[index]);
    if (assembly)
      addText(listed, function, *assembly, firstFile);
    for (const model::Instruction &instruction : listed.code)
      numbers.emplace(std::pair(&loaded.module.functions[index], instruction.address),
                      numbers.size());
  }
}

void AmdDebuggee::attach(WaveCode &code, engine::KernelInfo &info,
                         const engine::SteppingPass &pass) {
  attached[info.name] = code.kernel;
  std::vector<uint32_t> ofStep(code.kernel->steps.size(), Step::nowhere);
  for (const LoadedKernel::Part &part : code.kernel->parts)
    for (size_t index = 0; index < part.instructions.size(); ++index)
      if (auto found = numbers.find({&part.function, part.instructions[index].address});
          found != numbers.end())
        ofStep[part.firstStep + index] = found->second;
  pass.listener->placeVariable(declaredLds, info.objects.size() - 2);
  pass.listener->placeVariable(dynamicLds, info.objects.size() - 1);

  const auto pauseSite = static_cast<uint32_t>(info.sites.size());
  engine::Site pause{.place = info.sites.back().place, .builtin = engine::pauseName};
  pause.operation = engine::Operation::Yield;
  info.sites.push_back(std::move(pause));
  code.beforeStep = [ofStep = std::move(ofStep), pauseSite, listener = pass.listener,
                     wantsPause = pass.wantsPause](Machine &machine) {
    machine.group.context.lane = 0;
    const uint32_t number = ofStep[machine.wave.next];
    const bool pauses = *wantsPause;
    if (!pauses && number != Step::nowhere)
      listener->beforeInstruction(number);
    if (pauses || machine.group.isStopped())
      machine.pause = pauseSite;
  };
}

const LoadedKernel &AmdDebuggee::kernelOf(const engine::abi::Context &context) const {
  return *attached.at(context.group->info.name);
}

void AmdDebuggee::readRegisters(const engine::abi::Context &context, uint32_t item, uint32_t lane,
                                uint32_t offset, std::span<uint8_t> bytes,
                                std::span<uint8_t> unset) const {
  const LoadedKernel &kernel = kernelOf(context);
  for (uint32_t at = 0; at < bytes.size(); ++at) {
    if (offset + at < scratchRoom) {
      const uint8_t *byte = scratchByte(kernel, context, item, lane, offset + at);
      bytes[at] = byte ? *byte : 0;
      if (!unset.empty())
        unset[at] = byte ? byte[kernel.scratchBytes] : 0xff;
      continue;
    }
    const uint32_t slot = (offset + at - scratchRoom) / 4, shift = 8 * ((offset + at) % 4);
    const Cell cell = cellOf(waveOf(context, item), kernel.target, slot, lane);
    bytes[at] = cell.bits ? *cell.bits >> shift : 0;
    if (!unset.empty())
      unset[at] = unsetBitsOf(cell, slot, lane) >> shift;
  }
}

void AmdDebuggee::writeRegisters(engine::abi::Context &context, uint32_t item, uint32_t lane,
                                 uint32_t offset, std::span<const uint8_t> bytes) const {
  const LoadedKernel &kernel = kernelOf(context);
  for (uint32_t at = 0; at < bytes.size(); ++at) {
    if (offset + at < scratchRoom) {
      if (uint8_t *byte = scratchByte(kernel, context, item, lane, offset + at)) {
        *byte = bytes[at];
        byte[kernel.scratchBytes] = 0;
      }
      continue;
    }
    const uint32_t slot = (offset + at - scratchRoom) / 4, shift = 8 * ((offset + at) % 4);
    const Cell cell = cellOf(waveOf(context, item), kernel.target, slot, lane);
    if (!cell.bits)
      continue;
    const uint32_t others = ~(0xffU << shift);
    *cell.bits = (*cell.bits & others) | uint32_t{bytes[at]} << shift;
    *cell.unset = unsetBitsOf(cell, slot, lane) & others;
    if (slot == place::scc) {
      *cell.bits = *cell.bits != 0;
      *cell.unset = 0;
    }
    if (cell.unsetLanes && *cell.unset == 0)
      *cell.unsetLanes &= ~(LaneMask{1} << lane);
  }
}

uint64_t AmdDebuggee::activeLanes(const engine::abi::Context &context, uint32_t item) const {
  const Wave &wave = waveOf(context, item);
  return (wave.scalars[place::exec] | uint64_t{wave.scalars[place::exec + 1]} << 32) &
         lowBits(context.group->info.lanes);
}

} // namespace kloupe::amd
