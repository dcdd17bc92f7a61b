// Follows the memory operations that no wait has covered, lane by lane, and reports what uses them
// too early. The effect of each is made at once, so the results are those of the mended code.
#pragma once

#include "front/amd/execute/machine.h"

#include <span>

namespace kloupe::amd {

/// Counts the step on its counters, and notes what it fills or holds in `lanes`. `localLanes` are
/// those in which a flat access went to LDS.
void issue(Wave &wave, const Target &target, const Step &step, LaneMask lanes, LaneMask localLanes);
inline void issue(Machine &machine, const Step &step, LaneMask lanes, LaneMask localLanes = 0) {
  if (machine.followsWaits)
    issue(machine.wave, machine.target, step, lanes, localLanes);
}
void wait(Wave &wave, const model::Waits &waits);

/// Whether one of the two checks below would report the step, with any EXEC.
bool mayComeEarly(Wave &wave, std::span<const Step> steps, const Step &step, const Target &target);

/// For the current step, before it runs.
void checkUses(Machine &machine, std::span<const RegisterUse> uses);
/// The same for operands that an index has chosen.
void checkIndexedUses(Machine &machine, std::span<const Operand> sources, const Operand &result);
void checkBarrier(Machine &machine);

} // namespace kloupe::amd
