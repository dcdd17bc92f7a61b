// The commonest accesses of all: dwords under a full EXEC, where each eight lanes touch eight
// neighbours, or each eight read one. Only the first lane of each such octet then needs a look.
#pragma once

#include "front/amd/execute/link.h"

namespace kloupe::amd {

/// Changes a link that calls Step::run to one that first tries this, if the step suits it.
void linkOctets(const Step &step, const Target &target, Link &link);

} // namespace kloupe::amd
