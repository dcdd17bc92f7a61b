// mov and cvt.
#include "front/ptx/floats.h"

namespace kloupe::engine::ptx {
namespace {

using llvm::ConstantFP;
using llvm::Value;
namespace Intrinsic = llvm::Intrinsic;

/// How many members a vector operand has. One for a scalar.
size_t membersOf(const Lifter &lifter, const PtxOperand &operand) {
  if (operand.kind == PtxOperand::Vector)
    return operand.parts.size();
  const PtxVariable *variable = lifter.variableOf(operand);
  return variable && variable->space == PtxSpace::Register && operand.suffix.empty()
             ? variable->lanes
             : 1;
}

std::vector<Value *> readAll(Lifter &lifter, const PtxOperand &operand, size_t count,
                             PtxType type) {
  std::vector<Value *> values;
  for (const PtxOperand &element : lifter.elements(operand, count))
    values.push_back(lifter.read(element, type));
  return values;
}

void liftMove(Lifter &lifter, Instruction &instruction) {
  const PtxOperand &target = instruction.operand(0);
  const PtxOperand &source = instruction.operand(1);
  const unsigned lanes = instruction.takeLanes();
  const PtxType type = instruction.takeType();
  const size_t pieces = lanes > 1 ? 1 : membersOf(lifter, source);
  const size_t targets = lanes > 1 ? lanes : membersOf(lifter, target);
  const auto pieceType = [&](size_t count) {
    if (type.bytes() < count || !std::has_single_bit(count))
      fail("{} cannot be made of {} pieces", instruction.mnemonic, count);
    return PtxType{PtxType::Bits, static_cast<uint16_t>(type.bits() / count)};
  };

  std::vector<Value *> values =
      pieces > 1 ? std::vector{concatenate(lifter.builder,
                                           readAll(lifter, source, pieces, pieceType(pieces)))}
                 : readAll(lifter, source, lanes, type);
  if (targets != values.size()) {
    Value *whole = values.front();
    values.clear();
    for (unsigned index = 0; index < targets; ++index)
      values.push_back(partOf(lifter.builder, whole, pieceType(targets).bits(), index));
  }
  for (const auto [element, value] : llvm::zip(lifter.elements(target, targets), values))
    lifter.write(element, value, type.isSigned());
}

/// One cvt, applied to one lane at a time.
class Conversion {
public:
  Conversion(Lifter &lifter, Instruction &instruction, PtxType result, PtxType source)
      : builder(lifter.builder), to(result), from(source), rounding(takeRounding(instruction)),
        toInteger(instruction.acceptOneOf({"rni", "rzi", "rmi", "rpi"})),
        awayFromZero(to.kind == PtxType::TensorFloat && instruction.accept("rna")),
        flushes(takeFlush(lifter, instruction, to == f32 ? to : from)),
        saturates(instruction.accept("sat")), rectifies(to.isFloat() && instruction.accept("relu")),
        staysFinite(to.isFloat() && to != f32 && to != f64 && instruction.accept("satfinite")) {}

  Value *apply(Value *value) const {
    if (from.isInteger())
      return to.isInteger() ? betweenIntegers(value) : finishFloat(fromInteger(value));
    if (from == to && to.bits() > 16 && toInteger.empty() && !flushes && !saturates)
      return value;
    value = widen(builder, value, from);
    if (flushes && (from == f32 || from == bf16) && to != f16)
      value = flush(builder, value, f32);
    if (!toInteger.empty())
      value = builder.CreateUnaryIntrinsic(llvm::StringSwitch<Intrinsic::ID>(toInteger)
                                               .Case("rni", Intrinsic::roundeven)
                                               .Case("rzi", Intrinsic::trunc)
                                               .Case("rmi", Intrinsic::floor)
                                               .Default(Intrinsic::ceil),
                                           value);
    return to.isInteger() ? fromFloat(value) : finishFloat(value);
  }

private:
  Value *betweenIntegers(Value *value) const {
    if (saturates)
      value = saturate(
          builder, resize(builder, value, 2 * std::max(from.bits(), to.bits()), from.isSigned()),
          to.bits(), to.isSigned());
    return resize(builder, value, to.bits(), from.isSigned());
  }

  Value *fromInteger(Value *value) const {
    llvm::Type *type = to == f32 ? builder.getFloatTy() : builder.getDoubleTy();
    if (rounding == Rounding::Nearest && (to == f32 || to == f64))
      return from.isSigned() ? builder.CreateSIToFP(value, type)
                             : builder.CreateUIToFP(value, type);
    if (from.bits() <= 32)
      return builder.CreateSIToFP(resize(builder, value, 64, from.isSigned()),
                                  builder.getDoubleTy());
    const unsigned precision = to == f64 ? 53 : to == f32 ? 24 : to == f16 ? 11 : 8;
    return callHost(builder, host::roundInteger, builder.getDoubleTy(),
                    {value, builder.getInt32(from.isSigned()), builder.getInt32(precision),
                     builder.getInt32(static_cast<uint32_t>(rounding))});
  }

  Value *fromFloat(Value *value) const {
    Value *result = builder.CreateIntrinsic(
        builder.getIntNTy(to.bits()), to.isSigned() ? Intrinsic::fptosi_sat : Intrinsic::fptoui_sat,
        value);
    if (from != f64 && to.bits() != 64)
      return result;
    return builder.CreateSelect(isNan(builder, value),
                                builder.getInt(llvm::APInt::getSignMask(to.bits())), result);
  }

  double largestFinite() const {
    switch (to.kind) {
    case PtxType::E4M3:
      return 448;
    case PtxType::E5M2:
      return 57344;
    case PtxType::BFloat:
      return 0x1.fep127;
    case PtxType::TensorFloat:
      return 0x1.ffcp127;
    default:
      return 65504;
    }
  }

