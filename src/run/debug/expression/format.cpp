#include "debug/expression/format.h"

#include "debug/expression/arithmetic.h"
#include "debug/expression/evaluate.h"
#include "debug/expression/images.h"
#include "support/error.h"

#include <algorithm>
#include <bit>

namespace kloupe::debug {
namespace {

/// A run of equal elements is shown once from this length on.
constexpr uint64_t shortestRepeat = 10;
/// How much of an array is searched for such runs.
constexpr uint64_t searchedBytes = uint64_t{16} << 20;

std::string escaped(uint8_t byte, char quote) {
  if (byte == '\n')
    return "\\n";
  if (byte == quote || byte == '\\')
    return {'\\', static_cast<char>(byte)};
  return byte >= 0x20 && byte < 0x7f ? std::string(1, static_cast<char>(byte))
                                     : fmt::format("\\{:03o}", byte);
}

std::string decimal(const Value &scalar) {
  if (scalar.type->isFloat())
    return scalar.type->size == 8   ? fmt::format("{}", scalar.number())
           : scalar.type->size == 4 ? fmt::format("{}", static_cast<float>(scalar.number()))
                                    : fmt::format("{:.5g}", scalar.number());
  return scalar.type->kind == Type::Kind::Signed
             ? std::to_string(static_cast<int64_t>(scalar.bits()))
             : std::to_string(scalar.bits());
}

class Formatter {
public:
  Formatter(Context &source, ValueFormat chosen)
      : context(source), letter(chosen.letter), budget(chosen.elements) {}

  std::string format(Value value, bool outermost) {
    const Type &type = *value.type;
    bool isText = (type.isArray() || type.isPointer()) && type.element->isInteger() &&
                  type.element->size == 1;
    if (letter == 's' && isText)
      return text(value);
    if (type.isArray())
      return array(value);
    if (type.isRecord())
      return budget > 0 ? record(value) : "{...}";
    load(value, context);
    if (type.isVector())
      return vector(value);
    budget -= budget > 0;
    if (value.isUnset())
      return "<unset>";
    if (letter != 0 && letter != 's' && &type != &context.types().absent())
      return inFormat(value);
    if (type.isPointer() && outermost)
      return fmt::format("({}) {}", typeName(type), address(value.bits()));
    return natural(value);
  }

private:
  std::string address(uint64_t pointer) {
    std::string place = pointer == 0 ? "" : context.describe(pointer);
    return place.empty() ? fmt::format("{:#x}", pointer)
                         : fmt::format("{:#x} <{}>", pointer, place);
  }

  std::string natural(const Value &scalar) {
    const Type &type = *scalar.type;
    if (type.isPointer())
      return address(scalar.bits());
    if (type.kind == Type::Kind::Opaque)
      return fmt::format("<{}{}>", type.name, describeOpaque(scalar, context));
    if (type.kind == Type::Kind::Bool && scalar.bits() <= 1)
      return scalar.bits() != 0 ? "true" : "false";
    for (const Enumerator &constant : type.enumerators)
      if (Value::integer(type, constant.value).bits() == scalar.bits())
        return constant.name;
    return decimal(scalar);
  }

  /// Unlike gdb's, the bit formats show a float's bits rather than its integer part.
  std::string inFormat(const Value &scalar) {
    Types &types = context.types();
    uint64_t size = scalar.type->size;
    uint64_t raw = Value::integer(types.number(Type::Kind::Unsigned, size), scalar.bits()).bits();
    switch (letter) {
    case 'x':
      return fmt::format("{:#x}", raw);
    case 'z':
      return fmt::format("0x{:0{}x}", raw, 2 * size);
    case 'o':
      return fmt::format("{:#o}", raw);
    case 't':
      return fmt::format("{:b}", raw);
    case 'a':
      return address(raw);
    case 'c':
      return fmt::format("{} '{}'", static_cast<int8_t>(raw), escaped(raw, '\''));
    case 'f':
      return decimal(scalar.type == &types.bits(size) && size > 1
                         ? Value::integer(types.number(Type::Kind::Float, size), raw)
                         : scalar);
    default:
      Type::Kind kind = letter == 'd' ? Type::Kind::Signed : Type::Kind::Unsigned;
      return decimal(convert(scalar, types.number(kind, size)));
    }
  }

  std::string text(const Value &characters) {
    std::string result;
    for (uint64_t at = 0; characters.type->isPointer() || at < characters.type->count; ++at) {
      Value next = elementOf(characters, at, context);
      load(next, context);
      if (next.isUnset() || at == budget)
        return fmt::format("\"{}\"{}", result, next.isUnset() ? ", <unset>" : "...");
      if (next.bits() == 0)
        break;
      result += escaped(next.bits(), '"');
    }
    return fmt::format("\"{}\"", result);
  }

  std::string vector(const Value &lanes) {
    std::string result = "{";
    for (unsigned lane = 0; lane < lanes.type->count; ++lane)
      result += (lane > 0 ? ", " : "") + format(elementOf(lanes, lane, context), false);
    return result + "}";
  }

  std::string record(const Value &whole) {
    // Unions of unions can have more members than any screen has room for, even with no bytes.
    budget -= budget > 0 && whole.type->members->empty();
    std::string result;
    for (const Member &member : *whole.type->members)
      result += fmt::format("{}{}{}{}", result.empty() ? "" : ", ", member.name,
                            member.name.empty() ? "" : " = ",
                            format(memberOf(whole, member, context), false));
    return "{" + result + "}";
  }

  /// How many elements from `first` on show the same. Unset bits have no value to differ in.
  static uint64_t runLength(const Snapshot &copy, uint64_t first, uint64_t stride) {
    if (stride == 0)
      return 1;
    uint64_t at = (first + 1) * stride;
    while (at < copy.bytes.size() && copy.unset[at] == copy.unset[at - stride] &&
           ((copy.bytes[at] ^ copy.bytes[at - stride]) & ~copy.unset[at]) == 0)
      ++at;
    return at / stride - first;
  }

  std::string array(const Value &whole) {
    if (budget == 0)
      return "{...}";
    budget -= whole.type->count == 0;
    Snapshot copy = copyBytes(whole, context, searchedBytes);
    std::string result = "{";
    for (uint64_t at = 0; at < whole.type->count;) {
      if (budget == 0)
        return result + "...}";
      unsigned before = budget;
      result += (at > 0 ? ", " : "") + format(elementOf(whole, at, context), false);
      budget = std::min(budget, before - 1);
      uint64_t run = runLength(copy, at, whole.type->element->size);
      if (run >= shortestRepeat)
        result += fmt::format(" <repeats {} times>", run);
      at += run >= shortestRepeat ? run : 1;
    }
    return result + "}";
  }

  Context &context;
  char letter;
  unsigned budget;
};

} // namespace

std::string formatValue(const Value &value, Context &context, ValueFormat format) {
  return Formatter(context, format).format(value, true);
}

std::string formatOrError(const Value &value, Context &context, ValueFormat format) {
  try {
    return Formatter(context, format).format(value, false);
  } catch (const Error &error) {
    return fmt::format("<error: {}>", error.what());
  }
}

} // namespace kloupe::debug
