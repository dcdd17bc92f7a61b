// A function's resources in words.
#pragma once

#include "model/module.h"

namespace kloupe::render {

/// Whether to say that a kernel takes no LDS, for example.
enum class Zeros : uint8_t { Hidden, Shown };

/// "4 VGPRs, 18 SGPRs, 256 bytes of LDS", in the terms of the GPU's vendor.
std::string describeResources(const model::Module &module, const model::Resources &resources,
                              Zeros zeros);

/// The VGPRs as Clang counts them. From gfx90a on, the count in a file includes the AGPRs.
std::optional<uint32_t> plainVgprs(std::string_view arch, const model::Resources &resources);

} // namespace kloupe::render