  Value *toTensorFloat(Value *value) const {
    constexpr unsigned dropped = 13;
    constexpr uint32_t half = 1U << (dropped - 1);
    Value *bits = asBits(builder, value);
    Value *raised = bits;
    if (awayFromZero)
      raised = builder.CreateAdd(bits, builder.getInt32(half));
    else if (rounding == Rounding::Nearest)
      raised = builder.CreateAdd(builder.CreateAdd(bits, builder.getInt32(half - 1)),
                                 builder.CreateAnd(builder.CreateLShr(bits, dropped), 1));
    // Here .satfinite steps back from a NaN as it does from infinity.
    Value *nan = awayFromZero
                     ? builder.CreateSub(bits, builder.getInt32(staysFinite ? 2 * half : 0))
                     : builder.getInt32(INT32_MAX);
    raised = builder.CreateSelect(isNan(builder, value), nan, raised);
    return builder.CreateAnd(raised, ~(2 * half - 1));
  }

  /// A double's NaN keeps its sign and what fits of its bits.
  Value *keepNan(Value *value, Value *narrowed) const {
    Value *single = builder.CreateFPTrunc(value, builder.getFloatTy());
    Value *kept = to == f16 ? asBits(builder, builder.CreateFPTrunc(single, builder.getHalfTy()))
                            : partOf(builder, single, 16, 1);
    return to.bits() == 16 ? builder.CreateSelect(isNan(builder, value), kept, narrowed) : narrowed;
  }

  Value *finishFloat(Value *value) const {
    if (saturates)
      value = clampToUnit(builder, value);
    if (rectifies)
      value = rectify(builder, value);
    if (staysFinite) {
      Value *largest = ConstantFP::get(value->getType(), largestFinite());
      Value *tooLarge =
          builder.CreateFCmpOGT(builder.CreateUnaryIntrinsic(Intrinsic::fabs, value), largest);
      value = builder.CreateSelect(tooLarge, builder.CreateCopySign(largest, value), value);
    }
    if (to.kind == PtxType::TensorFloat)
      return toTensorFloat(value);
    if (to == f64)
      return builder.CreateFPExt(value, builder.getDoubleTy());
    if (to != f32)
      return from == f64 ? keepNan(value, narrow(builder, value, to, rounding))
                         : narrow(builder, value, to, rounding);
    // From these two types, a NaN keeps what fits of its bits.
    if (from == f64) {
      const auto toFloat = [&](Value *exact) {
        return roundToFloat(builder, exact, ConstantFP::getZero(exact->getType()), rounding);
      };
      Value *single = toFloat(value);
      return flushes ? flushIfTiny(builder, single, toFloat(builder.CreateFAdd(value, value)))
                     : single;
    }
    if (from != bf16 || flushes)
      value = narrow(builder, value, to, rounding);
    return flushes ? flush(builder, value, f32) : value;
  }

  Builder &builder;
  PtxType to;
  PtxType from;
  Rounding rounding;
  std::string_view toInteger;
  bool awayFromZero;
  bool flushes;
  bool saturates;
  bool rectifies;
  bool staysFinite;
};

bool isConvertible(PtxType type) {
  return type.isInteger() ? type.bits() <= 64 && type.lanes == 1
                          : type.isFloat() && (type.lanes == 1 || type.laneBits <= 16);
}

void liftConvert(Lifter &lifter, Instruction &instruction) {
  Builder &builder = lifter.builder;
  const PtxType to = instruction.takeType();
  const PtxType from = instruction.takeType();
  if (!isConvertible(to) || !isConvertible(from) || from.kind == PtxType::TensorFloat ||
      (to.kind == PtxType::TensorFloat && from != f32) || from.lanes > to.lanes)
    instruction.rejectType();
  const Conversion conversion(lifter, instruction, to.lane(), from.lane());
  llvm::SmallVector<Value *, 2> results;
  for (unsigned lane = 0; lane < to.lanes; ++lane) {
    // Of two separate sources, the first goes into the high half.
    Value *value = from.lanes > 1 ? partOf(builder, lifter.read(instruction.operand(1), from),
                                           from.laneBits, lane)
                                  : lifter.read(instruction.operand(to.lanes - lane), from);
    results.push_back(conversion.apply(value));
  }
  lifter.write(instruction.operand(0),
               to.lanes == 1 ? results.front() : concatenate(builder, results), to.isSigned());
}

void liftPack(Lifter &lifter, Instruction &instruction) {
  Builder &builder = lifter.builder;
  instruction.takeOneOf({"sat"});
  const std::string_view type =
      instruction.takeOneOf({"u16", "s16", "u8", "s8", "u4", "s4", "u2", "s2"});
  const unsigned bits = type.ends_with("16") ? 16 : type[1] - '0';
  instruction.takeOneOf({"s32"});
  llvm::SmallVector<Value *, 2> parts;
  for (const size_t index : {2, 1})
    parts.push_back(resize(
        builder,
        saturate(builder, lifter.read(instruction.operand(index), s32), bits, type[0] == 's'),
        bits));
  Value *result = resize(builder, concatenate(builder, parts), 32);
  if (bits != 16) {
    instruction.takeOneOf({"b32"});
    result = builder.CreateOr(
        result, builder.CreateShl(lifter.read(instruction.operand(3), b32), uint64_t{2} * bits));
  }
  lifter.write(instruction.operand(0), result);
}

constexpr Opcode rows[] = {
    {"mov", liftMove, Opcode::Pure},
    {"cvt", liftConvert, Opcode::Pure},
    {"cvt.pack", liftPack, Opcode::Pure},
};

} // namespace

std::span<const Opcode> conversionOpcodes() { return rows; }

} // namespace kloupe::engine::ptx
