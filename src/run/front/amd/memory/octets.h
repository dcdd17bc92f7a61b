// The commonest accesses of all: dwords under a full EXEC, where each eight lanes touch eight
// neighbours, or each eight read one. Only the first lane of each such octet then needs a look.
#pragma once

#include "front/amd/execute/link.h"

#include <span>

namespace kloupe::amd {

/// The last link calls Step::run. It is changed to one that first tries this, if the step suits it.
/// `counts` is for a profile.
void linkOctets(const Step &step, const Target &target, bool counts, std::span<Link> chain);

} // namespace kloupe::amd
