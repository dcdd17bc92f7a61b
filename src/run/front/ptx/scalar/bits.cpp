// Logic, shifts, and instructions that move or count bits.
#include "front/ptx/host_functions.h"
#include "front/ptx/integers.h"

namespace kloupe::engine::ptx {
namespace {

using llvm::ArrayRef;
using llvm::Value;

/// Unlike LLVM's, these are defined for any distance.
Value *shiftLeft(Builder &builder, Value *value, Value *distance) {
  const unsigned bits = widthOf(value);
  Value *shifted =
      builder.CreateShl(value, resize(builder, builder.CreateAnd(distance, bits - 1), bits));
  Value *fits = builder.CreateICmpULT(distance, constantLike(distance, bits));
  return fits == builder.getTrue() ? shifted
                                   : builder.CreateSelect(fits, shifted, constantLike(value, 0));
}

Value *shiftRight(Builder &builder, Value *value, Value *distance, bool isSigned) {
  const unsigned bits = widthOf(value);
  if (isSigned)
    return builder.CreateAShr(
        value,
        resize(builder, smaller(builder, distance, constantLike(distance, bits - 1), false), bits));
  Value *shifted =
      builder.CreateLShr(value, resize(builder, builder.CreateAnd(distance, bits - 1), bits));
  Value *fits = builder.CreateICmpULT(distance, constantLike(distance, bits));
  return fits == builder.getTrue() ? shifted
                                   : builder.CreateSelect(fits, shifted, constantLike(value, 0));
}

Value *lowOnes(Builder &builder, unsigned bits, Value *count) {
  return builder.CreateNot(
      shiftLeft(builder, builder.getInt(llvm::APInt::getAllOnes(bits)), count));
}

/// The low `count` bits, extended by the highest of them or by zeros. No bits give zero.
Value *extendFrom(Builder &builder, Value *value, Value *count, bool isSigned) {
  const unsigned bits = widthOf(value);
  if (!isSigned)
    return builder.CreateAnd(value, lowOnes(builder, bits, count));
  Value *spare = builder.CreateSub(builder.getInt32(bits),
                                   smaller(builder, count, builder.getInt32(bits), false));
  return shiftRight(builder, shiftLeft(builder, value, spare), spare, true);
}

/// With .wrap the low five bits; with .clamp at most 32.
Value *limited(Builder &builder, Value *count, bool clamps) {
  return clamps ? smaller(builder, count, builder.getInt32(32), false)
                : builder.CreateAnd(count, 31);
}

bool takeClamp(Instruction &instruction) {
  return instruction.takeOneOf({"clamp", "wrap"}) == "clamp";
}

void liftLogic(Lifter &lifter, Instruction &instruction) {
  const PtxType type = instruction.accept("pred") ? pred : instruction.takeInteger();
  Builder &builder = lifter.builder;
  const std::string_view name = instruction.name;
  liftLanes(lifter, instruction, type, name.ends_with("not") ? 1 : 2, [&](ArrayRef<Value *> in) {
    if (name == "not")
      return builder.CreateNot(in[0]);
    if (name == "cnot")
      return resize(builder, builder.CreateIsNull(in[0]), type.bits());
    return combineLogically(builder, name, in[0], in[1]);
  });
}

/// The function of `inputs` whose truth table is `table`. It leaves out those that do not matter.
Value *lookUp(Builder &builder, ArrayRef<Value *> inputs, unsigned table) {
  if (inputs.empty())
    return builder.getInt32(table != 0 ? UINT32_MAX : 0);
  const unsigned half = 1U << (inputs.size() - 1);
  const unsigned whenClear = table & ((1U << half) - 1);
  const unsigned whenSet = table >> half;
  Value *clear = lookUp(builder, inputs.drop_front(), whenClear);
  if (whenClear == whenSet)
    return clear;
  Value *set = builder.CreateAnd(lookUp(builder, inputs.drop_front(), whenSet), inputs.front());
  return builder.CreateOr(set, builder.CreateAnd(clear, builder.CreateNot(inputs.front())));
}

void liftLookUp(Lifter &lifter, Instruction &instruction) {
  Builder &builder = lifter.builder;
  instruction.takeInteger(32, 32);
  llvm::SmallVector<Value *, 3> inputs;
  for (size_t index = 1; index <= 3; ++index)
    inputs.push_back(lifter.read(instruction.operand(index), b32));
  Value *result = lookUp(builder, inputs, instruction.literal(4) & 0xff);
  const std::string_view combine = instruction.acceptOneOf({"and", "or"});
  if (combine.empty())
    return lifter.write(instruction.operand(0), result);
  Value *other = lifter.read(instruction.operand(5), pred);
  lifter.writePair(instruction.operand(0), result,
                   combineLogically(builder, combine, builder.CreateIsNotNull(result), other));
}

void liftShift(Lifter &lifter, Instruction &instruction) {
  const PtxType type = instruction.takeInteger();
  Value *value = lifter.read(instruction.operand(1), type);
  Value *distance = lifter.read(instruction.operand(2), b32);
  lifter.write(instruction.operand(0),
               instruction.name == "shl"
                   ? shiftLeft(lifter.builder, value, distance)
                   : shiftRight(lifter.builder, value, distance, type.isSigned()));
}

void liftFunnelShift(Lifter &lifter, Instruction &instruction) {
  Builder &builder = lifter.builder;
  const bool left = instruction.takeOneOf({"l", "r"}) == "l";
  const bool clamps = takeClamp(instruction);
  liftLanes(lifter, instruction, instruction.takeInteger(32, 32), 3, [&](ArrayRef<Value *> in) {
    Value *both = concatenate(builder, in.take_front(2));
    Value *distance = resize(builder, limited(builder, in[2], clamps), 64);
    return left ? partOf(builder, builder.CreateShl(both, distance), 32, 1)
                : partOf(builder, builder.CreateLShr(both, distance), 32, 0);
  });
}

Value *leadingZeros(Builder &builder, Value *value) {
  return resize(
      builder, builder.CreateBinaryIntrinsic(llvm::Intrinsic::ctlz, value, builder.getFalse()), 32);
}

void liftCount(Lifter &lifter, Instruction &instruction) {
  Builder &builder = lifter.builder;
  liftLanes(
      lifter, instruction, instruction.takeInteger(32), 1, [&](ArrayRef<Value *> in) -> Value * {
        if (instruction.name == "clz")
          return leadingZeros(builder, in[0]);
        if (instruction.name == "brev")
          return builder.CreateUnaryIntrinsic(llvm::Intrinsic::bitreverse, in[0]);
        return resize(builder, builder.CreateUnaryIntrinsic(llvm::Intrinsic::ctpop, in[0]), 32);
      });
}

void liftFindHighest(Lifter &lifter, Instruction &instruction) {
  Builder &builder = lifter.builder;
  const PtxType type = instruction.takeInteger(32);
  Value *value = lifter.read(instruction.operand(1), type);
  if (type.isSigned())
    value = builder.CreateXor(value, builder.CreateAShr(value, type.bits() - 1));
  Value *zeros = leadingZeros(builder, value);
  Value *found = instruction.accept("shiftamt")
                     ? zeros
                     : builder.CreateSub(builder.getInt32(type.bits() - 1), zeros);
  lifter.write(instruction.operand(0), builder.CreateSelect(builder.CreateIsNull(value),
                                                            builder.getInt32(UINT32_MAX), found));
}

void liftFindNth(Lifter &lifter, Instruction &instruction) {
  liftLanes(lifter, instruction, instruction.takeInteger(32, 32), 3, [&](ArrayRef<Value *> in) {
    return callHost(lifter.builder, host::findNthBit, lifter.builder.getInt32Ty(), in);
  });
}

/// The position or length of a field.
Value *readFieldNumber(Lifter &lifter, const PtxOperand &operand) {
  return lifter.builder.CreateAnd(lifter.read(operand, b32), 0xff);
}

void liftExtractField(Lifter &lifter, Instruction &instruction) {
  Builder &builder = lifter.builder;
  const PtxType type = instruction.takeInteger(32);
  Value *value = lifter.read(instruction.operand(1), type);
  value =
      shiftRight(builder, value, readFieldNumber(lifter, instruction.operand(2)), type.isSigned());
  lifter.write(
      instruction.operand(0),
      extendFrom(builder, value, readFieldNumber(lifter, instruction.operand(3)), type.isSigned()));
}

void liftInsertField(Lifter &lifter, Instruction &instruction) {
  Builder &builder = lifter.builder;
  const PtxType type = instruction.takeInteger(32);
  Value *position = readFieldNumber(lifter, instruction.operand(3));
  Value *length = readFieldNumber(lifter, instruction.operand(4));
  Value *mask = shiftLeft(builder, lowOnes(builder, type.bits(), length), position);
  liftLanes(lifter, instruction, type, 2, [&](ArrayRef<Value *> in) {
    Value *field = builder.CreateAnd(shiftLeft(builder, in[0], position), mask);
    return builder.CreateOr(field, builder.CreateAnd(in[1], builder.CreateNot(mask)));
  });
}

void liftExtend(Lifter &lifter, Instruction &instruction) {
  const bool clamps = takeClamp(instruction);
  const PtxType type = instruction.takeInteger(32, 32);
  liftLanes(lifter, instruction, type, 2, [&](ArrayRef<Value *> in) {
    return extendFrom(lifter.builder, in[0], limited(lifter.builder, in[1], clamps),
                      type.isSigned());
  });
}

void liftMask(Lifter &lifter, Instruction &instruction) {
  Builder &builder = lifter.builder;
  const bool clamps = takeClamp(instruction);
  liftLanes(lifter, instruction, instruction.takeInteger(32, 32), 2, [&](ArrayRef<Value *> in) {
    Value *ones = lowOnes(builder, 32, limited(builder, in[1], clamps));
    return shiftLeft(builder, ones, limited(builder, in[0], clamps));
  });
}

/// For each value of the selector's low two bits, the selector of the plain form.
uint64_t selectorsOf(std::string_view mode) {
  return llvm::StringSwitch<uint64_t>(mode)
      .Case("f4e", 0x6543'5432'4321'3210)
      .Case("b4e", 0x0123'7012'6701'5670)
      .Case("rc8", 0x3333'2222'1111'0000)
      .Case("ecl", 0x3333'3222'3211'3210)
      .Case("ecr", 0x3210'2210'1110'0000)
      .Default(0x3232'1010'3232'1010);
}

void liftPermute(Lifter &lifter, Instruction &instruction) {
  Builder &builder = lifter.builder;
  const std::string_view mode =
      instruction.acceptOneOf({"f4e", "b4e", "rc8", "ecl", "ecr", "rc16"});
  liftLanes(lifter, instruction, instruction.takeInteger(32, 32), 3, [&](ArrayRef<Value *> in) {
    Value *source = concatenate(builder, in.take_front(2));
    Value *selector = resize(builder, in[2], 64);
    if (!mode.empty())
      selector = builder.CreateLShr(builder.getInt64(selectorsOf(mode)),
                                    builder.CreateShl(builder.CreateAnd(selector, 3), 4));
    llvm::SmallVector<Value *, 4> bytes;
    for (unsigned index = 0; index < 4; ++index) {
      Value *choice = builder.CreateLShr(selector, uint64_t{4} * index);
      Value *byte =
          resize(builder,
                 builder.CreateLShr(source, builder.CreateShl(builder.CreateAnd(choice, 7), 3)), 8);
      Value *spreadsSign = builder.CreateIsNotNull(builder.CreateAnd(choice, 8));
      bytes.push_back(isZero(spreadsSign)
                          ? byte
                          : builder.CreateSelect(spreadsSign, builder.CreateAShr(byte, 7), byte));
    }
    return concatenate(builder, bytes);
  });
}

constexpr Opcode rows[] = {
    {"and or xor not cnot", liftLogic, Opcode::Pure},
    {"lop3", liftLookUp, Opcode::Pure},
    {"shl shr", liftShift, Opcode::Pure},
    {"shf", liftFunnelShift, Opcode::Pure},
    {"popc clz brev", liftCount, Opcode::Pure},
    {"bfind", liftFindHighest, Opcode::Pure},
    {"fns", liftFindNth, Opcode::Pure},
    {"bfe", liftExtractField, Opcode::Pure},
    {"bfi", liftInsertField, Opcode::Pure},
    {"szext", liftExtend, Opcode::Pure},
    {"bmsk", liftMask, Opcode::Pure},
    {"prmt", liftPermute, Opcode::Pure},
};

} // namespace

std::span<const Opcode> bitOpcodes() { return rows; }

} // namespace kloupe::engine::ptx
