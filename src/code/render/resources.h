// A function's resources in words.
#pragma once

#include "model/module.h"

namespace kloupe::render {

/// Whether to say that a kernel takes no LDS, for example.
enum class Zeros : uint8_t { Hidden, Shown };

/// "4 VGPRs, 18 SGPRs, 256 bytes of LDS", in the terms of the GPU's vendor.
std::string describeResources(const model::Resources &resources, model::Isa isa, Zeros zeros);

} // namespace kloupe::render
