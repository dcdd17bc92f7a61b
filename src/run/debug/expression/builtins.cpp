#include "debug/expression/builtins.h"

#include "debug/expression/arithmetic.h"
#include "support/error.h"
#include "support/text.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <numbers>
#include <unordered_map>

namespace kloupe::debug {
namespace {

using Kind = Type::Kind;
using Arguments = std::span<const Value>;

struct Builtin {
  size_t arity;
  Value (*call)(Arguments, Context &);
};

uint64_t groupId(const Geometry &g, unsigned d) {
  return (g.globalId[d] - g.offset[d]) / g.localSize[d];
}
uint64_t localId(const Geometry &g, unsigned d) {
  return (g.globalId[d] - g.offset[d]) % g.localSize[d];
}
uint64_t localSize(const Geometry &g, unsigned d) {
  return std::min(g.localSize[d], g.globalSize[d] - groupId(g, d) * g.localSize[d]);
}
uint64_t groupCount(const Geometry &g, unsigned d) {
  return (g.globalSize[d] + g.localSize[d] - 1) / g.localSize[d];
}
uint64_t globalId(const Geometry &g, unsigned d) { return g.globalId[d]; }
uint64_t globalSize(const Geometry &g, unsigned d) { return g.globalSize[d]; }
uint64_t globalOffset(const Geometry &g, unsigned d) { return g.offset[d]; }
uint64_t enqueuedSize(const Geometry &g, unsigned d) { return g.localSize[d]; }
uint64_t idFromOffset(const Geometry &g, unsigned d) { return g.globalId[d] - g.offset[d]; }

/// `Beyond` is the answer for a dimension that the launch does not have.
template <auto Query, uint64_t Beyond> Value perDimension(Arguments arguments, Context &context) {
  if (!arguments[0].type->isInteger() || arguments[0].isUnset())
    fail("a work-item function takes a dimension: 0, 1 or 2");
  uint64_t dimension = arguments[0].bits();
  return Value::integer(context.types().sizeType(),
                        dimension < 3 ? Query(context.geometry(), dimension) : Beyond);
}

template <auto Id, auto Size> Value linearId(Arguments, Context &context) {
  Geometry g = context.geometry();
  return Value::integer(context.types().sizeType(),
                        (Id(g, 2) * Size(g, 1) + Id(g, 1)) * Size(g, 0) + Id(g, 0));
}

Value workDimensions(Arguments, Context &context) {
  return Value::integer(context.types().number(Kind::Unsigned, 4), context.geometry().dimensions);
}

/// The first argument, as floats if it is made of integers.
Value asReal(Arguments arguments, Types &types) {
  const Type &type = *arguments[0].type;
  return convert(arguments[0], type.lane().isFloat()
                                   ? type
                                   : types.vector(types.number(Kind::Float, 4), type.laneCount()));
}

template <double (*Function)(double)> Value math(Arguments arguments, Context &context) {
  Value result = asReal(arguments, context.types());
  for (unsigned lane = 0; lane < result.type->laneCount(); ++lane)
    result.setNumber(lane, Function(result.number(lane)));
  return result;
}

template <double (*Function)(double, double)> Value math2(Arguments arguments, Context &context) {
  Value result = asReal(arguments, context.types());
  Value other = convert(arguments[1], *result.type);
  result.unsetLanes |= other.unsetLanes;
  for (unsigned lane = 0; lane < result.type->laneCount(); ++lane)
    result.setNumber(lane, Function(result.number(lane), other.number(lane)));
  return result;
}

template <bool (*Test)(double)> Value classify(Arguments arguments, Context &context) {
  Value tested = asReal(arguments, context.types());
  Value result = Value::integer(truthType(*tested.type, context.types()), 0);
  result.unsetLanes = tested.unsetLanes;
  for (unsigned lane = 0; lane < tested.type->laneCount(); ++lane)
    setTruth(result, lane, Test(tested.number(lane)));
  return result;
}

/// For each lane, `b` where `b Order a`, else `a`.
template <Operator Order> Value extreme(Arguments arguments, Context &context) {
  Types &types = context.types();
  const Type &type = commonType(*arguments[0].type, *arguments[1].type, types);
  Value result = convert(arguments[0], type);
  Value other = convert(arguments[1], type);
  Value takeOther = applyBinary(Order, other, result, types);
  result.unsetLanes = takeOther.unsetLanes;
  for (unsigned lane = 0; lane < type.laneCount(); ++lane)
    if (isNonZero(takeOther, lane))
      result.lanes[lane] = other.lanes[lane];
  return result;
}

Value clamp(Arguments arguments, Context &context) {
  std::array rest{extreme<Operator::Greater>(arguments, context), arguments[2]};
  return extreme<Operator::Less>(rest, context);
}

Value absolute(Arguments arguments, Context &context) {
  const Type &type = *arguments[0].type;
  Types &types = context.types();
  if (type.lane().kind == Kind::Unsigned)
    return arguments[0];
  std::array both{arguments[0], applyUnary(Operator::Subtract, arguments[0], types)};
  Value size = extreme<Operator::Greater>(both, context);
  if (type.lane().isFloat())
    return size;
  return convert(size,
                 types.vector(types.number(Kind::Unsigned, type.lane().size), type.laneCount()));
}

Value dot(Arguments arguments, Context &context) {
  Value products = applyBinary(Operator::Multiply, asReal(arguments, context.types()), arguments[1],
                               context.types());
  double sum = 0;
  for (unsigned lane = 0; lane < products.type->laneCount(); ++lane)
    sum += products.number(lane);
  Value result = Value::real(products.type->lane(), sum);
  result.unsetLanes = products.unsetLanes != 0;
  return result;
}

Value length(Arguments arguments, Context &context) {
  std::array square{dot(std::array{arguments[0], arguments[0]}, context)};
  return math<std::sqrt>(square, context);
}

Value distance(Arguments arguments, Context &context) {
  return length(
      std::array{applyBinary(Operator::Subtract, arguments[0], arguments[1], context.types())},
      context);
}

Value multiplyAdd(Arguments arguments, Context &context) {
  Types &types = context.types();
  return applyBinary(Operator::Add,
                     applyBinary(Operator::Multiply, arguments[0], arguments[1], types),
                     arguments[2], types);
}

Value mix(Arguments arguments, Context &context) {
  Value span = applyBinary(Operator::Subtract, arguments[1], arguments[0], context.types());
  return multiplyAdd(std::array{span, arguments[2], arguments[0]}, context);
}

/// Unlike OpenCL's, these take any non-zero scalar as true, so that `any(isnan(x))` always works.
template <bool All> Value reduceTruth(Arguments arguments, Context &context) {
  const Value &tested = arguments[0];
  const Type &scalar = tested.type->lane();
  if (!scalar.isInteger())
    fail("any and all take integers, not {}", typeName(*tested.type));
  unsigned count = 0;
  for (unsigned lane = 0; lane < tested.type->laneCount(); ++lane)
    count += tested.type->isVector() ? tested.bits(lane) >> (8 * scalar.size - 1) & 1
                                     : isNonZero(tested);
  Value result = Value::integer(context.types().intType(),
                                All ? count == tested.type->laneCount() : count > 0);
  result.unsetLanes = tested.unsetLanes != 0;
  return result;
}

double reciprocalRoot(double number) { return 1 / std::sqrt(number); }

const std::unordered_map<std::string_view, Builtin> &builtins() {
  static const std::unordered_map<std::string_view, Builtin> table{
      {"get_global_id", {1, perDimension<globalId, 0>}},
      {"get_local_id", {1, perDimension<localId, 0>}},
      {"get_group_id", {1, perDimension<groupId, 0>}},
      {"get_global_offset", {1, perDimension<globalOffset, 0>}},
      {"get_global_size", {1, perDimension<globalSize, 1>}},
      {"get_local_size", {1, perDimension<localSize, 1>}},
      {"get_enqueued_local_size", {1, perDimension<enqueuedSize, 1>}},
      {"get_num_groups", {1, perDimension<groupCount, 1>}},
      {"get_global_linear_id", {0, linearId<idFromOffset, globalSize>}},
      {"get_local_linear_id", {0, linearId<localId, localSize>}},
      {"get_work_dim", {0, workDimensions}},
      {"abs", {1, absolute}},
      {"min", {2, extreme<Operator::Less>}},
      {"max", {2, extreme<Operator::Greater>}},
      {"clamp", {3, clamp}},
      {"any", {1, reduceTruth<false>}},
      {"all", {1, reduceTruth<true>}},
      {"dot", {2, dot}},
      {"length", {1, length}},
      {"distance", {2, distance}},
      {"mad", {3, multiplyAdd}},
      {"mix", {3, mix}},
      {"isnan", {1, classify<std::isnan>}},
      {"isinf", {1, classify<std::isinf>}},
      {"isfinite", {1, classify<std::isfinite>}},
      {"fabs", {1, math<std::fabs>}},
      {"floor", {1, math<std::floor>}},
      {"ceil", {1, math<std::ceil>}},
      {"round", {1, math<std::round>}},
      {"trunc", {1, math<std::trunc>}},
      {"sqrt", {1, math<std::sqrt>}},
      {"rsqrt", {1, math<reciprocalRoot>}},
      {"exp", {1, math<std::exp>}},
      {"exp2", {1, math<std::exp2>}},
      {"log", {1, math<std::log>}},
      {"log2", {1, math<std::log2>}},
      {"sin", {1, math<std::sin>}},
      {"cos", {1, math<std::cos>}},
      {"tan", {1, math<std::tan>}},
      {"pow", {2, math2<std::pow>}},
      {"fmod", {2, math2<std::fmod>}},
      {"fmin", {2, math2<std::fmin>}},
      {"fmax", {2, math2<std::fmax>}},
      {"atan2", {2, math2<std::atan2>}}};
  return table;
}

Value reinterpret(const Value &value, const Type &to, Context &context) {
  if (value.type->size != to.size)
    fail("as_{} needs {} bytes, and {} has {}", to.name, to.size, typeName(*value.type),
         value.type->size);
  Value result = Value::at(to, 0, Space::Private);
  result.snapshot = std::make_shared<Snapshot>(copyBytes(value, context));
  return freeze(result, context);
}

/// The type that follows `prefix` in a name such as convert_int4.
const Type *typeAfter(std::string_view name, std::string_view prefix, Types &types) {
  const Type *type = name.starts_with(prefix) ? types.named(name.substr(prefix.size())) : nullptr;
  return type && type->lane().isNumber() ? type : nullptr;
}

/// convert_TYPE with `suffix`, such as "_sat_rte", to an integer type.
Value convertWith(std::string_view suffix, Value value, const Type &to, Context &context) {
  bool saturates = suffix.starts_with("_sat");
  std::string_view mode = suffix.substr(saturates ? 4 : 0);
  auto round = mode == "_rte"                   ? math<std::nearbyint>
               : mode == "_rtp"                 ? math<std::ceil>
               : mode == "_rtn"                 ? math<std::floor>
               : mode == "_rtz" || mode.empty() ? math<std::trunc>
                                                : nullptr;
  if (!round || !to.lane().isInteger())
    fail("the debugger cannot call 'convert_{}{}'", to.name, suffix);
  if (value.type->lane().isFloat())
    return convert(round({&value, 1}, context), to);
  Value result = convert(value, to);
  bool toSigned = to.lane().kind == Kind::Signed;
  uint64_t largest = UINT64_MAX >> (64 - 8 * to.lane().size + toSigned);
  for (unsigned lane = 0; saturates && lane < to.laneCount(); ++lane) {
    unsigned from = value.type->isVector() ? lane : 0;
    result.setBits(lane, value.number(from) >= 0 ? std::min(value.bits(from), largest)
                         : toSigned              ? std::max(value.bits(from), ~largest)
                                                 : 0);
  }
  return result;
}

} // namespace

Value callBuiltin(const std::string &name, Arguments arguments, Context &context) {
  auto require = [&](size_t arity) {
    if (arguments.size() != arity)
      fail("{} takes {}", name, counted(arity, "argument"));
  };
  if (auto found = builtins().find(name); found != builtins().end()) {
    require(found->second.arity);
    return found->second.call(arguments, context);
  }
  size_t suffix = std::min({name.find("_sat"), name.find("_rt"), name.size()});
  if (const Type *type = typeAfter(name.substr(0, suffix), "convert_", context.types())) {
    require(1);
    return suffix == name.size() ? convert(arguments[0], *type)
                                 : convertWith(name.substr(suffix), arguments[0], *type, context);
  }
  if (const Type *type = typeAfter(name, "as_", context.types())) {
    require(1);
    return reinterpret(arguments[0], *type, context);
  }
  fail("the debugger cannot call '{}'; 'help expressions' lists the functions that it has", name);
}

std::optional<Value> builtinConstant(std::string_view name, Types &types) {
  struct Integer {
    std::string_view name, type;
    uint64_t value;
  };
  struct Real {
    std::string_view name, type;
    double value;
  };
  constexpr Integer integers[] = {{"true", "bool", 1},
                                  {"false", "bool", 0},
                                  {"NULL", "long", 0},
                                  {"INT_MAX", "int", INT32_MAX},
                                  {"INT_MIN", "int", uint64_t{1} << 31},
                                  {"UINT_MAX", "uint", UINT32_MAX},
                                  {"LONG_MAX", "long", INT64_MAX},
                                  {"LONG_MIN", "long", uint64_t{1} << 63},
                                  {"ULONG_MAX", "ulong", UINT64_MAX}};
  constexpr Real reals[] = {{"NAN", "float", NAN},
                            {"INFINITY", "float", INFINITY},
                            {"MAXFLOAT", "float", FLT_MAX},
                            {"FLT_MAX", "float", FLT_MAX},
                            {"FLT_MIN", "float", FLT_MIN},
                            {"FLT_EPSILON", "float", FLT_EPSILON},
                            {"M_PI_F", "float", std::numbers::pi},
                            {"M_PI", "double", std::numbers::pi}};
  for (const Integer &constant : integers)
    if (constant.name == name)
      return Value::integer(*types.named(constant.type), constant.value);
  for (const Real &constant : reals)
    if (constant.name == name)
      return Value::real(*types.named(constant.type), constant.value);
  return std::nullopt;
}

} // namespace kloupe::debug
