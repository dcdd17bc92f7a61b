#include "formats/nvidia/ptx_constants.h"

#include "support/error.h"

#include <bit>
#include <charconv>

namespace kloupe::formats::nvidia {
namespace {

constexpr unsigned deepestNesting = 100;

struct Operator {
  std::string_view text;
  int precedence;
};

/// Longer spellings come first.
constexpr Operator operators[] = {{"||", 1}, {"&&", 2}, {"==", 6}, {"!=", 6}, {"<=", 7}, {">=", 7},
                                  {"<<", 8}, {">>", 8}, {"|", 3},  {"^", 4},  {"&", 5},  {"<", 7},
                                  {">", 7},  {"+", 9},  {"-", 9},  {"*", 10}, {"/", 10}, {"%", 10}};

PtxConstant ofDouble(double value) { return {PtxConstant::Double, std::bit_cast<uint64_t>(value)}; }
PtxConstant ofTruth(bool value) { return {PtxConstant::Signed, value}; }

uint64_t digitsOf(std::string_view digits, int base, std::string_view literal) {
  uint64_t value = 0;
  const auto [end, error] =
      std::from_chars(digits.data(), digits.data() + digits.size(), value, base);
  if (error != std::errc() || end != digits.data() + digits.size())
    fail("{} is not a number of at most 64 bits", literal);
  return value;
}

PtxConstant parseInteger(std::string_view literal) {
  std::string_view digits = literal;
  const bool isUnsigned = digits.ends_with('U') || digits.ends_with('u');
  digits.remove_suffix(isUnsigned ? 1 : 0);
  int base = digits[0] == '0' ? 8 : 10;
  if (digits.size() > 2 && digits[0] == '0' &&
      std::string_view("xXbB").find(digits[1]) != std::string_view::npos) {
    base = (digits[1] == 'b' || digits[1] == 'B') ? 2 : 16;
    digits.remove_prefix(2);
  }
  const uint64_t value = digitsOf(digits, base, literal);
  return {isUnsigned || value > INT64_MAX ? PtxConstant::Unsigned : PtxConstant::Signed, value};
}

/// The lexer cuts 1.5e-3, 1. and .5 into pieces that touch.
PtxConstant parseDecimalFloat(PtxLexer &lexer, std::string text) {
  const auto touches = [&] { return lexer.peek().text.data() == lexer.takenEnd(); };
  if (touches() && lexer.accept('.'))
    text += '.';
  if ((text.ends_with('e') || text.ends_with('E')) && touches() &&
      (lexer.peek().is('-') || lexer.peek().is('+'))) {
    text += lexer.take().text;
    text += lexer.take().text;
  }
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size())
    fail("{} is not a number", text);
  return ofDouble(value);
}

bool isFraction(const Token &token) {
  return token.kind == Token::Directive && token.text[1] >= '0' && token.text[1] <= '9';
}

PtxConstant parseLiteral(PtxLexer &lexer) {
  const Token token = lexer.take();
  const std::string_view text = token.text;
  if (text == "WARP_SZ")
    return {PtxConstant::Signed, 32};
  if (token.kind != Token::Number && !isFraction(token))
    fail("a number is expected, not {}", token.kind == Token::End ? "the end" : text);
  const char prefix = text.size() > 2 && text[0] == '0' ? static_cast<char>(text[1] | ' ') : '\0';
  if (prefix == 'f' || prefix == 'd') {
    if (text.size() != (prefix == 'f' ? 10 : 18))
      fail("{} needs {} hexadecimal digits", text, prefix == 'f' ? 8 : 16);
    return {prefix == 'f' ? PtxConstant::Single : PtxConstant::Double,
            digitsOf(text.substr(2), 16, text)};
  }
  const bool dotFollows = lexer.peek().is('.') && lexer.peek().text.data() == token.end();
  if (prefix != 'x' && (dotFollows || text.find_first_of(".eE") != std::string_view::npos))
    return parseDecimalFloat(lexer, std::string(text));
  return parseInteger(text);
}

template <typename Number>
std::optional<PtxConstant> compare(std::string_view operation, Number left, Number right) {
  if (operation == "==" || operation == "!=")
    return ofTruth((left == right) == (operation == "=="));
  if (operation == "<" || operation == ">")
    return ofTruth(operation == "<" ? left < right : left > right);
  if (operation == "<=" || operation == ">=")
    return ofTruth(operation == "<=" ? left <= right : left >= right);
  return std::nullopt;
}

PtxConstant applyToFloats(std::string_view operation, double left, double right) {
  if (const std::optional<PtxConstant> truth = compare(operation, left, right))
    return *truth;
  if (operation == "+" || operation == "-")
    return ofDouble(operation == "+" ? left + right : left - right);
  if (operation == "*" || operation == "/")
    return ofDouble(operation == "*" ? left * right : left / right);
  fail("{} needs integers", operation);
}

PtxConstant divide(bool remainder, PtxConstant::Kind kind, uint64_t left, uint64_t right) {
  if (right == 0)
    fail("a constant is divided by zero");
  if (remainder) // PTX takes its operands as unsigned.
    return {PtxConstant::Signed, left % right};
  if (kind == PtxConstant::Unsigned)
    return {kind, left / right};
  return {kind, right == UINT64_MAX ? -left : uint64_t(int64_t(left) / int64_t(right))};
}

PtxConstant apply(std::string_view operation, PtxConstant first, PtxConstant second) {
  if (first.isFloat() || second.isFloat())
    return applyToFloats(operation, first.number(), second.number());
  const uint64_t left = first.bits;
  const uint64_t right = second.bits;
  const PtxConstant::Kind kind = std::max(first.kind, second.kind);
  if (const auto truth = kind == PtxConstant::Signed ? compare<int64_t>(operation, left, right)
                                                     : compare(operation, left, right))
    return *truth;
  if (operation == "&&" || operation == "||")
    return ofTruth(operation == "&&" ? left && right : left || right);
  switch (operation[0]) {
  case '<':
    return {first.kind, right < 64 ? left << right : 0};
  case '>':
    if (first.kind == PtxConstant::Signed)
      return {first.kind, uint64_t(int64_t(left) >> std::min<uint64_t>(right, 63))};
    return {first.kind, right < 64 ? left >> right : 0};
  case '|':
    return {PtxConstant::Unsigned, left | right};
  case '^':
    return {PtxConstant::Unsigned, left ^ right};
  case '&':
    return {PtxConstant::Unsigned, left & right};
  case '+':
    return {kind, left + right};
  case '-':
    return {kind, left - right};
  case '*':
    return {kind, left * right};
  default:
    return divide(operation == "%", kind, left, right);
  }
}

class ExpressionParser {
public:
  explicit ExpressionParser(PtxLexer &source) : lexer(source) {}

