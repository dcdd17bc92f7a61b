#include "front/amd/execute/machine.h"

#include "device/group.h"
#include "front/amd/load/dispatch.h"
#include "front/amd/load/loaded_kernel.h"

namespace kloupe::amd {
namespace {

using findings::Finding;
using findings::FindingKind;

unsigned lastLaneOf(const engine::abi::Context &context, uint64_t lanes) {
  const uint64_t items = context.localSize[0] * context.localSize[1] * context.localSize[2];
  return std::min(items - context.item * lanes, lanes) - 1;
}

} // namespace

Machine::Machine(const LoadedKernel &code, engine::Group &owner, uint8_t *storage, Windows &shared,
                 bool tracksWaits)
    : kernel(code), steps(code.steps.data()), target(code.target), group(owner),
      dispatch(*std::any_cast<Dispatch>(&owner.binding.prepared)),
      wave(*reinterpret_cast<Wave *>(storage)), vectors(wave.vectors()),
      allLanes(lowBits(target.lanes)), lastLane(lastLaneOf(owner.context, target.lanes)),
      tracksUnset(owner.binding.kernel.variant.uninitialized), followsWaits(tracksWaits),
      isScreened(owner.binding.kernel.variant.tagsRaces), windows(shared),
      stop(owner.context.stop) {}

ScalarValue Machine::isZero(uint16_t index) const {
  ScalarValue mask = readScalar(Operand::scalar(index, target.lanes / 32));
  return {mask.bits == 0, mask.unset != 0 && (mask.bits & ~mask.unset) == 0};
}

void Machine::writeScalar(const Operand &operand, ScalarValue value, const Origin &origin) {
  if (!operand.isScalar())
    return;
  for (unsigned word = 0; word < std::min<unsigned>(operand.count, 2); ++word) {
    const unsigned index = operand.index + word;
    auto unset = static_cast<uint32_t>(value.unset >> 32 * word);
    if (unset != 0 && index - place::exec < target.lanes / 32) [[unlikely]] {
      reportUnset(std::countr_zero(unset) + 32 * (index - place::exec), "EXEC depends on", origin);
      unset = 0;
    }
    wave.scalars[index] = value.bits >> 32 * word;
    wave.scalarUnset[index] = unset;
    if (unset != 0)
      wave.scalarOrigins[index] = origin;
  }
}

void Machine::reportUnsetUse(const Operand &operand, std::string_view role) {
  reportUnset(std::nullopt, fmt::format("{} depends on", role), originOf(operand));
}

VectorValue Machine::readVector(const Operand &operand) const {
  VectorValue value;
  if (operand.isVector()) {
    const VectorRegister &source = vectors[operand.index];
    value.bits = source.lanes;
    merge(value.unset.data(), source.unset.data(), source.unsetLanes);
  } else {
    ScalarValue scalar = readScalar(operand);
    value.bits.fill(scalar.bits);
    value.unset.fill(scalar.unset);
  }
  return value;
}

void Machine::writeVector(unsigned index, const VectorValue &value, LaneMask lanes,
                          const Origin &origin) {
  VectorRegister &result = vectors[index];
  merge(result.lanes.data(), value.bits.data(), lanes);
  merge(result.unset.data(), value.unset.data(), lanes);
  const LaneMask unsetLanes = maskOf(value.unset, target.lanes) & lanes;
  result.unsetLanes = (result.unsetLanes & ~lanes) | unsetLanes;
  if (unsetLanes != 0)
    result.origin = origin;
}

void Machine::useVector(const Operand &operand, LaneMask lanes, std::string_view role) {
  for (unsigned word = 0; operand.isVector() && word < operand.count; ++word) {
    const VectorRegister &source = vectors[operand.index + word];
    if (LaneMask unset = source.unsetLanes & lanes) [[unlikely]]
      return reportUnset(std::countr_zero(unset), fmt::format("{} depends on", role),
                         source.origin);
  }
}

Origin Machine::originOf(const Operand &operand) const {
  if (operand.isVector())
    return vectors[operand.index + (operand.count > 1 && vectors[operand.index].unsetLanes == 0)]
        .origin;
  return wave.scalarOrigins[operand.index + (wave.scalarUnset[operand.index] == 0)];
}

Origin Machine::originOf(const Operation &operation, LaneMask lanes) const {
  for (const Operand &source : operation.sources) {
    for (unsigned word = 0; source.isVector() && word < source.count; ++word)
      if ((vectors[source.index + word].unsetLanes & lanes) != 0)
        return vectors[source.index + word].origin;
    if (!source.isVector() && readScalar(source).unset != 0)
      return originOf(source);
  }
  return {};
}

void Machine::letOthersRun() {
  uint64_t fingerprint = group.context.changes;
  auto add = [&](uint32_t word) { fingerprint = (fingerprint ^ word) * 0x100000001b3; };
  std::ranges::for_each(wave.scalars, add);
  for (unsigned index = 0; index < target.vectorCount; ++index)
    std::for_each_n(vectors[index].lanes.begin(), target.lanes, add);
  // A loop that looks at no memory waits for nobody: it is endless, and left to the timeout.
  bool isIdle = std::exchange(wave.fingerprint, fingerprint) == fingerprint && wave.hasLoaded;
  wave.hasLoaded = false;
  pause = uint64_t{isIdle} << 32 | current->site();
}

void Machine::jump(uint32_t step) {
  if (step == Step::nowhere)
    return abandon(FindingKind::IllegalInstruction,
                   "jumps to where no instruction of the program starts");
  wave.next = step;
  if (step > current->index)
    return;
  if (endsTurn(current->loopsInTurn()))
    letOthersRun();
  ++wave.loops;
}

void Machine::jumpToAddress(uint64_t address) {
  const uint32_t step = kernel.stepAt(address);
  if (step == Step::nowhere && !kernel.image.undefined.empty())
    refuse(fmt::format("calls of functions that the file does not define, such as {}",
                       kernel.image.undefined.front()));
  jump(step);
}

void Machine::waitAtBarrier() {
  ++wave.barriers;
  pause = current->site();
}

void Machine::finish() { pause = engine::abi::itemFinished; }

void Machine::report(FindingKind kind, std::optional<unsigned> lane,
                     const std::function<void(Finding &)> &explain) {
  group.context.lane = std::min(lane.value_or(std::countr_zero(exec()) % mostLanes), lastLane);
  group.report(kind, current->site(), explain);
}

void Machine::reportUnset(std::optional<unsigned> lane, const std::string &what,
                          const Origin &origin) {
  report(FindingKind::Uninitialized, lane, [&](Finding &finding) {
    finding.message = what + " an uninitialized value";
    std::string source = "scratch", note = "this reads scratch that the work-item had not written";
    if (origin.kind == Origin::Kind::Register) {
      source = nameOf(origin.detail);
      note = fmt::format("the kernel starts here, and nothing had set {}", source);
    } else if (origin.kind == Origin::Kind::PastEnd) {
      source = "past the end of a buffer or of the arguments";
      note = "this reads more than there is";
    } else if (origin.kind == Origin::Kind::Memory) {
      const std::vector<engine::Variable> &variables = group.info.variables;
      source = origin.detail == 0 || origin.detail >= variables.size()
                   ? "memory"
                   : fmt::format("`{}`", variables[origin.detail].name);
      note = "this reads bytes that had no value";
    }
    finding.message += ", from " + source;
    finding.related = {note,
                       stackOf(origin.kind == Origin::Kind::Register ? kernel.entry : origin.step)};
  });
}

void Machine::abandon(FindingKind kind, const std::string &message) {
  if (!group.options.checks.memory && kind != FindingKind::Assertion)
    fail("{}: at address {:#x}, the kernel {}", group.info.name, current->instruction->address,
         message);
  report(kind, std::nullopt, [&](Finding &finding) { finding.message = message; });
  finish();
}

void Machine::refuse(std::string_view what) const {
  const model::Instruction &instruction = *current->instruction;
  throw engine::Unsupported(fmt::format(
      "the engine does not support {}: `{}{}{}` at address {:#x} of {}", what, instruction.mnemonic,
      instruction.operands.empty() ? "" : " ", instruction.operands, instruction.address,
      stackOf(current->index).front().function));
}

findings::CallStack Machine::stackOf(uint32_t step) const {
  return group.reporter.explainer.stackOf(group.info.sites[kernel.steps[step].site()].place);
}

std::string Machine::nameOf(unsigned slot) const {
  static constexpr std::pair<uint16_t, const char *> pairs[] = {
      {place::vcc, "vcc"},
      {place::exec, "exec"},
      {place::xnackMask, "xnack_mask"},
      {place::flatScratch, "flat_scratch"}};
  if (slot >= place::scalarCount) {
    unsigned index = slot - place::scalarCount;
    return index < target.vgprs ? fmt::format("v{}", index)
                                : fmt::format("a{}", index - target.vgprs);
  }
  for (auto [first, name] : pairs)
    if (slot - first < 2)
      return fmt::format("{}_{}", name, slot == first ? "lo" : "hi");
  if (slot == place::m0 || slot == place::scc)
    return slot == place::m0 ? "m0" : "scc";
  return slot < place::vcc ? fmt::format("s{}", slot) : fmt::format("ttmp{}", slot - place::ttmp0);
}

} // namespace kloupe::amd
