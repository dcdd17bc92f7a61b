#include "front/amd/execute/wave_code.h"

#include "device/counter.h"
#include "device/group.h"
#include "front/amd/execute/wait_proof.h"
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

} // namespace

bool takesOnlyTheLongWay() {
  const char *setting = std::getenv("KLOUPE_THREADED");
  return setting && setting == std::string_view("0");
}

WaveCode::WaveCode(std::shared_ptr<const LoadedKernel> loaded, const engine::Variant &variant,
                   std::vector<Tally> counted)
    : kernel(std::move(loaded)), tallies(std::move(counted)) {
  spillSize = waveBytes(*kernel);
  if (variant.profile)
    onlyCounting.emplace(kernel->steps, kernel->entry, kernel->target,
                         Chain::Options{.tallies = tallies, .onlyCounts = true});
  if (variant.debug || takesOnlyTheLongWay())
    return;
  const WaitProof proof = proveWaits(kernel->steps, kernel->entry, kernel->target);
  // Only the quick form can give up if a flat access goes to LDS after all.
  followsWaits =
      proof == WaitProof::None || (proof == WaitProof::IfFlatIsGlobal && !variant.tagsRaces);
  const bool setsMode = std::ranges::any_of(kernel->steps, [](const Step &step) {
    return step.operands && isOneOf(step.operands->name, "s_setreg* s_denorm_mode");
  });
  for (const bool flushes : {false, true})
    if (setsMode || flushes == mode::flushesFloats(kernel->start.mode))
      chains.at(flushes).emplace(kernel->steps, kernel->entry, kernel->target,
                                 Chain::Options{flushes, followsWaits, tallies});
}

engine::abi::ItemState WaveCode::run(Machine &machine) const {
  Wave &wave = machine.wave;
  while (!machine.pause) {
    const std::optional<Chain> &usual = chains[mode::flushesFloats(wave.mode)];
    const std::optional<Chain> &chain = usual && mode::isUsual(wave.mode) ? usual : onlyCounting;
    if (chain && !chain->run(machine))
      continue;
    if (beforeStep)
      beforeStep(machine);
    if (machine.pause)
      break;
    const Step &step = machine.steps[wave.next++];
    machine.current = &step;
    if (step.isSuspect) [[unlikely]]
      checkSuspect(machine, step);
    if (step.usesFilter.mayShare(wave.pending)) [[unlikely]]
      checkUses(machine, step.uses);
    step.run(machine, step);
    ++wave.executed;
    wave.clock += step.waitStates;
    if (step.startsHazard) [[unlikely]]
      wave.recent[wave.recentCount++ % wave.recent.size()] = {step.index, wave.clock};
  }
  return *machine.pause;
}

void WaveCode::prepare(engine::Binding &binding) const {
  kernel->executed = 0;
  binding.prepared = Dispatch(*kernel, binding);
}

void WaveCode::step(engine::abi::Context &context, uint32_t begin, uint32_t end) const {
  engine::Group &group = *context.group;
  uint64_t executed = 0;
  Windows windows;
  uint32_t stretch = 0;
  for (uint32_t item = begin; item < end && !group.isStopped(); ++item) {
    if (group.isFinished(item))
      continue;
    context.item = item;
    Machine machine(*kernel, group, context.spills + item * spillSize, windows, followsWaits);
    if (!tallies.empty()) {
      machine.counter = &engine::runningCounter();
      machine.tallies = tallies.data();
    }
    if (context.states[item] == engine::abi::itemFresh)
      startWave(machine);
    if (std::exchange(stretch, machine.wave.barriers) != machine.wave.barriers)
      windows.open = {};
    context.states[item] = run(machine);
    // Only the first wave's reads leave tags where nothing has been written.
    if (item == 0 && std::ranges::any_of(windows.open, &Window::needsScreen))
      windows.open = {};
    if (context.states[item] == engine::abi::itemFinished)
      executed += machine.wave.executed;
  }
  if (executed != 0)
    kernel->executed.fetch_add(executed, std::memory_order_relaxed);
}

} // namespace kloupe::amd
