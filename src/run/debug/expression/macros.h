// The program's macros, and their expansion in an expression.
#pragma once

#include "debug/expression/value.h"

namespace kloupe::debug {

struct Macro {
  bool takesArguments = false;
  std::vector<std::string> parameters;
  std::string body;
  bool isCompilers = false; ///< The program's own definition replaces it.
  bool isAmbiguous = false; ///< The program defines it again, in another way.
};

/// Each holds in the whole program, wherever it is defined or undefined.
class Macros {
public:
  /// `head` is "TILE" or "AT(x,y)".
  void define(std::string_view head, std::string_view body, bool isCompilers = false);
  const Macro *find(std::string_view name) const;

private:
  std::map<std::string, Macro, std::less<>> byName;
};

/// `text` with the macros of `context` expanded. A variable in scope hides a macro of its name,
/// which cannot have been in force where the variable was declared.
std::string expandMacros(std::string_view text, Context &context);

} // namespace kloupe::debug
