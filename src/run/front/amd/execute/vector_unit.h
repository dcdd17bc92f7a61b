// Runs the vector unit's arithmetic: fetches the sources, applies a Meaning, and writes the result
// under EXEC.
#pragma once

#include "front/amd/execute/machine.h"

namespace kloupe::amd {

void runVector(Machine &machine, const Step &step);
/// Both operations read their sources before either writes.
void runVectorPair(Machine &machine, const Step &step);
/// One of those two, or a quicker way to do the same for this step.
decltype(Step::run) chooseVectorRun(const Step &step, const Target &target);

} // namespace kloupe::amd
