// The common case of scalar memory: a load of set dwords that no check has to hear of.
#pragma once

#include "front/amd/execute/link.h"

namespace kloupe::amd {

/// `link` calls Step::run. It is changed to one that first tries this, if the step suits it.
void linkScalarLoad(const Step &step, Link &link);

} // namespace kloupe::amd