  PtxConstant parse(unsigned depth) {
    const PtxConstant value = parseBinary(1, depth);
    if (!lexer.accept('?'))
      return value;
    const PtxConstant yes = parse(depth + 1);
    expect(':');
    const PtxConstant no = parse(depth + 1);
    return value.bits != 0 ? yes : no;
  }

private:
  void expect(char mark) {
    if (!lexer.accept(mark))
      fail("'{}' is missing in a constant expression", mark);
  }

  const Operator *nextOperator() const {
    if (lexer.peek().kind != Token::Mark)
      return nullptr;
    for (const Operator &candidate : operators)
      if (lexer.rest().starts_with(candidate.text))
        return &candidate;
    return nullptr;
  }

  PtxConstant parseBinary(int weakest, unsigned depth) {
    PtxConstant value = parseUnary(depth);
    for (const Operator *next = nextOperator(); next && next->precedence >= weakest;
         next = nextOperator()) {
      for (const char mark : next->text)
        lexer.accept(mark);
      value = apply(next->text, value, parseBinary(next->precedence + 1, depth));
    }
    return value;
  }

  PtxConstant parseUnary(unsigned depth) {
    if (++depth > deepestNesting)
      fail("a constant expression is nested more than {} deep", deepestNesting);
    if (lexer.accept('+'))
      return parseUnary(depth);
    if (lexer.accept('!'))
      return ofTruth(parseUnary(depth).bits == 0);
    if (lexer.accept('~'))
      return {PtxConstant::Unsigned, ~parseUnary(depth).bits};
    if (lexer.accept('-')) {
      const auto [kind, bits] = parseUnary(depth);
      if (kind == PtxConstant::Single || kind == PtxConstant::Double)
        return {kind, bits ^ (uint64_t{1} << (kind == PtxConstant::Single ? 31 : 63))};
      return {kind, -bits};
    }
    if (!lexer.accept('('))
      return parseLiteral(lexer);
    if (const bool isSigned = lexer.accept(".s64"); isSigned || lexer.accept(".u64")) {
      expect(')');
      return {isSigned ? PtxConstant::Signed : PtxConstant::Unsigned, parseUnary(depth).bits};
    }
    const PtxConstant value = parse(depth);
    expect(')');
    return value;
  }

  PtxLexer &lexer;
};

} // namespace

double PtxConstant::number() const {
  switch (kind) {
  case Signed:
    return static_cast<double>(static_cast<int64_t>(bits));
  case Unsigned:
    return static_cast<double>(bits);
  case Single:
    return std::bit_cast<float>(static_cast<uint32_t>(bits));
  default:
    return std::bit_cast<double>(bits);
  }
}

bool startsConstant(const PtxLexer &lexer) {
  const Token &token = lexer.peek();
  if (token.is('-') || token.is('!')) {
    PtxLexer ahead = lexer;
    ahead.take();
    return ahead.peek().kind != Token::Name || ahead.peek().text == "WARP_SZ";
  }
  return token.kind == Token::Number || token.text == "WARP_SZ" || isFraction(token) ||
         token.is('(') || token.is('+') || token.is('~');
}

PtxConstant parseConstant(PtxLexer &lexer) { return ExpressionParser(lexer).parse(0); }

} // namespace kloupe::formats::nvidia
