// The words of an expression.
#pragma once

#include "debug/expression/value.h"

namespace kloupe::debug {

struct Token {
  enum class Kind : uint8_t { End, Name, Number, Character, Punctuation };

  Kind kind = Kind::End;
  std::string_view text; ///< Within the expression.
};

/// Keeps an expression's tree shallow enough to walk by recursion.
constexpr size_t mostTokens = 500;

/// Ends with an End token.
std::vector<Token> tokenize(std::string_view text, size_t most = mostTokens);

/// What a backslash and this letter stand for.
char unescaped(char letter);

/// The value of a Number or Character token, with the type that C gives it.
Value literalValue(const Token &token, Types &types);

} // namespace kloupe::debug
