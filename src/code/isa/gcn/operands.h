// Gives an instruction's operands their roles, and reads its modifiers from its words.
//
// The opcode table and LLVM both know an instruction's registers and constants, in order. Neither
// names them, but the order follows from the encoding.
#pragma once

#include "isa/gcn/reader.h"
#include "model/amd_operands.h"

namespace kloupe::isa::gcn {

struct OperandLists {
  std::vector<model::AmdOperand> results;
  std::vector<model::AmdOperand> sources;
};

model::AmdOperand registerOperand(model::Registers registers);
model::AmdOperand constantOperand(uint64_t value);

/// `code` is exactly the instruction.
model::AmdOperands arrangeOperands(OperandLists lists, std::string_view mnemonic, Code code,
                                   std::string_view arch);

} // namespace kloupe::isa::gcn
