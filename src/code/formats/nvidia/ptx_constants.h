// PTX's literals and constant expressions, which have C's operators and 64-bit values.
#pragma once

#include "formats/nvidia/ptx_lexer.h"

namespace kloupe::formats::nvidia {

struct PtxConstant {
  enum Kind : uint8_t {
    Signed,
    Unsigned,
    Single, ///< 0f3F800000, which keeps its exact bits.
    Double,
  };

  Kind kind = Signed;
  uint64_t bits = 0;

  bool isFloat() const { return kind >= Single; }
  /// Its value, whatever its kind.
  double number() const;
};

/// Whether the lexer is at something that only a constant expression can start with.
bool startsConstant(const PtxLexer &lexer);
/// Fails, without a line, if there is no valid expression.
PtxConstant parseConstant(PtxLexer &lexer);

} // namespace kloupe::formats::nvidia
