// Integer arithmetic, with and without the carry flag.
#include "front/ptx/function_lifter.h"
#include "front/ptx/idle_threads.h"
#include "front/ptx/integers.h"

namespace kloupe::engine::ptx {
namespace {

using llvm::ArrayRef;
using llvm::Value;

PtxType takeLaneType(Instruction &instruction) {
  const PtxType type = instruction.takeType();
  if (!type.isInteger() || type.bits() > 64)
    instruction.rejectType();
  return type;
}

/// The flag holds the carry of an addition. A subtraction adds the complement, as the hardware
/// does, so its flag is set when there is no borrow.
Value *addWithCarry(Lifter &lifter, Instruction &instruction, Value *left, Value *right) {
  Builder &builder = lifter.builder;
  const bool subtracts = instruction.name.starts_with("sub");
  const bool takesCarry = instruction.name.ends_with('c');
  if (!instruction.has("cc") && !takesCarry)
    return subtracts ? builder.CreateSub(left, right) : builder.CreateAdd(left, right);
  const unsigned bits = widthOf(left);
  Value *carry = takesCarry ? lifter.carry() : builder.getInt1(subtracts);
  Value *sum =
      builder.CreateAdd(resize(builder, left, 2 * bits),
                        resize(builder, subtracts ? builder.CreateNot(right) : right, 2 * bits));
  sum = builder.CreateAdd(sum, resize(builder, carry, 2 * bits));
  if (instruction.accept("cc"))
    lifter.setCarry(partOf(builder, sum, 1, bits));
  return resize(builder, sum, bits);
}

Value *addSaturating(Builder &builder, Value *left, Value *right, bool subtracts = false) {
  return builder.CreateBinaryIntrinsic(
      subtracts ? llvm::Intrinsic::ssub_sat : llvm::Intrinsic::sadd_sat, left, right);
}

void liftAdd(Lifter &lifter, Instruction &instruction) {
  const PtxType type = takeLaneType(instruction);
  const bool saturates = type == s32 && instruction.accept("sat");
  liftLanes(lifter, instruction, type, 2, [&](ArrayRef<Value *> in) {
    return saturates ? addSaturating(lifter.builder, in[0], in[1], instruction.name == "sub")
                     : addWithCarry(lifter, instruction, in[0], in[1]);
  });
}

Value *multiply(Lifter &lifter, Instruction &instruction, PtxType type) {
  Builder &builder = lifter.builder;
  const bool is24 = instruction.name.ends_with("24");
  const std::string_view mode = instruction.takeOneOf({"lo", "hi", "wide"});
  if (mode == "wide" && (is24 || type.bits() > 32))
    instruction.rejectType();
  const unsigned width = mode == "lo" ? type.bits() : 2 * type.bits();
  const auto factor = [&](size_t index) {
    Value *value = lifter.read(instruction.operand(index), type);
    return resize(builder, is24 ? resize(builder, value, 24) : value, width, type.isSigned());
  };
  Value *left = factor(1);
  Value *product = builder.CreateMul(left, factor(2));
  if (mode != "hi")
    return product;
  return resize(builder, builder.CreateLShr(product, is24 ? 16 : type.bits()), type.bits());
}

void liftMultiply(Lifter &lifter, Instruction &instruction) {
  const PtxType type = instruction.takeInteger(instruction.name.ends_with("24") ? 32 : 16);
  Value *result = multiply(lifter, instruction, type);
  if (instruction.name.starts_with("mad")) {
    Value *addend =
        lifter.read(instruction.operand(3), {type.kind, static_cast<uint16_t>(widthOf(result))});
    result = type == s32 && instruction.accept("sat")
                 ? addSaturating(lifter.builder, result, addend)
                 : addWithCarry(lifter, instruction, result, addend);
  }
  lifter.write(instruction.operand(0), result, type.isSigned());
}

void liftDivide(Lifter &lifter, Instruction &instruction) {
  const PtxType type = instruction.takeInteger();
  Builder &builder = lifter.builder;
  liftLanes(lifter, instruction, type, 2, [&](ArrayRef<Value *> in) {
    // Not through the builder, which would fold a literal division by zero away.
    using Operation = llvm::BinaryOperator;
    const auto opcode = instruction.name == "div"
                            ? (type.isSigned() ? Operation::SDiv : Operation::UDiv)
                            : (type.isSigned() ? Operation::SRem : Operation::URem);
    Value *divisor = in[1];
    Value *byZero = builder.CreateIsNull(divisor);
    // What the hardware gives, though the manual leaves it open.
    Value *fallback = constantLike(divisor, -1);
    if (tileThreads(lifter.function.kernel.kernel)) {
      divisor = builder.CreateSelect(byZero, constantLike(divisor, 1), divisor);
      if (lifter.build.variant.uninitialized && !isZero(byZero))
        fallback = builder.CreateXor(fallback, missingQuotient(lifter, divisor->getType()));
    }
    return builder.CreateSelect(byZero, fallback,
                                builder.Insert(Operation::Create(opcode, in[0], divisor)));
  });
}

void liftExtreme(Lifter &lifter, Instruction &instruction) {
  const PtxType type = takeLaneType(instruction);
  const bool relu = type.isSigned() && instruction.accept("relu");
  liftLanes(lifter, instruction, type, 2, [&](ArrayRef<Value *> in) {
    Value *result = (instruction.name == "min" ? smaller : larger)(lifter.builder, in[0], in[1],
                                                                   type.isSigned());
    return relu ? larger(lifter.builder, result, constantLike(result, 0), true) : result;
  });
}

void liftSign(Lifter &lifter, Instruction &instruction) {
  liftLanes(lifter, instruction, instruction.takeInteger(), 1, [&](ArrayRef<Value *> in) {
    return instruction.name == "neg" ? lifter.builder.CreateNeg(in[0])
                                     : magnitude(lifter.builder, in[0]);
  });
}

void liftAbsoluteDifference(Lifter &lifter, Instruction &instruction) {
  const PtxType type = instruction.takeInteger();
  Builder &builder = lifter.builder;
  liftLanes(lifter, instruction, type, 3, [&](ArrayRef<Value *> in) {
    Value *high = larger(builder, in[0], in[1], type.isSigned());
    return builder.CreateAdd(
        in[2], builder.CreateSub(high, smaller(builder, in[0], in[1], type.isSigned())));
  });
}

void liftDotProduct(Lifter &lifter, Instruction &instruction) {
  Builder &builder = lifter.builder;
  const unsigned count = instruction.name == "dp4a" ? 4 : 2;
  const unsigned firstByte = count == 2 && instruction.takeOneOf({"lo", "hi"}) == "hi" ? 2 : 0;
  const bool leftSigned = instruction.takeInteger(32, 32).isSigned();
  const bool rightSigned = instruction.takeInteger(32, 32).isSigned();
  liftLanes(lifter, instruction, b32, 3, [&](ArrayRef<Value *> in) {
    Value *sum = in[2];
    for (unsigned index = 0; index < count; ++index) {
      Value *left = resize(builder, partOf(builder, in[0], 32 / count, index), 32, leftSigned);
      Value *right = resize(builder, partOf(builder, in[1], 8, firstByte + index), 32, rightSigned);
      sum = builder.CreateAdd(sum, builder.CreateMul(left, right));
    }
    return sum;
  });
}

constexpr Opcode rows[] = {
    {"add sub addc subc", liftAdd, Opcode::Pure},
    {"mul mad madc mul24 mad24", liftMultiply, Opcode::Pure},
    {"div rem", liftDivide},
    {"min max", liftExtreme, Opcode::Pure},
    {"abs neg", liftSign, Opcode::Pure},
    {"sad", liftAbsoluteDifference, Opcode::Pure},
    {"dp2a dp4a", liftDotProduct, Opcode::Pure},
};

} // namespace

std::span<const Opcode> integerOpcodes() { return rows; }

} // namespace kloupe::engine::ptx
