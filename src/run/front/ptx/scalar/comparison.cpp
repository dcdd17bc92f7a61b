// Comparisons and selections.
#include "front/ptx/floats.h"

namespace kloupe::engine::ptx {
namespace {

using llvm::ArrayRef;
using llvm::CmpInst;
using llvm::Value;

Value *compareFloats(Builder &builder, std::string_view name, Value *left, Value *right) {
  const auto predicate = llvm::StringSwitch<std::optional<CmpInst::Predicate>>(name)
                             .Case("eq", CmpInst::FCMP_OEQ)
                             .Case("ne", CmpInst::FCMP_ONE)
                             .Case("lt", CmpInst::FCMP_OLT)
                             .Case("le", CmpInst::FCMP_OLE)
                             .Case("gt", CmpInst::FCMP_OGT)
                             .Case("ge", CmpInst::FCMP_OGE)
                             .Case("equ", CmpInst::FCMP_UEQ)
                             .Case("neu", CmpInst::FCMP_UNE)
                             .Case("ltu", CmpInst::FCMP_ULT)
                             .Case("leu", CmpInst::FCMP_ULE)
                             .Case("gtu", CmpInst::FCMP_UGT)
                             .Case("geu", CmpInst::FCMP_UGE)
                             .Case("num", CmpInst::FCMP_ORD)
                             .Case("nan", CmpInst::FCMP_UNO)
                             .Default(std::nullopt);
  if (!predicate)
    fail("floats cannot be compared with .{}", name);
  return builder.CreateFCmp(*predicate, left, right);
}

/// One outcome for each lane of the type, before the predicate operand is taken in.
llvm::SmallVector<Value *, 2> compare(Lifter &lifter, Instruction &instruction, PtxType type) {
  Builder &builder = lifter.builder;
  const std::string_view name =
      instruction.takeOneOf({"eq", "ne", "lt", "le", "gt", "ge", "lo", "ls", "hi", "hs", "equ",
                             "neu", "ltu", "leu", "gtu", "geu", "num", "nan"});
  Value *left = lifter.read(instruction.operand(1), type);
  Value *right = lifter.read(instruction.operand(2), type);
  if (type.isInteger() && type.lanes == 1)
    return {compareIntegers(builder, name, left, right, type.isSigned())};
  if (type.kind != PtxType::Float && type.kind != PtxType::BFloat)
    instruction.rejectType();
  const bool flushes = takeFlush(lifter, instruction, type);
  const auto number = [&](Value *value, unsigned lane) {
    if (type.lanes > 1)
      value = builder.CreateBitCast(partOf(builder, value, type.laneBits, lane),
                                    lifter.typeOf(type.lane()));
    return widen(builder, flushes ? flush(builder, value, type.lane()) : value, type.lane());
  };
  llvm::SmallVector<Value *, 2> outcomes;
  for (unsigned lane = 0; lane < type.lanes; ++lane) {
    Value *first = number(left, lane);
    outcomes.push_back(compareFloats(builder, name, first, number(right, lane)));
  }
  return outcomes;
}

void takeInPredicate(Lifter &lifter, Instruction &instruction,
                     llvm::MutableArrayRef<Value *> outcomes) {
  const std::string_view combine = instruction.acceptOneOf({"and", "or", "xor"});
  if (combine.empty())
    return;
  Value *other = lifter.read(instruction.operand(3), pred);
  for (Value *&outcome : outcomes)
    outcome = combineLogically(lifter.builder, combine, outcome, other);
}

void liftSetPredicate(Lifter &lifter, Instruction &instruction) {
  llvm::SmallVector<Value *, 2> outcomes = compare(lifter, instruction, instruction.takeType());
  if (outcomes.size() == 1 && instruction.operand(0).kind == PtxOperand::Pair)
    outcomes.push_back(lifter.builder.CreateNot(outcomes.front()));
  takeInPredicate(lifter, instruction, outcomes);
  lifter.writePair(instruction.operand(0), outcomes.front(), outcomes.back());
}

void liftSet(Lifter &lifter, Instruction &instruction) {
  Builder &builder = lifter.builder;
  const PtxType result = instruction.takeType();
  llvm::SmallVector<Value *, 2> outcomes = compare(lifter, instruction, instruction.takeType());
  takeInPredicate(lifter, instruction, outcomes);
  if (result.bits() != 16 && result.bits() != 32)
    instruction.rejectType();
  const uint32_t truth = result.isInteger()     ? UINT32_MAX
                         : result == f32        ? 0x3f800000
                         : result.lane() == f16 ? 0x3c00
                                                : 0x3f80;
  const unsigned bits = result.bits() / outcomes.size();
  for (Value *&outcome : outcomes)
    outcome = builder.CreateSelect(outcome, resize(builder, builder.getInt32(truth), bits),
                                   builder.getIntN(bits, 0));
  lifter.write(instruction.operand(0), concatenate(builder, outcomes));
}

void liftSelect(Lifter &lifter, Instruction &instruction) {
  Builder &builder = lifter.builder;
  const PtxType type = instruction.takeType();
  Value *condition = nullptr;
  if (instruction.name == "selp") {
    condition = lifter.read(instruction.operand(3), pred);
  } else if (instruction.takeOneOf({"s32", "f32"}) == "s32") {
    condition = builder.CreateIsNotNeg(lifter.read(instruction.operand(3), s32));
  } else {
    Value *value = lifter.read(instruction.operand(3), f32);
    value = takeFlush(lifter, instruction, f32) ? flush(builder, value, f32) : value;
    condition = builder.CreateFCmpOGE(value, llvm::ConstantFP::getZero(value->getType()));
  }
  liftLanes(lifter, instruction, type, 2,
            [&](ArrayRef<Value *> in) { return builder.CreateSelect(condition, in[0], in[1]); });
}

constexpr Opcode rows[] = {
    {"setp", liftSetPredicate, Opcode::Pure},
    {"set", liftSet, Opcode::Pure},
    {"selp slct", liftSelect, Opcode::Pure},
};

} // namespace

std::span<const Opcode> comparisonOpcodes() { return rows; }

} // namespace kloupe::engine::ptx
