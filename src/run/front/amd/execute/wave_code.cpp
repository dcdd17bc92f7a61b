#include "front/amd/execute/wave_code.h"

#include "device/group.h"
#include "front/amd/execute/waits.h"
#include "front/amd/load/dispatch.h"

namespace kloupe::amd {
namespace {

using findings::Finding;
using findings::FindingKind;

/// What `verify` finds on some path is reported once a wave takes such a path.
void checkSuspect(Machine &machine, const Step &step) {
  const Wave &wave = machine.wave;
  if (!step.undeclared.empty())
    machine.report(FindingKind::UndeclaredRegister, std::nullopt,
                   [&](Finding &finding) { finding.message = step.undeclared; });
  const auto recent =
      std::span(wave.recent).first(std::min<size_t>(wave.recentCount, wave.recent.size()));
  for (const Hazard &hazard : step.hazards)
    if (std::ranges::any_of(recent, [&](auto entry) {
          return entry.first == hazard.earlier &&
                 static_cast<uint32_t>(wave.clock) - entry.second < hazard.waitStates;
        }))
      machine.report(FindingKind::Hazard, std::nullopt, [&](Finding &finding) {
        finding.message = hazard.reason;
        finding.related = {"this is too near before it", machine.stackOf(hazard.earlier)};
      });
}

/// Up to the wave's end, or to where it waits.
template <bool isWatched> engine::abi::ItemState run(Machine &machine, const WaveCode &code) {
  Wave &wave = machine.wave;
  const Step *steps = machine.kernel.steps.data();
  const DirectStep *directSteps = machine.kernel.directSteps.data();
  while (!machine.pause) {
    if (isWatched && code.beforeStep) {
      code.beforeStep(machine);
      if (machine.pause)
        break;
    }
    if (!isWatched && directSteps[wave.next].first.run)
      runDirectSteps(machine);
    const Step &step = steps[wave.next];
    const unsigned count = isWatched ? 1 : 1 + step.idleSteps;
    wave.next += count;
    machine.current = &step;
    if (step.isSuspect) [[unlikely]]
      checkSuspect(machine, step);
    if (step.usesFilter.mayShare(wave.pending)) [[unlikely]]
      checkUses(machine, step.uses);
    if (isWatched && code.runStep)
      code.runStep(machine, step);
    else
      step.run(machine, step);
    wave.executed += count;
    wave.clock += step.waitStates;
    if (step.startsHazard) [[unlikely]]
      wave.recent[wave.recentCount++ % wave.recent.size()] = {step.index, wave.clock};
    if constexpr (!isWatched)
      wave.clock += step.idleStates;
  }
  return *machine.pause;
}

} // namespace

WaveCode::WaveCode(std::shared_ptr<const LoadedKernel> loaded) : kernel(std::move(loaded)) {
  spillSize = waveBytes(*kernel);
}

void WaveCode::prepare(engine::Binding &binding) const {
  kernel->executed = 0;
  binding.prepared = Dispatch(*kernel, binding);
}

void WaveCode::step(engine::abi::Context &context, uint32_t begin, uint32_t end) const {
  engine::Group &group = *context.group;
  uint64_t executed = 0;
  for (uint32_t item = begin; item < end && !group.isStopped(); ++item) {
    if (group.isFinished(item))
      continue;
    context.item = item;
    Machine machine(*kernel, group, context.spills + item * spillSize);
    if (context.states[item] == engine::abi::itemFresh)
      startWave(machine);
    context.states[item] =
        beforeStep || runStep ? run<true>(machine, *this) : run<false>(machine, *this);
    if (context.states[item] == engine::abi::itemFinished)
      executed += machine.wave.executed;
  }
  if (executed != 0)
    kernel->executed.fetch_add(executed, std::memory_order_relaxed);
}

} // namespace kloupe::amd
