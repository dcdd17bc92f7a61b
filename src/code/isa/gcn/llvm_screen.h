// What must be known about AMD words before and after LLVM's disassembler sees them.
#pragma once

#include "isa/gcn/reader.h"

#include <vector>

namespace kloupe::isa::gcn {

/// Whether LLVM would crash on these words. None of them is an instruction.
bool crashesLlvm(Code code, unsigned generation);

/// Whether this is an instruction with a 16-bit constant from 128 to 255, which LLVM takes for an
/// operand code: it prints another value, or crashes.
bool hasMisreadConstant(uint64_t words, unsigned generation);

/// Fields of the first two words that some opcodes of this encoding do not use, as masks. The
/// hardware ignores them, and compilers other than LLVM leave values there, which LLVM rejects.
std::vector<uint64_t> optionalFields(uint32_t firstWord, unsigned generation);

} // namespace kloupe::isa::gcn
