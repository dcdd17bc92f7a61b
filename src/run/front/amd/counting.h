// Tells a profile what the waves of a kernel do.
#pragma once

#include "front/amd/execute/wave_code.h"

namespace kloupe::amd {

std::unique_ptr<engine::Code> withCounting(std::unique_ptr<WaveCode> code,
                                           const engine::KernelInfo &info);

} // namespace kloupe::amd
