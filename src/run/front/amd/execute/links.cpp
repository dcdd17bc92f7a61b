#include "front/amd/execute/links.h"

#include "front/amd/execute/machine.h"

namespace kloupe::amd::links {
namespace {

template <unsigned lanes>
const Link *runReadExec(const Link *link, Wave &wave, LaneMask exec, Machine &machine) {
  exec = scalarAt<lanes>(wave.scalars, place::exec);
  // With a branch, the links after it need not wait for the mask.
  if (exec == lowBits(lanes)) [[likely]]
    KLOUPE_FOLLOW(link + link->constants[0]);
  KLOUPE_FOLLOW(link + link->constants[1]);
}

template <unsigned bits, bool ifZero>
const Link *runBranch(const Link *link, Wave &wave, LaneMask exec, Machine &machine) {
  if (scalarAt<bits>(wave.scalarUnset, link->sources[0]) != 0) [[unlikely]]
    return link;
  if ((scalarAt<bits>(wave.scalars, link->sources[0]) == 0) != ifZero)
    KLOUPE_FOLLOW(link + 1);
  if (link->result != 0) {
    if (machine.endsTurn(link->result)) [[unlikely]]
      return link;
    ++wave.loops;
  }
  wave.executed += link->constants[1];
  wave.clock += std::bit_cast<std::array<int32_t, 2>>(link->sources)[1];
  KLOUPE_FOLLOW(link + link->constants[0]);
}

template <unsigned lanes, bool flushes>
[[gnu::always_inline]] inline void fill(const Link &link, Wave &wave, LaneMask) {
  const uint32_t value = wave.scalars[link.sources[0]] | link.constants[0];
  VectorRegister &to = *vectorAt(wave, link.result);
  to.unsetLanes = wave.scalarUnset[link.sources[0]] != 0 ? lowBits(lanes) : 0;
  std::fill_n(to.lanes.begin(), lanes, flushes ? flushedBits(value) : value);
}

template <unsigned lanes, bool flushes>
[[gnu::always_inline]] inline void change(const Link &link, Wave &wave, LaneMask) {
  const VectorRegister &from = *vectorAt(wave, link.sources[0]);
  VectorRegister &to = *vectorAt(wave, link.result);
  const uint32_t kept = link.constants[0], flipped = link.constants[1];
  to.unsetLanes = from.unsetLanes;
#pragma clang loop vectorize(assume_safety)
  for (size_t lane = 0; lane < lanes; ++lane)
    to.lanes[lane] =
        ((flushes ? flushedBits(from.lanes[lane]) : from.lanes[lane]) & kept) ^ flipped;
}

template <unsigned lanes>
[[gnu::always_inline]] inline void copyActive(const Link &link, Wave &wave, LaneMask exec) {
  VectorRegister &to = *vectorAt(wave, link.result);
  amd::merge(to.lanes.data(), vectorAt(wave, link.sources[0])->lanes.data(), exec & lowBits(lanes));
  to.unsetLanes &= ~exec;
}

/// Only a processor with AVX2 has links for the vector unit.
template <auto work>
KLOUPE_WIDE const Link *runOnLanes(const Link *link, Wave &wave, LaneMask exec, Machine &machine) {
  work(*link, wave, exec);
  KLOUPE_FOLLOW(link + 1);
}

} // namespace

const Link *stop(const Link *link, Wave &, LaneMask, Machine &) { return link; }

const Link *guard(const Link *link, Wave &wave, LaneMask exec, Machine &machine) {
  if (machine.steps[link->step].usesFilter.mayShare(wave.pending)) [[unlikely]]
    return link;
  KLOUPE_FOLLOW(link + 1);
}

const Link *call(const Link *link, Wave &wave, LaneMask exec, Machine &machine) {
  const Step &step = machine.steps[link->step];
  machine.current = &step;
  step.run(machine, step);
  if (machine.pause || machine.exec() != exec)
    return nullptr;
  KLOUPE_FOLLOW(link + 1);
}

LinkRun readExec(unsigned lanes) { return lanes == 32 ? runReadExec<32> : runReadExec<64>; }

void aim(Link &branch, const Step &from, const Step &to, int32_t distance) {
  const auto states = static_cast<int32_t>(from.statesBefore + from.waitStates - to.statesBefore);
  std::memcpy(&branch.sources[2], &states, sizeof states);
  branch.constants = {distance, static_cast<int32_t>(from.index + 1 - to.index)};
  branch.result = to.index <= from.index ? from.loopsInTurn() : 0;
}

LinkRun branch(unsigned bits, bool ifZero) {
  if (bits == 32)
    return ifZero ? runBranch<32, true> : runBranch<32, false>;
  return ifZero ? runBranch<64, true> : runBranch<64, false>;
}

LinkRun spread(unsigned lanes, bool flushes) {
  if (lanes == 32)
    return flushes ? runOnLanes<fill<32, true>> : runOnLanes<fill<32, false>>;
  return flushes ? runOnLanes<fill<64, true>> : runOnLanes<fill<64, false>>;
}

LinkRun modify(unsigned lanes, bool flushes) {
  if (lanes == 32)
    return flushes ? runOnLanes<change<32, true>> : runOnLanes<change<32, false>>;
  return flushes ? runOnLanes<change<64, true>> : runOnLanes<change<64, false>>;
}

LinkRun merge(unsigned lanes) {
  return lanes == 32 ? runOnLanes<copyActive<32>> : runOnLanes<copyActive<64>>;
}

} // namespace kloupe::amd::links
