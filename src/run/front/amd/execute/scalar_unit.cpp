// Runs the scalar unit's arithmetic.
#include "front/amd/execute/machine.h"
#include "front/amd/execute/waits.h"

namespace kloupe::amd {
namespace {

using model::AmdEncoding;

struct Outcome {
  ScalarValue value;
  ScalarValue bit;
  Origin origin;
};

WithBit<uint64_t> evaluate(const Meaning &meaning, const std::array<uint64_t, 4> &sources) {
  WithBit<uint64_t> result = meaning.onScalars(sources);
  if (meaning.traits & trait::setsScc)
    result.bit = result.value != 0;
  return result;
}

void findUnset(const Machine &machine, const Operation &operation, Outcome &outcome) {
  const Meaning &meaning = *operation.meaning;
  for (unsigned trial = 0; trial < unsetTrials; ++trial) {
    std::array<uint64_t, 4> sources{};
    for (unsigned index = 0; index < meaning.sourceCount; ++index) {
      ScalarValue source = machine.readScalar(operation.sources[index]);
      sources[index] = (source.bits & ~source.unset) |
                       (trialBits(trial, operation.sources[index]) & source.unset);
    }
    WithBit<uint64_t> other = evaluate(meaning, sources);
    outcome.value.unset |= other.value ^ outcome.value.bits;
    outcome.bit.unset |= uint64_t{other.bit} ^ outcome.bit.bits;
  }
  // No trial would hit on the one value that an unset register is compared with.
  if (meaning.result == Type::None &&
      (machine.readScalar(operation.sources[0]).unset == UINT32_MAX ||
       machine.readScalar(operation.sources[1]).unset == UINT32_MAX))
    outcome.bit.unset |= !contains(machine.current->operands->name, "_u64");
  outcome.origin = machine.originOf(operation, 0);
  outcome.origin.isComputed |= (meaning.traits & trait::moves) == 0;
}

Outcome compute(const Machine &machine, const Operation &operation) {
  std::array<uint64_t, 4> sources{};
  uint64_t unset = 0;
  for (unsigned index = 0; index < operation.meaning->sourceCount; ++index) {
    ScalarValue source = machine.readScalar(operation.sources[index]);
    sources[index] = source.bits;
    unset |= source.unset;
  }
  WithBit<uint64_t> result = evaluate(*operation.meaning, sources);
  Outcome outcome{{result.value}, {result.bit}};
  if (unset != 0) [[unlikely]]
    findUnset(machine, operation, outcome);
  return outcome;
}

void runPlain(Machine &machine, const Step &step) {
  const Operation &operation = step.operation;
  Outcome outcome = compute(machine, operation);
  machine.writeScalar(operation.result, outcome.value, outcome.origin);
  machine.writeScalar(operation.bit, outcome.bit, outcome.origin);
}

void runOnExec(Machine &machine, const Step &step) {
  const Operation &operation = step.operation;
  const Operand &exec = operation.sources[1];
  Outcome outcome = compute(machine, operation);
  ScalarValue old = machine.readScalar(exec);
  machine.writeScalar(exec, outcome.value, outcome.origin);
  machine.writeScalar(operation.result,
                      operation.savesExec ? old : ScalarValue{outcome.value.bits});
  machine.writeScalar(operation.bit, {outcome.bit.bits});
}

void runRelative(Machine &machine, const Step &step) {
  const Relative move = relativeOperands(machine, step);
  const auto &source = move.source, &result = move.result;
  if (!result)
    return machine.report(
        findings::FindingKind::UndeclaredRegister, std::nullopt, [&](auto &finding) {
          finding.message = fmt::format("writes past the last SGPR, since m0 is {}", move.m0);
        });
  checkIndexedUses(machine, std::array{source.value_or(Operand())}, *result);
  if (source)
    machine.writeScalar(*result, machine.readScalar(*source), machine.originOf(*source));
  else
    machine.writeScalar(*result, {0, machine.tracksUnset ? ~uint64_t{0} : 0},
                        {.kind = Origin::Kind::PastEnd, .step = step.index});
}

} // namespace

bool prepareScalar(Step &step, const Target &target) {
  const model::AmdOperands &operands = *step.operands;
  if (!operands.isScalarAlu())
    return false;
  Operation &operation = step.operation;
  operation.result = target.operandOf(operands.result);
  std::vector<Operand> given;
  for (const model::AmdOperand &source : operands.sources)
    if (source)
      given.push_back(target.operandOf(source));
  std::string name = operands.name;
  if (name.starts_with("s_movrel") && !given.empty()) {
    operation.sources[0] = given[0];
    step.run = runRelative;
    return true;
  }
  if (operands.encoding == AmdEncoding::Sopk)
    given.push_back(Operand::constant(name.ends_with("_u32") ? operands.immediate
                                                             : signExtend(operands.immediate, 16)));

  for (std::string_view infix : {"_saveexec", "_wrexec"})
    if (size_t at = name.find(infix); at != std::string::npos) {
      name.erase(at, infix.size());
      given.push_back(Operand::scalar(place::exec, name.ends_with("64") ? 2 : 1));
      operation.savesExec = infix == "_saveexec";
      step.run = runOnExec;
    }
  const Meaning *meaning = findMeaning(name);
  if (!meaning || !meaning->onScalars)
    return false;
  if (meaning->traits & trait::accumulates)
    given.push_back(operation.result);
  auto next = given.begin();
  for (unsigned index = 0; index < meaning->sourceCount; ++index) {
    Operand &source = operation.sources[index];
    if (meaning->sources[index] == Type::Bit)
      source = Operand::scalar(place::scc);
    else if (next != given.end())
      source = *next++;
    if (meaning->sources[index] == Type::Signed64 && source.value >> 32 == 0)
      source.value = signExtend(source.value, 32);
  }
  operation.meaning = meaning;
  if (meaning->givesBit || (meaning->traits & trait::setsScc))
    operation.bit = Operand::scalar(place::scc);
  operation.isUniform = true;
  operation.hasLink = !step.run || operation.savesExec;
  if (!step.run)
    step.run = runPlain;
  return true;
}

} // namespace kloupe::amd
