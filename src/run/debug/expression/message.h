// Text with values in it: what a logging breakpoint or `printf` prints.
#pragma once

#include "debug/expression/value.h"

namespace kloupe::debug {

struct Message {
  struct Piece {
    std::string text;
    std::string expression; ///< Shown after the text, if there is one.
    std::string conversion; ///< Such as "%5.2f"; empty for the type's own form.
  };

  /// gdb's form: `"x is %d\n", x`.
  static Message fromPrintf(std::string_view arguments);
  /// The Debug Adapter Protocol's form: `x is {x}`. It gets a line feed.
  static Message fromBraces(std::string_view text);

  /// An expression that fails shows its error.
  std::string render(Context &context) const;

  std::vector<Piece> pieces;
};

} // namespace kloupe::debug
