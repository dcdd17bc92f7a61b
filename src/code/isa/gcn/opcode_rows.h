// The source form of the gfx6/gfx7 opcode table. opcode_table.cpp expands it.
#pragma once

#include "isa/gcn/opcode_table.h"

#include <span>
#include <string_view>

namespace kloupe::isa::gcn {

enum class Availability : uint8_t { Both, Gfx6Only, Gfx7Only };

/// Opcodes of one encoding that take the same operands.
struct OpcodeRow {
  Encoding encoding;
  /// The operands in written order, each FIELD[:TYPE[:ACCESS]]. The fields of each encoding are in
  /// fields.cpp. TYPE is bN or fN for N bits; ACCESS (r, w, rw) overrides the field's own.
  std::string_view operands;
  /// Mnemonics with consecutive opcodes; a number sets the next opcode. A `*` stands for each
  /// comparison in turn, and a leading `?` marks what AMD's manuals list and LLVM does not.
  std::string_view mnemonics;
  Availability availability = Availability::Both;
};

std::span<const OpcodeRow> opcodeRows();

} // namespace kloupe::isa::gcn
