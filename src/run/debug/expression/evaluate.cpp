#include "debug/expression/evaluate.h"

#include "debug/expression/arithmetic.h"
#include "debug/expression/builtins.h"
#include "debug/expression/images.h"
#include "support/error.h"

#include <algorithm>
#include <bit>
#include <cctype>

namespace kloupe::debug {
namespace {

using Kind = Expression::Kind;

Value loaded(const Expression &expression, Context &context) {
  Value value = evaluate(expression, context);
  if (value.type == &context.types().absent())
    fail("{} has been optimized out here",
         expression.kind == Kind::Name ? expression.name : "the value");
  load(value, context);
  return value;
}

uint64_t integerOperand(const Expression &expression, std::string_view role, Context &context) {
  Value value = loaded(expression, context);
  if (!value.type->isInteger())
    fail("{} must be an integer, not {}", role, typeName(*value.type));
  if (value.isUnset())
    fail("{} is unset", role);
  return value.bits();
}

/// The lanes that a selector such as `xy`, `s03` or `hi` picks; none if it is no selector.
std::vector<unsigned> swizzleLanes(std::string_view name, unsigned count) {
  std::vector<unsigned> lanes;
  unsigned half = std::bit_ceil(count) / 2;
  if (name == "lo" || name == "hi" || name == "even" || name == "odd") {
    for (unsigned index = 0; index < half; ++index)
      lanes.push_back(name.size() == 2 ? index + (name == "hi" ? half : 0)
                                       : 2 * index + (name == "odd"));
    return lanes;
  }
  bool numbered = name.size() > 1 && (name[0] == 's' || name[0] == 'S');
  std::string_view letters = numbered                                      ? "0123456789abcdef"
                             : name.find_first_not_of("rgba") == name.npos ? "rgba"
                                                                           : "xyzw";
  for (char letter : name.substr(numbered)) {
    size_t lane = letters.find(numbered ? static_cast<char>(std::tolower(letter)) : letter);
    if (lane >= count)
      return {};
    lanes.push_back(lane);
  }
  bool isVectorLength = lanes.size() == 3 || std::has_single_bit(lanes.size());
  return isVectorLength && lanes.size() <= Value::maxLanes ? lanes : std::vector<unsigned>();
}

Value pickLanes(const Value &vector, std::span<const unsigned> lanes, Types &types) {
  Value result = vector;
  result.type = &types.vector(*vector.type->element, lanes.size());
  result.unsetLanes = 0;
  for (unsigned lane = 0; lane < lanes.size(); ++lane) {
    result.places[lane] = vector.swizzled ? vector.places[lanes[lane]] : lanes[lane];
    result.lanes[lane] = vector.lanes[lanes[lane]];
    result.unsetLanes |= vector.isUnset(lanes[lane]) << lane;
  }
  result.swizzled = lanes.size() > 1;
  if (!result.swizzled)
    result.address += result.places[0] * result.type->size;
  return result;
}

/// As in gdb, `.` and `->` both go through a pointer.
Value member(Value whole, const std::string &name, Context &context) {
  if (whole.type->isPointer() || whole.type->isArray())
    whole = elementOf(whole, 0, context);
  if (whole.type->isVector()) {
    if (std::vector<unsigned> lanes = swizzleLanes(name, whole.type->count); !lanes.empty())
      return pickLanes(whole, lanes, context.types());
  } else if (whole.type->isRecord()) {
    if (std::optional<Value> found = findMember(whole, name, context))
      return *found;
  }
  fail("{} has no {} '{}'", typeName(*whole.type), whole.type->isVector() ? "component" : "member",
       name);
}

Value named(const std::string &name, Context &context) {
  if (std::optional<Value> variable = context.lookUp(name))
    return *variable;
  if (const UserValues *user = context.userValues(false))
    if (std::optional<Value> kept = user->find(name))
      return *kept;
  if (auto constant = context.types().enumerator(name))
    return Value::integer(*constant->first, constant->second);
  if (std::optional<Value> constant = builtinConstant(name, context.types()))
    return *constant;
  fail("no symbol \"{}\" in the current scope", name);
}

Value vectorLiteral(const Expression &literal, Context &context) {
  const Type &type = *literal.type;
  Value result = Value::integer(type, 0);
  unsigned filled = 0;
  for (const Expression &operand : literal.operands) {
    Value part = loaded(operand, context);
    part = convert(part, context.types().vector(*type.element, part.type->laneCount()));
    for (unsigned lane = 0; lane < part.type->laneCount(); ++lane, ++filled) {
      if (filled < type.count) {
        result.lanes[filled] = part.lanes[lane];
        result.unsetLanes |= part.isUnset(lane) << filled;
      }
    }
  }
  if (filled != type.count)
    fail("{} needs {} components, not {}", typeName(type), type.count, filled);
  return result;
}

Value cast(const Expression &expression, Context &context) {
  if (expression.operands.size() != 1)
    return vectorLiteral(expression, context);
  const Type &type = *expression.type;
  Value value = evaluate(expression.operands[0], context);
  if ((type.isArray() || type.isRecord()) && value.inMemory && !value.swizzled)
    return partOf(value, type, 0);
  load(value, context);
  return convert(value, type);
}

Value binary(const Expression &expression, Context &context) {
  Value left = loaded(expression.operands[0], context);
  bool logical = expression.op == Operator::And || expression.op == Operator::Or;
  if (logical && !left.type->isVector() && !left.isUnset() &&
      isNonZero(left) == (expression.op == Operator::Or))
    return Value::integer(context.types().intType(), expression.op == Operator::Or);
  return applyBinary(expression.op, left, loaded(expression.operands[1], context), context.types());
}

/// `$count`, unless the program has that name. It takes the type of what it is given.
bool isUsersVariable(const Expression &target, Context &context) {
  const std::string &name = target.name;
  return target.kind == Kind::Name && name.size() > 1 && name[0] == '$' &&
         (std::isalpha(static_cast<unsigned char>(name[1])) || name[1] == '_') &&
         !context.lookUp(name) && context.userValues(true);
}

Value assignToUsersVariable(const Expression &expression, Context &context) {
  Value value = evaluate(expression.operands[1], context);
  std::optional<Value> old;
  if (expression.op != Operator::None) {
    load(value, context);
    value = applyBinary(expression.op, old.emplace(loaded(expression.operands[0], context)), value,
                        context.types());
  }
  value = freeze(value, context);
  context.userValues(true)->variables.insert_or_assign(expression.operands[0].name, value);
  return expression.kind == Kind::AssignAfter ? old.value_or(value) : value;
}

Value assignment(const Expression &expression, Context &context) {
  if (isUsersVariable(expression.operands[0], context))
    return assignToUsersVariable(expression, context);
  Value target = evaluate(expression.operands[0], context);
  if (expression.op == Operator::None)
    return assign(target, evaluate(expression.operands[1], context), context);
  Value old = target;
  load(old, context);
  Value operand = loaded(expression.operands[1], context);
  Value result = assign(target, applyBinary(expression.op, old, operand, context.types()), context);
  return expression.kind == Kind::AssignAfter ? freeze(old, context) : result;
}

Value choice(const Expression &expression, Context &context) {
  Value condition = loaded(expression.operands[0], context);
  if (!condition.type->isVector()) {
    if (condition.isUnset())
      fail("the condition is unset");
    return evaluate(expression.operands[isNonZero(condition) ? 1 : 2], context);
  }
  Value chosen = loaded(expression.operands[1], context);
  Value other = loaded(expression.operands[2], context);
  const Type &lane = commonType(*chosen.type, *other.type, context.types()).lane();
  const Type &type = context.types().vector(lane, condition.type->count);
  chosen = convert(chosen, type);
  other = convert(other, type);
  Value result = Value::integer(type, 0);
  for (unsigned index = 0; index < type.count; ++index) {
    bool topBit = condition.bits(index) >> (8 * condition.type->element->size - 1) & 1;
    const Value &picked = topBit ? chosen : other;
    result.lanes[index] = picked.lanes[index];
    result.unsetLanes |= (condition.isUnset(index) || picked.isUnset(index)) << index;
  }
  return result;
}

Value inMemory(const Expression &expression, std::string_view operation, Context &context) {
  Value value = evaluate(expression, context);
  if (!value.inMemory || value.swizzled || value.snapshot)
    fail("{} needs something in the kernel's memory", operation);
  return value;
}

Value repeat(const Expression &expression, Context &context) {
  Value first = inMemory(expression.operands[0], "@", context);
  uint64_t count = integerOperand(expression.operands[1], "the count after @", context);
  if (count == 0 || count > UINT32_MAX)
    fail("the count after @ must be from 1 to {}", UINT32_MAX);
  return partOf(first, context.types().array(*first.type, count), 0);
}

Value call(const Expression &expression, Context &context) {
  std::vector<Value> arguments;
  arguments.reserve(expression.operands.size());
  for (const Expression &operand : expression.operands)
    arguments.push_back(evaluate(operand, context));
  if (std::optional<Value> result = context.call(expression.name, arguments))
    return *result;
  for (Value &argument : arguments)
    load(argument, context);
  if (std::optional<Value> result = callImageBuiltin(expression.name, arguments, context))
    return *result;
  return callBuiltin(expression.name, arguments, context);
}

} // namespace

Value assign(const Value &target, Value source, Context &context) {
  const Type &to = *target.type;
  const Type &from = *source.type;
  if (!to.isRecord() && !to.isArray()) {
    load(source, context);
    source = convert(source, to);
  } else if (to.members != from.members || to.element != from.element || to.size != from.size) {
    fail("{} cannot be assigned to {}", typeName(from), typeName(to));
  }
  store(target, source, context);
  return source;
}

std::optional<Value> findMember(const Value &record, const std::string &name, Context &context) {
  for (const Member &member : *record.type->members) {
    if (member.name == name) {
      const Value part = memberOf(record, member, context);
      return member.isReference ? elementOf(part, 0, context) : part;
    }
    if (member.name.empty() && member.type->isRecord())
      if (std::optional<Value> inner = findMember(memberOf(record, member, context), name, context))
        return inner;
  }
  return std::nullopt;
}

Value elementOf(Value whole, uint64_t index, Context &context) {
  whole = pixelsOf(whole, context).value_or(whole);
  const Type &type = *whole.type;
  if (type.isArray())
    return partOf(whole, *type.element, index * type.element->size);
  if (type.isVector()) {
    if (index >= type.count)
      fail("{} has no component {}", typeName(type), static_cast<int64_t>(index));
    return pickLanes(whole, std::array{static_cast<unsigned>(index)}, context.types());
  }
  if (!type.isPointer() || type.element->size == 0)
    fail("a value of type {} points to no elements", typeName(type));
  load(whole, context);
  if (whole.isUnset())
    fail("the pointer is unset");
  return Value::at(*type.element, whole.bits() + index * type.element->size, type.space);
}

Value evaluate(const Expression &expression, Context &context) {
  const std::vector<Expression> &operands = expression.operands;
  switch (expression.kind) {
  case Kind::Literal:
    return Value::integer(*expression.type, expression.bits);
  case Kind::Name:
    return named(expression.name, context);
  case Kind::TypeName:
    fail("{} is a type, not a value", typeName(*expression.type));
  case Kind::Unary:
    return applyUnary(expression.op, loaded(operands[0], context), context.types());
  case Kind::Binary:
    return binary(expression, context);
  case Kind::Assign:
  case Kind::AssignAfter:
    return assignment(expression, context);
  case Kind::Choice:
    return choice(expression, context);
  case Kind::Comma:
    evaluate(operands[0], context);
    return evaluate(operands[1], context);
  case Kind::Cast:
    return cast(expression, context);
  case Kind::SizeOf:
    return Value::integer(context.types().sizeType(),
                          operands[0].kind == Kind::TypeName
                              ? operands[0].type->size
                              : evaluate(operands[0], context).type->size);
  case Kind::AddressOf: {
    Value value = inMemory(operands[0], "&", context);
    return Value::integer(context.types().pointer(*value.type, value.space), value.address);
  }
  case Kind::Dereference: {
    Value pointer = evaluate(operands[0], context);
    std::optional<Value> pixels = pixelsOf(pointer, context);
    return pixels ? *pixels : elementOf(pointer, 0, context);
  }
  case Kind::Index: {
    Value whole = evaluate(operands[0], context);
    return elementOf(whole, integerOperand(operands[1], "the index", context), context);
  }
  case Kind::Member:
    return member(evaluate(operands[0], context), expression.name, context);
  case Kind::Repeat:
    return repeat(expression, context);
  case Kind::Call:
    return call(expression, context);
  }
  __builtin_unreachable();
}

Value evaluate(std::string_view text, Context &context) {
  return evaluate(parseExpression(text, context), context);
}

std::optional<bool> holds(const Expression &condition, Context &context) {
  Value value = loaded(condition, context);
  if (value.type->isVector())
    fail("the condition is a vector; use any() or all()");
  if (value.isUnset())
    return std::nullopt;
  return isNonZero(value);
}

} // namespace kloupe::debug
