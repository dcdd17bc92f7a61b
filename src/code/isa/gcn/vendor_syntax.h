// The spelling of the listings that AMD's driver wrote.
#pragma once

#include "isa/gcn/reader.h"

namespace kloupe::isa::gcn {

/// Respells an instruction that a Reader has read from `code`.
void toVendorSyntax(model::Instruction &instruction, Code code, unsigned generation);

/// `mnemonic` without _e32, _e64, _sdwa or _dpp.
std::string_view withoutEncoding(std::string_view mnemonic);

} // namespace kloupe::isa::gcn
