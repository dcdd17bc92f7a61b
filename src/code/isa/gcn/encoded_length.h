// How long an instruction is, from its encoding alone: also where its opcode or operands are
// unknown.
#pragma once

#include "isa/gcn/reader.h"

namespace kloupe::isa::gcn {

/// In bytes, with any literal, but no more than the whole words of `code`. 4 if the first word
/// belongs to no encoding of this generation.
unsigned encodedLength(Code code, unsigned generation);

} // namespace kloupe::isa::gcn
