#include "debug/expression/message.h"

#include "debug/expression/arithmetic.h"
#include "debug/expression/evaluate.h"
#include "debug/expression/format.h"
#include "debug/expression/tokens.h"
#include "support/error.h"
#include "support/text.h"

#include <algorithm>
#include <cstdio>

namespace kloupe::debug {
namespace {

/// The most that a conversion's width or precision may be.
constexpr unsigned widestField = 1000;

/// The pieces of `list` between commas that are outside any brackets.
std::vector<std::string> splitArguments(std::string_view list) {
  std::vector<std::string> pieces;
  const char *start = list.data();
  int depth = 0;
  for (const Token &token : tokenize(list, SIZE_MAX)) {
    depth += (token.text == "(" || token.text == "[") - (token.text == ")" || token.text == "]");
    if ((token.text == "," && depth == 0) || token.kind == Token::Kind::End) {
      pieces.emplace_back(start, token.text.data());
      start = token.text.data() + token.text.size();
    }
  }
  return pieces;
}

std::string_view takeAll(std::string_view &rest, std::string_view letters) {
  std::string_view taken = rest.substr(0, rest.find_first_not_of(letters));
  rest.remove_prefix(taken.size());
  return taken;
}

/// Takes a conversion off `rest`, which starts after its "%". The value's own type settles lengths.
std::string takeConversion(std::string_view &rest) {
  std::string_view whole = rest;
  auto takeNumber = [&] {
    std::string digits(takeAll(rest, "0123456789"));
    if (std::strtoull(digits.c_str(), nullptr, 10) > widestField)
      fail("a width or precision is at most {}, not {}", widestField, digits);
  };
  takeAll(rest, "-+ #0");
  takeNumber();
  if (rest.starts_with('.')) {
    rest.remove_prefix(1);
    takeNumber();
  }
  std::string_view field = whole.substr(0, whole.size() - rest.size());
  takeAll(rest, "hlzv0123456789");
  if (rest.find_first_of("diuxXocfFeEgGaAsp") != 0)
    fail("'%{}' is no conversion of printf", whole.substr(0, whole.size() - rest.size() + 1));
  std::string conversion = fmt::format("%{}{}", field, rest.front());
  rest.remove_prefix(1);
  return conversion;
}

template <typename Argument> std::string printed(const std::string &conversion, Argument argument) {
  std::string text(std::max(std::snprintf(nullptr, 0, conversion.c_str(), argument), 0), 0);
  std::snprintf(text.data(), text.size() + 1, conversion.c_str(), argument);
  return text;
}

std::string convertLane(const Value &lane, std::string conversion, Types &types) {
  if (lane.isUnset())
    return "<unset>";
  char letter = conversion.back();
  if (std::string_view("fFeEgGaA").find(letter) != std::string_view::npos)
    return printed(conversion, lane.number());
  if (letter == 'c')
    return printed(conversion, static_cast<int>(lane.bits()));
  Type::Kind kind = letter == 'd' || letter == 'i' ? Type::Kind::Signed : Type::Kind::Unsigned;
  Value number = convert(lane, types.number(kind, std::max<uint64_t>(lane.type->size, 4)));
  return printed(conversion.insert(conversion.size() - 1, "ll"), number.bits());
}

std::string show(const Message::Piece &piece, Context &context) {
  Value value = evaluate(piece.expression, context);
  if (piece.conversion.empty() || piece.conversion.ends_with('p'))
    return formatOrError(value, context);
  if (piece.conversion.ends_with('s')) {
    std::string text = formatValue(value, context, {.letter = 's'});
    if (!text.starts_with('"') || !text.ends_with('"'))
      return text;
    return printed(piece.conversion, text.substr(1, text.size() - 2).c_str());
  }
  load(value, context);
  if (!value.type->isVector())
    return convertLane(value, piece.conversion, context.types());
  std::vector<std::string> lanes;
  for (unsigned lane = 0; lane < value.type->count; ++lane)
    lanes.push_back(
        convertLane(elementOf(value, lane, context), piece.conversion, context.types()));
  return join(lanes, ",");
}

} // namespace

Message Message::fromPrintf(std::string_view arguments) {
  std::string_view rest = trim(arguments);
  auto take = [&] {
    if (rest.empty())
      fail("expected a format in double quotes");
    char letter = rest.front();
    rest.remove_prefix(1);
    return letter;
  };
  if (take() != '"')
    fail("expected a format in double quotes");
  Message message{{Piece()}};
  for (char letter = take(); letter != '"'; letter = take()) {
    Piece &piece = message.pieces.back();
    if (letter == '\\') {
      piece.text += unescaped(take());
    } else if (letter == '%' && !rest.starts_with('%')) {
      piece.conversion = takeConversion(rest);
      message.pieces.emplace_back();
    } else {
      piece.text += letter == '%' ? take() : letter;
    }
  }
  std::vector<std::string> values = splitArguments(rest);
  if (!trim(values.front()).empty() || values.size() != message.pieces.size())
    fail("the format needs {}, each after a comma", counted(message.pieces.size() - 1, "value"));
  for (size_t index = 1; index < values.size(); ++index)
    message.pieces[index - 1].expression = values[index];
  return message;
}

Message Message::fromBraces(std::string_view text) {
  Message message;
  for (size_t open = 0, close = 0; (close = text.find('}', open = text.find('{'))) != text.npos;) {
    message.pieces.push_back(
        {std::string(text.substr(0, open)), std::string(text.substr(open + 1, close - open - 1))});
    text.remove_prefix(close + 1);
  }
  message.pieces.push_back({std::string(text) + "\n"});
  return message;
}

std::string Message::render(Context &context) const {
  std::string result;
  for (const Piece &piece : pieces) {
    result += piece.text;
    try {
      result += piece.expression.empty() ? "" : show(piece, context);
    } catch (const Error &error) {
      result += fmt::format("<error: {}>", error.what());
    }
  }
  return result;
}

} // namespace kloupe::debug
