// The quickest way through arithmetic. Most instructions work on whole registers that are set and
// not in flight, in the usual modes. All that they need then lies in one short array, and a run of
// them touches neither their Steps nor the Machine.
#pragma once

#include "front/amd/execute/machine.h"

#include <span>

namespace kloupe::amd {

struct DirectStep {
  Direct first; ///< Without a `run` if the step has to take the long way.
  SlotFilter usesFilter;
  const DirectStep *next = nullptr; ///< Past the idle steps after it.
  uint32_t waitStates = 0;          ///< With theirs.
  Direct second;
};

/// Fills in Operation::direct, if the meaning and the operands allow it. `lanes` is 0 for the
/// scalar unit.
void planDirect(Operation &operation, unsigned lanes);
std::vector<DirectStep> listDirectSteps(std::span<const Step> steps);

/// Runs up to the first step that has to take the long way.
void runDirectSteps(Machine &machine);

} // namespace kloupe::amd
