// The Decoder of every AMD GPU from gfx6 on.
#pragma once

#include "isa/decoder.h"

namespace kloupe::isa::gcn {

/// Calls and far jumps through s_getpc are followed only with DecodeOptions::effects.
std::unique_ptr<Decoder> makeAmdDecoder(const model::Module &module, const DecodeOptions &options);

} // namespace kloupe::isa::gcn
