// NVIDIA machine code as instructions. Its encoding is not public, so nvdisasm names the
// instructions; control flow is worked out here, since nvdisasm draws no graphs for older cubins.
#pragma once

#include "isa/decoder.h"

namespace kloupe::isa::sass {

/// Runs nvdisasm once, for the functions that the module still holds. Fails, saying how to get
/// it, if it is not installed.
std::unique_ptr<Decoder> makeDecoder(const model::Module &module, const DecodeOptions &options);

} // namespace kloupe::isa::sass
