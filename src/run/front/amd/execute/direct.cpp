#include "front/amd/execute/direct.h"

#include "front/amd/execute/vector_unit.h"
#include "front/amd/load/loaded_kernel.h"

namespace kloupe::amd {
namespace {

unsigned wordsOf(unsigned bits) { return bits == 64 ? 2 : 1; }

std::optional<Direct::Source> sourceOf(const Operand &operand, unsigned bits) {
  const auto modifiers = static_cast<uint8_t>((operand.negate ? Direct::negate : 0) |
                                              (operand.absolute ? Direct::absolute : 0));
  const auto constant = static_cast<int32_t>(operand.value);
  if (operand.isVector() || (operand.isScalar() && operand.count == wordsOf(bits)))
    return Direct::Source{0, operand.index, operand.isVector(), modifiers};
  if (operand.kind == Operand::Kind::Constant &&
      (bits < 64 || constant == static_cast<int64_t>(operand.value)))
    return Direct::Source{constant, place::zero, false, modifiers};
  return std::nullopt;
}

std::optional<uint16_t> scalarResultOf(const Operand &operand, unsigned bits) {
  if (!operand.isScalar())
    return place::nowhere;
  return operand.count == wordsOf(bits) ? std::optional(operand.index) : std::nullopt;
}

} // namespace

void planDirect(Operation &operation, unsigned lanes) {
  const Meaning &meaning = *operation.meaning;
  Direct direct{.run = meaning.direct.at(lanes == 64),
                .exec = operation.writesExec ? place::exec : place::nowhere};
  for (unsigned index = 0; index < meaning.sourceCount; ++index) {
    const Type type = meaning.sources[index];
    const auto source =
        sourceOf(operation.sources[index], type == Type::Bit ? lanes : bitsOf(type));
    if (!source || (lanes == 0 && source->isVector))
      return;
    direct.sources.at(index) = *source;
  }
  const auto result = lanes != 0 ? operation.result.index
                                 : scalarResultOf(operation.result, bitsOf(meaning.result));
  const auto bit = scalarResultOf(operation.bit, lanes);
  if (!result || !bit)
    return;
  direct.result = *result;
  direct.bit = *bit;
  operation.direct = direct;
}

std::vector<DirectStep> listDirectSteps(std::span<const Step> steps) {
  std::vector<DirectStep> list(steps.size());
  for (const Step &step : steps)
    if (step.operation.direct.run && !step.isSuspect && !step.startsHazard &&
        step.refusal.empty() && step.run != runVectorPair &&
        (!step.second || step.second->direct.run))
      list[step.index] = {step.operation.direct, step.usesFilter,
                          &list.at(step.index + 1 + step.idleSteps),
                          uint32_t{step.waitStates} + step.idleStates,
                          step.second ? step.second->direct : Direct{}};
  return list;
}

void runDirectSteps(Machine &machine) {
  Wave &wave = machine.wave;
  const DirectStep *const steps = machine.kernel.directSteps.data(), *step = steps + wave.next;
  if (!mode::isUsual(wave.mode))
    return;
  uint64_t waitStates = 0;
  for (; step->first.run && !step->usesFilter.mayShare(wave.pending) &&
         step->first.run(wave, step->first);
       step = step->next) {
    if (step->second.run && !step->second.run(wave, step->second)) [[unlikely]] {
      machine.current = &machine.kernel.steps[step - steps];
      runVector(machine, *machine.current->second);
    }
    waitStates += step->waitStates;
  }
  wave.clock += waitStates;
  const uint32_t start = std::exchange(wave.next, step - steps);
  wave.executed += wave.next - start;
}

} // namespace kloupe::amd
