#include "debug/expression/message.h"

#include "debug/expression/arithmetic.h"
#include "debug/expression/evaluate.h"
#include "debug/expression/format.h"
#include "support/error.h"
#include "support/text.h"

#include <algorithm>
#include <cstdio>

namespace kloupe::debug {
namespace {

/// The pieces of `list` between commas that are outside any brackets.
std::vector<std::string> splitArguments(std::string_view list) {
  std::vector<std::string> pieces(1);
  int depth = 0;
  for (char letter : list) {
    depth += (letter == '(' || letter == '[') - (letter == ')' || letter == ']');
    if (letter == ',' && depth == 0)
      pieces.emplace_back();
    else
      pieces.back() += letter;
  }
  return pieces;
}

/// Takes a conversion off `rest`, which starts after its "%". The value's own type settles lengths.
std::string takeConversion(std::string_view &rest) {
  size_t flags = std::min(rest.find_first_not_of("-+ #0123456789."), rest.size());
  size_t letter = std::min(rest.find_first_not_of("hlzv0123456789", flags), rest.size());
  if (letter == rest.size() ||
      std::string_view("diuxXocfFeEgGaAsp").find(rest[letter]) == rest.npos)
    fail("'%{}' is no conversion of printf", rest.substr(0, letter + 1));
  std::string conversion = fmt::format("%{}{}", rest.substr(0, flags), rest[letter]);
  rest.remove_prefix(letter + 1);
  return conversion;
}

std::string convertLane(const Value &lane, std::string conversion, Types &types) {
  if (lane.isUnset())
    return "<unset>";
  std::array<char, 400> text{};
  char letter = conversion.back();
  if (std::string_view("fFeEgGaA").find(letter) != std::string_view::npos) {
    std::snprintf(text.data(), text.size(), conversion.c_str(), lane.number());
  } else if (letter == 'c') {
    std::snprintf(text.data(), text.size(), conversion.c_str(), static_cast<int>(lane.bits()));
  } else {
    Type::Kind kind = letter == 'd' || letter == 'i' ? Type::Kind::Signed : Type::Kind::Unsigned;
    Value number = convert(lane, types.number(kind, std::max<uint64_t>(lane.type->size, 4)));
    conversion.insert(conversion.size() - 1, "ll");
    std::snprintf(text.data(), text.size(), conversion.c_str(), number.bits());
  }
  return text.data();
}

std::string show(const Message::Piece &piece, Context &context) {
  Value value = evaluate(piece.expression, context);
  if (piece.conversion.empty() || piece.conversion.ends_with('p'))
    return formatOrError(value, context);
  if (piece.conversion.ends_with('s')) {
    std::string text = formatValue(value, context, {.letter = 's'});
    return text.starts_with('"') && text.ends_with('"') ? text.substr(1, text.size() - 2) : text;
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
      char escape = take();
      piece.text += escape == 'n' ? '\n' : escape == 't' ? '\t' : escape;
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
