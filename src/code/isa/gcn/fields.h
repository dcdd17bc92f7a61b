// The bit layout of each gfx6/gfx7 encoding, under the names that opcode_rows.cpp uses.
#pragma once

#include "isa/gcn/opcode_table.h"

namespace kloupe::isa::gcn {

struct Layout {
  Encoding encoding;
  uint32_t prefix; ///< The top `prefixBits` bits of the first word.
  uint8_t prefixBits;
  BitField opcode;
  uint8_t size;
  /// What follows the operands of every opcode that has any.
  std::string_view tail;
};

/// Longer prefixes come before those that they extend.
std::span<const Layout> layouts();
const Layout &layoutOf(Encoding encoding);

/// The operands that `written` describes (see OpcodeRow::operands), and the encoding's tail.
std::vector<Operand> parseOperands(Encoding encoding, std::string_view written);

/// Fields that change how others are read.
namespace field {
constexpr BitField bufferOffen{12, 1};
constexpr BitField bufferIdxen{13, 1};
constexpr BitField bufferGlc{14, 1};
constexpr BitField bufferAddr64{15, 1};
constexpr BitField bufferLds{16, 1};
constexpr BitField bufferTfe{55, 1};
constexpr BitField flatGlc{16, 1};
constexpr BitField imageMask{8, 4};
constexpr BitField imageGlc{13, 1};
constexpr BitField imageTfe{16, 1};
constexpr BitField exportEnable{0, 4};
constexpr BitField exportCompressed{10, 1};
constexpr BitField secondWord{32, 32};
} // namespace field

} // namespace kloupe::isa::gcn
