#include "front/amd/execute/wait_proof.h"

#include "front/amd/execute/waits.h"

#include <algorithm>
#include <map>
#include <memory>
#include <set>

namespace kloupe::amd {
namespace {

/// The serials are as if Wave::issued were all zero, so the greatest has had the fewest after it.
using State = std::vector<InFlight>;

bool isFlat(const Step &step) { return step.instruction->space == model::Space::Generic; }

/// Which registers are then used shows only as a wave runs.
bool indexesRegisters(const Step &step) {
  return step.operands && isOneOf(step.operands->name, "v_movrel* s_movrel* s_set_gpr_idx_on");
}

class Prover {
public:
  Prover(std::span<const Step> code, const Target &gpu)
      : steps(code), target(gpu), wave(std::make_unique<Wave>()), budget(16 * code.size() + 4096) {
    for (const Step &step : steps)
      if (step.target != Step::nowhere)
        isJoin.insert(step.target);
  }

  bool proves(uint32_t entry) {
    atJoin[entry] = {};
    for (waiting = {entry}; !waiting.empty();)
      if (!follow(waiting.extract(waiting.begin()).value()))
        return false;
    return true;
  }

private:
  /// Up to where paths meet, or the wave ends.
  bool follow(uint32_t first) {
    restore(atJoin[first]);
    for (const Step &step : steps.subspan(first)) {
      if (step.index != first && isJoin.contains(step.index)) {
        join(step.index);
        break;
      }
      // A full list would forget its oldest entry.
      if (budget-- == 0 || wave->inFlightCount > Wave::mostInFlight / 2 ||
          mayComeEarly(*wave, steps, step, target))
        return false;
      if (step.role == Step::Role::Wait)
        wait(*wave, step.instruction->waits);
      // From gfx10 on, one lane of a flat access stands for those that go to LDS.
      if (step.instruction->counters != 0)
        issue(*wave, target, step, lowBits(target.lanes), isFlat(step) && target.generation >= 10);
      if (step.target != Step::nowhere)
        join(step.target);
      if (step.operands && isOneOf(step.operands->name, "s_branch s_endpgm"))
        break;
    }
    return true;
  }

  void restore(const State &state) {
    wave->issued = {};
    wave->pending = {};
    wave->inFlightCount = state.size();
    std::ranges::copy(state, wave->inFlight.begin());
    for (const InFlight &entry : state)
      wave->pending.add(entry.filter);
  }

  void join(uint32_t step) {
    auto [place, hasChanged] = atJoin.try_emplace(step);
    State &state = place->second;
    auto raise = [&](uint32_t &serial, uint32_t other) {
      if (static_cast<int32_t>(other - serial) > 0) {
        serial = other;
        hasChanged = true;
      }
    };
    for (InFlight entry : std::span(wave->inFlight).first(wave->inFlightCount)) {
      entry.serial -= wave->issuedOn(entry.counter, entry.order);
      entry.storeSerial -= wave->issuedOn(model::Counter::VectorLoad, analysis::Order::Vector);
      const auto known = std::ranges::find_if(state, [&](const InFlight &other) {
        return other.step == entry.step && other.kind == entry.kind &&
               other.counter == entry.counter;
      });
      if (known != state.end()) {
        raise(known->serial, entry.serial);
        raise(known->storeSerial, entry.storeSerial);
      } else if (state.size() < Wave::mostInFlight) {
        state.push_back(entry);
        hasChanged = true;
      }
    }
    if (hasChanged)
      waiting.insert(step);
  }

  const std::span<const Step> steps;
  const Target &target;
  const std::unique_ptr<Wave> wave;
  size_t budget;
  std::set<uint32_t> isJoin, waiting;
  std::map<uint32_t, State> atJoin;
};

} // namespace

WaitProof proveWaits(std::span<const Step> steps, uint32_t entry, const Target &target) {
  const bool hasFlat = std::ranges::any_of(steps, isFlat);
  // On gfx9 a flat access is likely to reach LDS, and then finishes out of order.
  if (std::ranges::any_of(steps, &Step::jumpsAnywhere) ||
      std::ranges::any_of(steps, indexesRegisters) || (hasFlat && target.generation == 9) ||
      !Prover(steps, target).proves(entry))
    return WaitProof::None;
  return hasFlat && target.generation < 9 ? WaitProof::IfFlatIsGlobal : WaitProof::Whole;
}

} // namespace kloupe::amd
