#include "front/amd/execute/step.h"

#include "front/amd/execute/machine.h"
#include "isa/gcn/traits.h"

#include <algorithm>

namespace kloupe::amd {
namespace {

using model::AmdPart;

uint8_t halvesOf(AmdPart part) {
  if (part == AmdPart::Whole)
    return 3;
  return part == AmdPart::LowHalf || part <= AmdPart::Byte1 ? 1 : 2;
}

void listUses(Step &step) {
  for (const Operation *operation : {&step.operation, step.second ? &*step.second : nullptr}) {
    if (!operation)
      continue;
    for (const Operand &source : operation->sources)
      addUses(step.uses, source, false);
    addUses(step.uses, operation->result, true, operation->rest != model::AmdOperands::Rest::Keep);
    addUses(step.uses, operation->bit, true);
  }
  const Transfer &transfer = step.transfer;
  for (const Operand &source :
       {transfer.address, transfer.base, transfer.scalarOffset, transfer.data[0], transfer.data[1]})
    addUses(step.uses, source, false);
  addUses(step.uses, transfer.result, true);
  for (const RegisterUse use : step.uses)
    step.usesFilter.add(use.slot);
}

bool namesTrapRegister(const model::AmdOperands &operands) {
  auto isOther = [](const model::AmdOperand &operand) {
    return operand.isIn(model::RegisterFile::Special) && operand.first == model::special::other;
  };
  const model::AmdMemoryOperands &memory = operands.memory;
  return std::ranges::any_of(operands.sources, isOther) ||
         std::ranges::any_of(std::array{operands.result, operands.secondResult, memory.base,
                                        memory.scalarOffset, memory.data[0]},
                             isOther);
}

/// Words that are no compiler's can name a tuple that ends past the last register.
bool fitsWave(const Step &step, const Target &target) {
  return std::ranges::all_of(step.uses, [&](RegisterUse use) {
    return use.slot < place::scalarCount + target.vectorCount;
  });
}

void refuse(Machine &machine, const Step &step) { machine.refuse(step.refusal); }

void runData(Machine &machine, const Step &step) {
  machine.abandon(findings::FindingKind::IllegalInstruction,
                  fmt::format("runs {}, which is no {} instruction", step.instruction->operands,
                              machine.target.arch));
}

} // namespace

void addUses(std::vector<RegisterUse> &uses, const Operand &operand, bool writes, bool isWhole) {
  if ((!operand.isVector() && !operand.isScalar()) ||
      (operand.isScalar() && operand.index >= place::nowhere))
    return;
  for (unsigned word = 0; word < operand.count; ++word)
    uses.push_back({static_cast<uint16_t>(operand.index + word +
                                          (operand.isVector() ? place::scalarCount : 0)),
                    isWhole ? uint8_t{3} : halvesOf(operand.part), writes});
}

Operand Operand::word(unsigned number) const {
  Operand single = *this;
  single.value = number == 0 ? value : value >> 32;
  if (kind == Kind::Scalar || kind == Kind::Vector) {
    single.index += number;
    single.count = 1;
  }
  return single;
}

Target::Target(std::string_view gpu, unsigned waveSize)
    : arch(gpu), generation(isa::gcn::generationOf(gpu)), lanes(waveSize),
      isCdna3(isOneOf(gpu, "gfx94* gfx95* gfx9-4*")), waitRules(gpu, false) {}

Operand Target::operandOf(const model::AmdOperand &operand) const {
  namespace special = model::special;
  using Kind = Operand::Kind;
  if (!operand)
    return {};
  Operand placed{operand.isConstant() ? Kind::Constant
                 : operand.isVector() ? Kind::Vector
                                      : Kind::Scalar,
                 operand.count,
                 operand.first,
                 operand.part,
                 operand.negate,
                 operand.absolute,
                 operand.signExtend,
                 false,
                 operand.value};
  if (operand.isIn(model::RegisterFile::Agpr))
    placed.index += vgprs;
  if (!operand.isIn(model::RegisterFile::Special))
    return placed;
  if (operand.first < special::vcc) {
    placed.index += place::xnackMask - special::xnackMask;
  } else if (operand.first == special::vccIsZero || operand.first == special::execIsZero) {
    placed.kind = Kind::IsZero;
    placed.index = operand.first == special::vccIsZero ? place::vcc : place::exec;
  } else if (operand.first == special::null) {
    placed.kind = Kind::Constant;
  } else if (operand.first >= special::sharedBase && operand.first <= special::privateLimit) {
    placed.kind = Kind::Constant;
    placed.value = operand.first <= special::sharedLimit ? sharedAperture : privateAperture;
    if (operand.first == special::sharedLimit || operand.first == special::privateLimit)
      placed.value |= UINT32_MAX;
  }
  return placed;
}

bool isOneOf(std::string_view name, std::string_view list) {
  while (!list.empty()) {
    std::string_view word = list.substr(0, list.find(' '));
    if (word.ends_with('*') ? name.starts_with(word.substr(0, word.size() - 1)) : name == word)
      return true;
    list.remove_prefix(std::min(word.size() + 1, list.size()));
  }
  return false;
}

void prepare(Step &step, const Target &target) {
  step.operands = step.instruction->amd.get();
  if (!step.operands) {
    step.run = runData;
    return;
  }
  step.order = target.waitRules.orderOf(*step.instruction);
  if (step.instruction->counters != 0)
    step.counter = analysis::WaitRules::counterOfResult(*step.instruction);
  bool isKnown = false;
  if (namesTrapRegister(*step.operands))
    step.refusal = "the registers of graphics and of the trap handler";
  else
    isKnown = prepareControl(step, target) || prepareCrossLane(step, target) ||
              prepareMemory(step, target) || prepareScalar(step, target) ||
              prepareMatrix(step, target) || prepareVector(step, target);
  listUses(step);
  if (isKnown && step.refusal.empty() && fitsWave(step, target))
    return;
  if (step.refusal.empty())
    step.refusal = "this instruction";
  step.uses.clear();
  step.role = Step::Role::Control;
  step.run = refuse;
}

bool Step::writesExec() const {
  return operation.writesExec || operation.savesExec ||
         std::ranges::any_of(uses, [](RegisterUse use) {
           return use.writes && (use.slot == place::exec || use.slot == place::exec + 1);
         });
}

std::vector<bool> findEntered(std::span<const Step> steps, uint32_t entry) {
  std::vector<bool> isEntered(steps.size(), std::ranges::any_of(steps, &Step::jumpsAnywhere));
  isEntered[entry] = true;
  for (const Step &step : steps)
    if (step.target != Step::nowhere)
      isEntered[step.target] = true;
  return isEntered;
}

} // namespace kloupe::amd
