// Each lane's scratch, which lies behind its wave's vector registers.
#pragma once

#include "front/amd/execute/wave.h"

namespace kloupe::amd {

struct LoadedKernel;

/// The lane's first byte. Those before `end` may be used, and their unset bits follow at a distance
/// of LoadedKernel::scratchBytes.
uint8_t *scratchOf(const LoadedKernel &kernel, Wave &wave, unsigned lane, uint64_t end,
                   bool tracksUnset);

} // namespace kloupe::amd
