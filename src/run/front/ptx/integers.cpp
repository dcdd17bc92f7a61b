#include "front/ptx/integers.h"

#include <llvm/ADT/StringSwitch.h>

namespace kloupe::engine::ptx {

using llvm::CmpInst;
using llvm::Value;

Value *partOf(Builder &builder, Value *whole, unsigned bits, unsigned index) {
  whole = asBits(builder, whole);
  return resize(builder, index == 0 ? whole : builder.CreateLShr(whole, uint64_t{index} * bits),
                bits);
}

Value *concatenate(Builder &builder, llvm::ArrayRef<Value *> parts) {
  const unsigned bits = widthOf(parts.front());
  Value *whole = nullptr;
  for (const auto [index, part] : llvm::enumerate(parts)) {
    Value *wide = resize(builder, asBits(builder, part), bits * parts.size());
    whole = whole ? builder.CreateOr(whole, builder.CreateShl(wide, index * bits)) : wide;
  }
  return whole;
}

Value *withPart(Builder &builder, Value *whole, Value *part, unsigned position) {
  if (widthOf(part) == widthOf(whole))
    return part;
  const llvm::APInt kept =
      ~llvm::APInt::getBitsSet(widthOf(whole), position, position + widthOf(part));
  return builder.CreateOr(builder.CreateAnd(whole, kept),
                          builder.CreateShl(resize(builder, part, widthOf(whole)), position));
}

Value *smaller(Builder &builder, Value *left, Value *right, bool isSigned) {
  return builder.CreateSelect(compareIntegers(builder, "lt", left, right, isSigned), left, right);
}

Value *larger(Builder &builder, Value *left, Value *right, bool isSigned) {
  return builder.CreateSelect(compareIntegers(builder, "gt", left, right, isSigned), left, right);
}

Value *saturate(Builder &builder, Value *value, unsigned bits, bool toSigned) {
  using llvm::APInt;
  const APInt lowest = toSigned ? APInt::getSignedMinValue(bits) : APInt::getZero(bits);
  const APInt highest = toSigned ? APInt::getSignedMaxValue(bits) : APInt::getMaxValue(bits);
  value = larger(builder, value, builder.getInt(lowest.sext(widthOf(value))), true);
  return smaller(builder, value, builder.getInt(highest.zext(widthOf(value))), true);
}

Value *magnitude(Builder &builder, Value *value) {
  return builder.CreateSelect(builder.CreateIsNeg(value), builder.CreateNeg(value), value);
}

void liftLanes(Lifter &lifter, const Instruction &instruction, PtxType type, unsigned inputs,
               llvm::function_ref<Value *(llvm::ArrayRef<Value *>)> compute) {
  Builder &builder = lifter.builder;
  llvm::SmallVector<Value *, 3> sources;
  for (unsigned input = 1; input <= inputs; ++input)
    sources.push_back(lifter.read(instruction.operand(input), type));
  if (type.lanes == 1)
    return lifter.write(instruction.operand(0), compute(sources), type.isSigned());
  llvm::SmallVector<Value *, 2> results;
  for (unsigned lane = 0; lane < type.lanes; ++lane) {
    llvm::SmallVector<Value *, 3> parts;
    for (Value *source : sources)
      parts.push_back(builder.CreateBitCast(partOf(builder, source, type.laneBits, lane),
                                            lifter.typeOf(type.lane())));
    results.push_back(compute(parts));
  }
  lifter.write(instruction.operand(0), concatenate(builder, results));
}

Value *combineLogically(Builder &builder, std::string_view name, Value *left, Value *right) {
  if (name == "and")
    return builder.CreateAnd(left, right);
  return name == "or" ? builder.CreateOr(left, right) : builder.CreateXor(left, right);
}

Value *compareIntegers(Builder &builder, std::string_view name, Value *left, Value *right,
                       bool isSigned) {
  const auto predicate = llvm::StringSwitch<std::optional<CmpInst::Predicate>>(name)
                             .Case("eq", CmpInst::ICMP_EQ)
                             .Case("ne", CmpInst::ICMP_NE)
                             .Case("lt", isSigned ? CmpInst::ICMP_SLT : CmpInst::ICMP_ULT)
                             .Case("le", isSigned ? CmpInst::ICMP_SLE : CmpInst::ICMP_ULE)
                             .Case("gt", isSigned ? CmpInst::ICMP_SGT : CmpInst::ICMP_UGT)
                             .Case("ge", isSigned ? CmpInst::ICMP_SGE : CmpInst::ICMP_UGE)
                             .Case("lo", CmpInst::ICMP_ULT)
                             .Case("ls", CmpInst::ICMP_ULE)
                             .Case("hi", CmpInst::ICMP_UGT)
                             .Case("hs", CmpInst::ICMP_UGE)
                             .Default(std::nullopt);
  if (!predicate)
    fail("integers cannot be compared with .{}", name);
  return builder.CreateICmp(*predicate, left, right);
}

} // namespace kloupe::engine::ptx
