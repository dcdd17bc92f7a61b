#include "debug/expression/arithmetic.h"

#include "support/error.h"

#include <algorithm>
#include <cmath>

namespace kloupe::debug {
namespace {

using Kind = Type::Kind;

Value blank(const Type &type, unsigned unsetLanes) {
  Value value(type);
  value.loaded = true;
  value.unsetLanes = unsetLanes;
  return value;
}

/// Out of range, C leaves the result open; GPUs saturate.
uint64_t toInteger(double number, const Type &to) {
  bool isSigned = to.kind == Kind::Signed;
  unsigned bits = 8 * to.size - isSigned;
  uint64_t largest = UINT64_MAX >> (64 - bits);
  double bound = std::ldexp(1.0, static_cast<int>(bits));
  if (std::isnan(number))
    return 0;
  if (number >= bound)
    return largest;
  if (number >= 0)
    return static_cast<uint64_t>(number);
  return isSigned ? static_cast<int64_t>(std::max(number, -bound)) : 0;
}

/// By way of a double, a long would be rounded twice.
float toFloat(uint64_t bits, const Type &from) {
  return from.kind == Kind::Signed ? static_cast<float>(static_cast<int64_t>(bits))
                                   : static_cast<float>(bits);
}

const Type &promoted(const Type &type, Types &types) {
  if (!type.lane().isNumber())
    fail("a value of type {} is not a number", typeName(type));
  if (type.isVector())
    return type;
  return type.isInteger() && type.size < 4 ? types.intType() : types.number(type.kind, type.size);
}

bool isComparison(Operator op) { return op >= Operator::Equal && op <= Operator::Or; }

template <typename Number> bool compare(Operator op, Number a, Number b) {
  switch (op) {
  case Operator::Equal:
    return a == b;
  case Operator::NotEqual:
    return a != b;
  case Operator::Less:
    return a < b;
  case Operator::LessEqual:
    return a <= b;
  case Operator::Greater:
    return a > b;
  case Operator::GreaterEqual:
    return a >= b;
  case Operator::And:
    return a != 0 && b != 0;
  default:
    return a != 0 || b != 0;
  }
}

bool compareLane(Operator op, const Value &a, const Value &b, unsigned lane) {
  const Type &scalar = a.type->lane();
  if (scalar.isFloat())
    return compare(op, a.number(lane), b.number(lane));
  if (scalar.kind == Kind::Signed)
    return compare(op, static_cast<int64_t>(a.bits(lane)), static_cast<int64_t>(b.bits(lane)));
  return compare(op, a.bits(lane), b.bits(lane));
}

double realOperation(Operator op, double a, double b) {
  switch (op) {
  case Operator::Add:
    return a + b;
  case Operator::Subtract:
    return a - b;
  case Operator::Multiply:
    return a * b;
  case Operator::Divide:
    return a / b;
  default:
    fail("that operator needs integers, not floating-point numbers");
  }
}

uint64_t divide(Operator op, uint64_t a, uint64_t b, bool isSigned) {
  bool quotient = op == Operator::Divide;
  if (b == 0)
    fail("division by zero");
  if (!isSigned)
    return quotient ? a / b : a % b;
  if (b == UINT64_MAX)
    return quotient ? 0 - a : 0;
  auto dividend = static_cast<int64_t>(a);
  auto divisor = static_cast<int64_t>(b);
  return quotient ? dividend / divisor : dividend % divisor;
}

uint64_t integerOperation(Operator op, uint64_t a, uint64_t b, const Type &type) {
  bool isSigned = type.kind == Kind::Signed;
  uint64_t shift = b % (8 * type.size);
  switch (op) {
  case Operator::Add:
    return a + b;
  case Operator::Subtract:
    return a - b;
  case Operator::Multiply:
    return a * b;
  case Operator::ShiftLeft:
    return a << shift;
  case Operator::ShiftRight:
    return isSigned ? static_cast<int64_t>(a) >> shift : a >> shift;
  case Operator::BitAnd:
    return a & b;
  case Operator::BitOr:
    return a | b;
  case Operator::BitXor:
    return a ^ b;
  default:
    return divide(op, a, b, isSigned);
  }
}

Value pointerOperation(Operator op, const Value &left, const Value &right, Types &types) {
  if (op == Operator::Add && left.type->isInteger())
    return pointerOperation(op, right, left, types);
  if (isComparison(op))
    return applyBinary(op, convert(left, types.sizeType()), convert(right, types.sizeType()),
                       types);
  bool offset = right.type->isInteger() && (op == Operator::Add || op == Operator::Subtract);
  bool difference = right.type->isPointer() && op == Operator::Subtract;
  if (!left.type->isPointer() || (!offset && !difference))
    fail("that operator does not apply to {} and {}", typeName(*left.type), typeName(*right.type));
  uint64_t stride = std::max<uint64_t>(left.type->element->size, 1);
  Value result =
      blank(offset ? *left.type : types.differenceType(), left.unsetLanes | right.unsetLanes);
  result.setBits(0, offset ? integerOperation(op, left.bits(), right.bits() * stride, *left.type)
                           : divide(Operator::Divide, left.bits() - right.bits(), stride, true));
  return result;
}

} // namespace

Value convert(const Value &value, const Type &to) {
  const Type &source = value.type->lane();
  const Type &target = to.lane();
  auto isAddress = [](const Type &type) { return type.isPointer() || type.kind == Kind::Opaque; };
  bool fits = (source.isNumber() && target.isNumber()) ||
              ((isAddress(source) || source.isInteger()) && (isAddress(to) || to.isInteger()));
  if (!fits || (value.type->isVector() && value.type->count != to.laneCount()))
    fail("{} cannot be converted to {}", typeName(*value.type), typeName(to));
  Value result = blank(to, 0);
  for (unsigned lane = 0; lane < to.laneCount(); ++lane) {
    unsigned from = value.type->isVector() ? lane : 0;
    result.unsetLanes |= value.isUnset(from) << lane;
    if (target.isFloat() && target.size == 4 && source.isInteger())
      result.setNumber(lane, toFloat(value.bits(from), source));
    else if (target.isFloat())
      result.setNumber(lane, value.number(from));
    else if (target.kind == Kind::Bool)
      result.setBits(lane, isNonZero(value, from));
    else
      result.setBits(lane,
                     source.isFloat() ? toInteger(value.number(from), target) : value.bits(from));
  }
  return result;
}

const Type &commonType(const Type &left, const Type &right, Types &types) {
  const Type &a = promoted(left, types);
  const Type &b = promoted(right, types);
  if (a.isVector() && b.isVector() && (a.element != b.element || a.count != b.count))
    fail("{} and {} are different vector types", typeName(a), typeName(b));
  if (a.isVector() || b.isVector())
    return a.isVector() ? a : b;
  auto rank = [](const Type &type) { return std::tuple(type.isFloat(), type.size, type.kind); };
  return rank(a) >= rank(b) ? a : b;
}

const Type &truthType(const Type &operands, Types &types) {
  if (!operands.isVector())
    return types.intType();
  return types.vector(types.number(Kind::Signed, operands.element->size), operands.count);
}

void setTruth(Value &result, unsigned lane, bool truth) {
  result.setBits(lane, !truth ? 0 : result.type->isVector() ? UINT64_MAX : 1);
}

bool isNonZero(const Value &value, unsigned lane) {
  return value.type->lane().isFloat() ? value.number(lane) != 0 : value.bits(lane) != 0;
}

Value applyUnary(Operator op, const Value &operand, Types &types) {
  if (op == Operator::Not)
    return applyBinary(Operator::Equal, operand, Value::integer(types.intType(), 0), types);
  Value result = convert(operand, promoted(*operand.type, types));
  if (op == Operator::Complement)
    return applyBinary(Operator::BitXor, result, Value::integer(types.intType(), UINT64_MAX),
                       types);
  for (unsigned lane = 0; op == Operator::Subtract && lane < result.type->laneCount(); ++lane) {
    if (result.type->lane().isFloat())
      result.setNumber(lane, -result.number(lane));
    else
      result.setBits(lane, 0 - result.bits(lane));
  }
  return result;
}

Value applyBinary(Operator op, const Value &left, const Value &right, Types &types) {
  if (left.type->isPointer() || right.type->isPointer())
    return pointerOperation(op, left, right, types);
  bool isShift = op == Operator::ShiftLeft || op == Operator::ShiftRight;
  const Type &type = isShift && right.type->lane().isInteger()
                         ? promoted(*left.type, types)
                         : commonType(*left.type, *right.type, types);
  // A breakpoint's condition comes here for every work-item, mostly with nothing to convert.
  std::optional<Value> newLeft;
  std::optional<Value> newRight;
  const Value &a = left.type == &type ? left : newLeft.emplace(convert(left, type));
  const Value &b = right.type == &type ? right : newRight.emplace(convert(right, type));
  Value result =
      blank(isComparison(op) ? truthType(type, types) : type, a.unsetLanes | b.unsetLanes);
  for (unsigned lane = 0; lane < type.laneCount(); ++lane) {
    if (result.isUnset(lane))
      continue;
    if (isComparison(op))
      setTruth(result, lane, compareLane(op, a, b, lane));
    else if (type.lane().isFloat())
      result.setNumber(lane, realOperation(op, a.number(lane), b.number(lane)));
    else
      result.setBits(lane, integerOperation(op, a.bits(lane), b.bits(lane), type.lane()));
  }
  return result;
}

} // namespace kloupe::debug
