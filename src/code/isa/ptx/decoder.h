// The statements of a PTX module as instructions.
#pragma once

#include "isa/decoder.h"

namespace kloupe::isa::ptx {

std::unique_ptr<Decoder> makeDecoder(const model::Module &module, const DecodeOptions &options);

} // namespace kloupe::isa::ptx
