// Reducing a launch of PTX. No step adds or removes an instruction of a function that stays, so an
// instruction keeps its address.
#pragma once

#include "reduce/reduce.h"

namespace kloupe::reduce {

Reproducer reducePtx(launch::Launch launch, const Options &options);

} // namespace kloupe::reduce
