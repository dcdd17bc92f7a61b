// Floating-point arithmetic. The 16-bit types are computed in single precision, which rounds to the
// same result. Approximate instructions get the nearest result that the host's library gives.
#include "front/ptx/floats.h"

namespace kloupe::engine::ptx {
namespace {

using llvm::ArrayRef;
using llvm::ConstantFP;
using llvm::Value;
namespace Intrinsic = llvm::Intrinsic;

PtxType takeFloat(Instruction &instruction) {
  const PtxType type = instruction.takeType();
  if (type.kind != PtxType::Float && type.kind != PtxType::BFloat)
    instruction.rejectType();
  return type;
}

/// Whether a 16-bit float is the NaN that a tensor copy fills in for what lies outside.
Value *isFillingNan(Builder &builder, Value *bits) {
  return builder.CreateICmpEQ(builder.CreateAnd(bits, 0x7fff), builder.getInt16(0x7ff7));
}

/// Hands `compute` floats or doubles, and applies .ftz, .sat, .relu and .oob around it.
void liftArithmetic(Lifter &lifter, Instruction &instruction, PtxType type, unsigned inputs,
                    llvm::function_ref<Value *(ArrayRef<Value *>)> compute) {
  Builder &builder = lifter.builder;
  const PtxType lane = type.lane();
  const bool flushes = takeFlush(lifter, instruction, lane);
  const std::string_view limit = instruction.acceptOneOf({"sat", "relu"});
  const bool dropsOutside = inputs == 3 && lane.bits() == 16 && instruction.accept("oob");
  liftLanes(lifter, instruction, type, inputs, [&](ArrayRef<Value *> in) {
    llvm::SmallVector<Value *, 3> values;
    for (Value *value : in)
      values.push_back(widen(builder, flushes ? flush(builder, value, lane) : value, lane));
    Value *result = compute(values);
    if (!limit.empty())
      result = (limit == "sat" ? clampToUnit : rectify)(builder, result);
    if (flushes && lane.bits() >= 32)
      return narrow(builder, flush(builder, result, lane), lane);
    // The least float that rounds to a normal half, given all of a half's digits.
    if (flushes && lane == f16)
      result = zeroIfBelow(builder, result, result, 0x1.ffep-15);
    result = narrow(builder, result, lane);
    for (Value *factor : in.take_front(dropsOutside ? 2 : 0))
      result = builder.CreateSelect(isFillingNan(builder, factor), builder.getInt16(0), result);
    return flushes ? flush(builder, result, lane) : result;
  });
}

Value *nearest(Builder &builder, DoubleOperation operation, ArrayRef<Value *> in) {
  switch (operation) {
  case DoubleOperation::Add:
    return builder.CreateFAdd(in[0], in[1]);
  case DoubleOperation::Multiply:
    return builder.CreateFMul(in[0], in[1]);
  case DoubleOperation::MultiplyAdd:
    return builder.CreateFMA(in[0], in[1], in[2]);
  case DoubleOperation::Divide:
    return builder.CreateFDiv(in[0], in[1]);
  default:
    return builder.CreateUnaryIntrinsic(Intrinsic::sqrt, in[0]);
  }
}

Value *rounded(Builder &builder, DoubleOperation operation, Rounding rounding,
               ArrayRef<Value *> in) {
  if (rounding == Rounding::Nearest)
    return nearest(builder, operation, in);
  Value *zero = ConstantFP::getZero(builder.getDoubleTy());
  if (in[0]->getType()->isDoubleTy()) {
    llvm::SmallVector<Value *, 5> arguments{builder.getInt32(static_cast<uint32_t>(operation)),
                                            builder.getInt32(static_cast<uint32_t>(rounding))};
    arguments.append(in.begin(), in.end());
    arguments.resize(5, zero);
    return callHost(builder, host::roundedDouble, builder.getDoubleTy(), arguments);
  }
  if (operation == DoubleOperation::Add)
    return fusedMultiplyAdd(builder, in[0], ConstantFP::get(in[0]->getType(), 1), in[1], rounding);
  if (operation == DoubleOperation::MultiplyAdd)
    return fusedMultiplyAdd(builder, in[0], in[1], in[2], rounding);
  // Of these, the double is a float only if the exact result is.
  llvm::SmallVector<Value *, 2> doubles;
  for (Value *value : in)
    doubles.push_back(builder.CreateFPExt(value, builder.getDoubleTy()));
  return roundToFloat(builder, nearest(builder, operation, doubles), zero, rounding);
}

/// For an instruction with .ftz. A sum is exact if it is that small.
Value *roundedOrZero(Builder &builder, DoubleOperation operation, Rounding rounding,
                     ArrayRef<Value *> in) {
  Value *result = rounded(builder, operation, rounding, in);
  if (operation == DoubleOperation::Add)
    return result;
  llvm::SmallVector<Value *, 3> doubled(in);
  for (size_t index = 0; index < in.size(); index += 2)
    doubled[index] = builder.CreateFAdd(in[index], in[index]);
  return flushIfTiny(builder, result, rounded(builder, operation, rounding, doubled));
}

void liftBasic(Lifter &lifter, Instruction &instruction) {
  Builder &builder = lifter.builder;
  const std::string_view name = instruction.name;
  const PtxType type = takeFloat(instruction);
  const bool isFused = name == "fma" || name == "mad";
  Rounding rounding = isFused ? Rounding::Odd : Rounding::Nearest;
  if (type.laneBits == 16)
    instruction.accept("rn");
  else
    rounding = takeRounding(instruction);
  const DoubleOperation operation = isFused         ? DoubleOperation::MultiplyAdd
                                    : name == "mul" ? DoubleOperation::Multiply
                                                    : DoubleOperation::Add;
  const auto compute = type == f32 && instruction.has("ftz") ? roundedOrZero : rounded;
  liftArithmetic(lifter, instruction, type, isFused ? 3 : 2, [&](ArrayRef<Value *> in) {
    if (name != "sub")
      return compute(builder, operation, rounding, in);
    if (rounding == Rounding::Nearest)
      return builder.CreateFSub(in[0], in[1]);
    return rounded(builder, operation, rounding, {in[0], builder.CreateFNeg(in[1])});
  });
}

Value *absolute(Builder &builder, Value *value) {
  return builder.CreateUnaryIntrinsic(Intrinsic::fabs, value);
}

/// The double-precision approximations that flush look at and give only the high word.
Value *highWordOf(Builder &builder, Value *value) {
  return builder.CreateBitCast(builder.CreateAnd(asBits(builder, value), ~uint64_t{UINT32_MAX}),
                               value->getType());
}

Value *coarseResult(Builder &builder, Value *value) {
  return builder.CreateSelect(
      isNan(builder, value),
      builder.CreateBitCast(builder.getInt64(0x7fffffff'00000000), value->getType()),
      highWordOf(builder, value));
}

void liftQuotient(Lifter &lifter, Instruction &instruction) {
  Builder &builder = lifter.builder;
  const std::string_view name = instruction.name;
  const PtxType type = takeFloat(instruction);
  if (type != f32 && type != f64)
    instruction.rejectType();
  const bool approximates = instruction.acceptOneOf({"approx", "full"}) == "approx";
  // Without .approx, the hardware keeps a double's subnormals.
  if (type == f64 && !approximates)
    instruction.accept("ftz");
  const bool isCoarse = approximates && type == f64 && instruction.has("ftz");
  const Rounding rounding = takeRounding(instruction);
  const auto divide = type == f32 && rounding != Rounding::Nearest && instruction.has("ftz")
                          ? roundedOrZero
                          : rounded;
  liftArithmetic(lifter, instruction, type, name == "div" ? 2 : 1, [&](ArrayRef<Value *> in) {
    Value *value = isCoarse ? highWordOf(builder, in.back()) : in.back();
    if (name.ends_with("sqrt"))
      value = rounded(builder, DoubleOperation::SquareRoot, rounding, value);
    if (name == "sqrt")
      return value;
    if (name == "div" && approximates) {
      // It multiplies by a reciprocal, which is flushed.
      Value *isHuge = builder.CreateFCmpOGT(absolute(builder, value),
                                            ConstantFP::get(value->getType(), 0x1p126));
      value = builder.CreateSelect(
          isHuge, builder.CreateFMul(value, ConstantFP::getInfinity(value->getType())), value);
    }
    Value *dividend = name == "div" ? in[0] : ConstantFP::get(value->getType(), 1);
    value = divide(builder, DoubleOperation::Divide, rounding, {dividend, value});
    return isCoarse ? coarseResult(builder, value) : value;
  });
}

void liftTranscendental(Lifter &lifter, Instruction &instruction) {
  const Intrinsic::ID function = llvm::StringSwitch<Intrinsic::ID>(instruction.name)
                                     .Case("sin", Intrinsic::sin)
                                     .Case("cos", Intrinsic::cos)
                                     .Case("lg2", Intrinsic::log2)
                                     .Case("ex2", Intrinsic::exp2)
                                     .Default(Intrinsic::tanh);
  instruction.accept("approx");
  liftArithmetic(lifter, instruction, takeFloat(instruction), 1, [&](ArrayRef<Value *> in) {
    return lifter.builder.CreateUnaryIntrinsic(function, in[0]);
  });
}

void liftSign(Lifter &lifter, Instruction &instruction) {
  Builder &builder = lifter.builder;
  liftArithmetic(lifter, instruction, takeFloat(instruction), 1, [&](ArrayRef<Value *> in) {
    return instruction.name == "neg" ? builder.CreateFNeg(in[0]) : absolute(builder, in[0]);
  });
}

void liftCopySign(Lifter &lifter, Instruction &instruction) {
  const PtxType type = takeFloat(instruction);
  if (type != f32 && type != f64)
    instruction.rejectType();
  liftLanes(lifter, instruction, type, 2,
            [&](ArrayRef<Value *> in) { return lifter.builder.CreateCopySign(in[1], in[0]); });
}

void liftExtreme(Lifter &lifter, Instruction &instruction) {
  Builder &builder = lifter.builder;
  const bool isMinimum = instruction.name == "min";
  const Intrinsic::ID function = instruction.accept("NaN")
                                     ? (isMinimum ? Intrinsic::minimum : Intrinsic::maximum)
                                     : (isMinimum ? Intrinsic::minimumnum : Intrinsic::maximumnum);
  const bool ofMagnitudes = instruction.accept("abs");
  const bool multipliesSigns = instruction.accept("xorsign");
  const unsigned inputs = instruction.operands.size() == 4 ? 3 : 2;
  liftArithmetic(lifter, instruction, takeFloat(instruction), inputs, [&](ArrayRef<Value *> in) {
    Value *result = nullptr;
    for (Value *value : in) {
      value = ofMagnitudes ? absolute(builder, value) : value;
      result = result ? builder.CreateBinaryIntrinsic(function, result, value) : value;
    }
    if (!multipliesSigns)
      return result;
    Value *first = asBits(builder, in[0]);
    Value *sign = builder.CreateXor(first, asBits(builder, in[1]));
    return builder.CreateCopySign(result, builder.CreateBitCast(sign, result->getType()));
  });
}

void liftClassTest(Lifter &lifter, Instruction &instruction) {
  const auto classes = llvm::StringSwitch<llvm::FPClassTest>(
                           instruction.takeOneOf({"finite", "infinite", "number", "notanumber",
                                                  "normal", "subnormal"}))
                           .Case("finite", llvm::fcFinite)
                           .Case("infinite", llvm::fcInf)
                           .Case("number", ~llvm::fcNan)
                           .Case("notanumber", llvm::fcNan)
                           .Case("normal", llvm::fcNormal | llvm::fcZero)
                           .Default(llvm::fcSubnormal);
  const PtxType type = instruction.takeOneOf({"f32", "f64"}) == "f32" ? f32 : f64;
  lifter.write(instruction.operand(0),
               lifter.builder.createIsFPClass(lifter.read(instruction.operand(1), type), classes));
}

constexpr Opcode rows[] = {
    {"add sub mul mad fma", liftBasic, Opcode::Pure},
    {"div rcp sqrt rsqrt", liftQuotient, Opcode::Pure},
    {"sin cos lg2 ex2 tanh", liftTranscendental, Opcode::Pure},
    {"abs neg", liftSign, Opcode::Pure},
    {"copysign", liftCopySign, Opcode::Pure},
    {"min max", liftExtreme, Opcode::Pure},
    {"testp", liftClassTest, Opcode::Pure},
};

} // namespace

std::span<const Opcode> floatOpcodes() { return rows; }

} // namespace kloupe::engine::ptx
