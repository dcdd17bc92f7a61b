// Runs the vector unit's arithmetic: fetches the sources, applies a Meaning, and writes the result
// under EXEC.
#pragma once

#include "front/amd/execute/machine.h"

namespace kloupe::amd {

/// The general way, for any operation and mode.
void runVector(Machine &machine, const Operation &operation);
/// Both operations read their sources before either writes.
void runVectorPair(Machine &machine, const Step &step);
/// Sets `run` in the step and its operations: to those two, or to quicker ways to do the same.
void chooseVectorRuns(Step &step, const Target &target);

} // namespace kloupe::amd
