// What an instruction's text has that LLVM's parser must not see: our two modifiers, and the
// vendor's spellings.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kloupe::assemble {

/// `spare_bits(12, 57)` flips those bits of the encoding, which no operand stands for.
constexpr std::string_view spareBitsModifier = "spare_bits";
/// `unchecked` encodes a gfx6/gfx7 instruction from our table, without LLVM's rules on operands.
constexpr std::string_view uncheckedModifier = "unchecked";

struct Statement {
  std::string operands; ///< As LLVM takes them.
  std::vector<unsigned> spareBits;
  bool unchecked = false;
};

/// Nothing if LLVM takes `operands` as they are. Fails on a malformed modifier.
std::optional<Statement> rewriteStatement(std::string_view mnemonic, std::string_view operands,
                                          bool isVendors);

} // namespace kloupe::assemble
