// Encodes gfx6/gfx7 instructions that LLVM's assembler lacks or refuses. It knows no syntax of its
// own: for each field it looks for the value that the printer spells as the text does.
#pragma once

#include "isa/gcn/operand_printer.h"

#include <map>

namespace kloupe::isa::gcn {

class TableEncoder {
public:
  explicit TableEncoder(unsigned generation);

  /// Whether only this encoder knows the instruction.
  bool isUnknownToLlvm(std::string_view mnemonic) const;
  /// Operands are spelled as in a listing, with no symbols or expressions. Fails, saying why.
  std::vector<uint8_t> encode(std::string_view mnemonic, std::string_view operands) const;

private:
  const Opcode *find(std::string_view mnemonic) const;

  OperandPrinter printer;
  std::map<std::string, const Opcode *, std::less<>> byMnemonic;
};

} // namespace kloupe::isa::gcn
