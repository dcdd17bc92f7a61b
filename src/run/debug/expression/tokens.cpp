#include "debug/expression/tokens.h"

#include "support/error.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstdlib>

namespace kloupe::debug {
namespace {

constexpr std::string_view escapes = "0abfnrtv\\'\"";

bool isDigit(char letter) { return letter >= '0' && letter <= '9'; }

bool isNameLetter(char letter) {
  auto byte = static_cast<unsigned char>(letter);
  return std::isalnum(byte) || letter == '_' || letter == '$' || byte >= 0x80;
}

bool isHex(std::string_view text) { return text.starts_with("0x") || text.starts_with("0X"); }

size_t numberLength(std::string_view text) {
  std::string_view exponents = isHex(text) ? "pP" : "eE";
  size_t end = 1;
  auto isExponentSign = [&] {
    return (text[end] == '+' || text[end] == '-') && exponents.find(text[end - 1]) != text.npos;
  };
  while (end < text.size() && (isNameLetter(text[end]) || text[end] == '.' || isExponentSign()))
    ++end;
  return end;
}

Token nextToken(std::string_view text) {
  if (isDigit(text[0]) || (text[0] == '.' && text.size() > 1 && isDigit(text[1])))
    return {Token::Kind::Number, text.substr(0, numberLength(text))};
  if (isNameLetter(text[0]))
    return {Token::Kind::Name,
            text.substr(0, std::ranges::find_if_not(text, isNameLetter) - text.begin())};
  if (text[0] == '\'') {
    size_t end = text.find('\'', text.starts_with("'\\") ? 3 : 2);
    if (end == text.npos)
      fail("the character constant {} has no closing quote", text);
    return {Token::Kind::Character, text.substr(0, end + 1)};
  }
  for (std::string_view mark : {"<<=", ">>=", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "->",
                                "+=",  "-=",  "*=", "/=", "%=", "&=", "|=", "^=", "++", "--"})
    if (text.starts_with(mark))
      return {Token::Kind::Punctuation, text.substr(0, mark.size())};
  return {Token::Kind::Punctuation, text.substr(0, 1)};
}

Value characterValue(std::string_view text, Types &types) {
  if (text.size() == 3)
    return Value::integer(types.intType(), text[1]);
  if (text.size() == 4 && text[1] == '\\' && escapes.find(text[2]) != text.npos)
    return Value::integer(types.intType(), unescaped(text[2]));
  fail("{} is not one character", text);
}

Value realValue(std::string_view text, Types &types) {
  std::string copy(text);
  char *end = nullptr;
  double number = std::strtod(copy.c_str(), &end);
  std::string_view suffix = end;
  uint64_t size = suffix == "f" || suffix == "F" ? 4 : suffix == "h" || suffix == "H" ? 2 : 8;
  if (size == 8 && !suffix.empty())
    fail("'{}' is not a number", text);
  return Value::real(types.number(Type::Kind::Float, size), number);
}

Value integerValue(std::string_view text, Types &types) {
  bool binary = text.starts_with("0b");
  int base = isHex(text) ? 16 : binary ? 2 : text.starts_with('0') ? 8 : 10;
  uint64_t number = 0;
  auto [end, error] =
      std::from_chars(text.begin() + (base == 16 || binary ? 2 : 0), text.end(), number, base);
  std::string_view suffix(end, text.end());
  if (error == std::errc::result_out_of_range)
    fail("{} does not fit in 64 bits", text);
  if (error != std::errc() || suffix.size() > 3 || suffix.find_first_not_of("uUlL") != text.npos)
    fail("'{}' is not a number", text);
  bool isUnsigned = suffix.find_first_of("uU") != text.npos;
  bool mayBeUnsigned = isUnsigned || base != 10;
  bool isLong = suffix.find_first_of("lL") != text.npos ||
                number > (mayBeUnsigned ? UINT32_MAX : uint64_t{INT32_MAX});
  isUnsigned |= number > (isLong ? uint64_t{INT64_MAX} : uint64_t{INT32_MAX});
  return Value::integer(
      types.number(isUnsigned ? Type::Kind::Unsigned : Type::Kind::Signed, isLong ? 8 : 4), number);
}

} // namespace

std::vector<Token> tokenize(std::string_view text, size_t most) {
  std::vector<Token> tokens;
  while (true) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
    if (text.empty())
      break;
    if (tokens.size() == most)
      fail("the expression has more than {} tokens", most);
    tokens.push_back(nextToken(text));
    text.remove_prefix(tokens.back().text.size());
  }
  tokens.push_back({Token::Kind::End, text});
  return tokens;
}

char unescaped(char letter) {
  constexpr std::string_view meanings("\0\a\b\f\n\r\t\v\\'\"", escapes.size());
  size_t index = escapes.find(letter);
  return index == escapes.npos ? letter : meanings[index];
}

Value literalValue(const Token &token, Types &types) {
  if (token.kind == Token::Kind::Character)
    return characterValue(token.text, types);
  if (token.text.find_first_of(isHex(token.text) ? ".pP" : ".eE") != token.text.npos)
    return realValue(token.text, types);
  return integerValue(token.text, types);
}

} // namespace kloupe::debug
