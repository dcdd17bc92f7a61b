#include "front/ptx/floats.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/IntrinsicInst.h>

namespace kloupe::engine::ptx {

using llvm::ConstantFP;
using llvm::Value;

namespace {

constexpr llvm::StringLiteral gpuNanName = "kloupe.ptx.gpu_nan";

Value *zeroLike(const Value *value) { return ConstantFP::getZero(value->getType()); }

bool isGpuNanCall(const Value *value) {
  const auto *call = llvm::dyn_cast<llvm::CallInst>(value);
  return call && call->getCalledOperand()->getName() == gpuNanName;
}

/// Whether the user's result is one of its operands of 32 bits, unchanged.
bool passesOn(const llvm::User *user) {
  return llvm::isa<llvm::PHINode, llvm::SelectInst, llvm::BitCastInst>(user) && widthOf(user) == 32;
}

/// Whether it makes no difference to the user which NaN it gets.
bool takesAnyNan(const llvm::User *user) {
  if (const auto *call = llvm::dyn_cast<llvm::IntrinsicInst>(user))
    return call->getIntrinsicID() != llvm::Intrinsic::copysign &&
           call->getIntrinsicID() != llvm::Intrinsic::fabs &&
           call->getArgOperand(0)->getType()->isFloatTy();
  return isGpuNanCall(user) || llvm::isa<llvm::FCmpInst>(user) ||
         (llvm::isa<llvm::BinaryOperator>(user) && user->getType()->isFloatTy());
}

bool isNumber(const Value *value) {
  if (const auto *number = llvm::dyn_cast<ConstantFP>(value))
    return !number->isNaN();
  const auto *bits = llvm::dyn_cast<llvm::ConstantInt>(value);
  return bits && (bits->getZExtValue() & INT32_MAX) <= 0x7f800000;
}

/// The results of arithmetic, and whatever can only be one of those or a number.
llvm::SetVector<Value *> arithmeticResults(llvm::Function &function) {
  llvm::SetVector<Value *> results;
  for (llvm::Instruction *instruction : instructionsOf(function))
    if (isGpuNanCall(instruction))
      results.insert(instruction);
  for (size_t next = 0; next < results.size(); ++next)
    for (llvm::User *user : results[next]->users())
      if (passesOn(user))
        results.insert(user);

  llvm::DenseSet<Value *> mixed;
  for (std::vector<Value *> pending(results.begin(), results.end()); !pending.empty();) {
    auto *user = llvm::cast<llvm::User>(pending.back());
    pending.pop_back();
    const auto isKnown = [&](Value *input) {
      return widthOf(input) == 1 || isNumber(input) ||
             (results.contains(input) && !mixed.contains(input));
    };
    if (!results.contains(user) || !passesOn(user) || llvm::all_of(user->operand_values(), isKnown))
      continue;
    if (mixed.insert(user).second)
      llvm::append_range(pending, user->users());
  }
  results.remove_if([&](Value *value) { return mixed.contains(value); });
  return results;
}

} // namespace

Rounding takeRounding(Instruction &instruction) {
  return llvm::StringSwitch<Rounding>(instruction.acceptOneOf({"rn", "rz", "rm", "rp"}))
      .Case("rz", Rounding::Zero)
      .Case("rm", Rounding::Down)
      .Case("rp", Rounding::Up)
      .Default(Rounding::Nearest);
}

bool takeFlush(const Lifter &lifter, Instruction &instruction, PtxType type) {
  return instruction.accept("ftz") || (type == f32 && lifter.architecture() < 20);
}

Value *isNan(Builder &builder, Value *value) { return builder.CreateFCmpUNO(value, value); }

Value *widen(Builder &builder, Value *value, PtxType type) {
  if (type.kind == PtxType::E4M3)
    return callHost(builder, host::widenE4m3, builder.getFloatTy(), resize(builder, value, 32));
  if (type.kind == PtxType::E5M2)
    return widen(builder, builder.CreateShl(resize(builder, value, 16), 8), f16);
  if (type == bf16)
    return builder.CreateBitCast(builder.CreateShl(resize(builder, value, 32), 16),
                                 builder.getFloatTy());
  if (type == f16)
    return builder.CreateFPExt(builder.CreateBitCast(value, builder.getHalfTy()),
                               builder.getFloatTy());
  return value;
}

Value *narrow(Builder &builder, Value *value, PtxType type, Rounding rounding) {
  if (type == f64)
    return value;
  if (value->getType()->isDoubleTy())
    value = roundToFloat(builder, value, zeroLike(value), type == f32 ? rounding : Rounding::Odd);
  if (type == f32)
    return withGpuNan(builder, value);

  Value *bits = asBits(builder, value);
  Value *result = nullptr;
  if (rounding == Rounding::Nearest && type == f16) {
    result = asBits(builder, builder.CreateFPTrunc(value, builder.getHalfTy()));
  } else if (rounding == Rounding::Nearest && type == bf16) {
    Value *half = builder.CreateAdd(builder.CreateAnd(builder.CreateLShr(bits, 16), 1),
                                    builder.getInt32(0x7fff));
    result = partOf(builder, builder.CreateAdd(bits, half), 16, 1);
  } else {
    result = callHost(
        builder, host::narrowFloat, builder.getInt32Ty(),
        {value, builder.getInt32(type.kind), builder.getInt32(static_cast<uint32_t>(rounding))});
    result = resize(builder, result, type.bits());
  }
  return builder.CreateSelect(isNan(builder, value),
                              builder.getInt(llvm::APInt::getSignedMaxValue(type.bits())), result);
}

Value *flush(Builder &builder, Value *value, PtxType type) {
  const unsigned fractionBits = type == f64 ? 52 : type == f32 ? 23 : type == f16 ? 10 : 7;
  Value *bits = asBits(builder, value);
  Value *exponent =
      builder.CreateAnd(bits, llvm::APInt::getBitsSet(type.bits(), fractionBits, type.bits() - 1));
  Value *sign = builder.CreateAnd(bits, llvm::APInt::getSignMask(type.bits()));
  return builder.CreateBitCast(builder.CreateSelect(builder.CreateIsNull(exponent), sign, bits),
                               value->getType());
}

Value *flushIfTiny(Builder &builder, Value *value, Value *doubled) {
  return zeroIfBelow(builder, value, doubled, 0x1p-125);
}

Value *zeroIfBelow(Builder &builder, Value *value, Value *measure, double least) {
  Value *isBelow =
      builder.CreateFCmpOLT(builder.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, measure),
                            ConstantFP::get(measure->getType(), least));
  return builder.CreateSelect(isBelow, builder.CreateCopySign(zeroLike(value), value), value);
}

Value *clampToUnit(Builder &builder, Value *value) {
  Value *one = ConstantFP::get(value->getType(), 1);
  value =
      builder.CreateSelect(builder.CreateFCmpOGT(value, zeroLike(value)), value, zeroLike(value));
  return builder.CreateSelect(builder.CreateFCmpOLT(value, one), value, one);
}

Value *rectify(Builder &builder, Value *value) {
  return builder.CreateSelect(builder.CreateFCmpOLE(value, zeroLike(value)), zeroLike(value),
                              value);
}

Value *roundToFloat(Builder &builder, Value *value, Value *error, Rounding rounding) {
  Value *nearest = builder.CreateFPTrunc(value, builder.getFloatTy());
  if (rounding == Rounding::Nearest)
    return nearest;
  // It is a NaN if the value is not finite, and then neither comparison holds.
  Value *missing = builder.CreateFAdd(
      builder.CreateFSub(value, builder.CreateFPExt(nearest, value->getType())), error);
  Value *tooLow = builder.CreateFCmpOGT(missing, zeroLike(missing));
  Value *tooHigh = builder.CreateFCmpOLT(missing, zeroLike(missing));
  Value *bits = asBits(builder, nearest);
  Value *negative = builder.CreateIsNeg(bits);
  Value *tooLarge = builder.CreateSelect(negative, tooLow, tooHigh);
  Value *inexact = builder.CreateOr(tooLow, tooHigh);
  bits = builder.CreateSub(bits, resize(builder, tooLarge, 32));
  if (rounding == Rounding::Odd) {
    bits = builder.CreateOr(bits, resize(builder, inexact, 32));
  } else if (rounding != Rounding::Zero) {
    Value *outwards = rounding == Rounding::Down ? negative : builder.CreateNot(negative);
    bits = builder.CreateAdd(bits, resize(builder, builder.CreateAnd(inexact, outwards), 32));
  }
  return builder.CreateBitCast(bits, builder.getFloatTy());
}

Value *fusedMultiplyAdd(Builder &builder, Value *left, Value *right, Value *addend,
                        Rounding rounding) {
  if (rounding == Rounding::Nearest)
    return builder.CreateFMA(left, right, addend);
  // Mirrored, an exact zero gets the sign that it has when rounding down.
  if (rounding == Rounding::Down)
    return builder.CreateFNeg(fusedMultiplyAdd(builder, builder.CreateFNeg(left), right,
                                               builder.CreateFNeg(addend), Rounding::Up));
  const auto wide = [&](Value *value) { return builder.CreateFPExt(value, builder.getDoubleTy()); };
  Value *factor = wide(left);
  Value *product = builder.CreateFMul(factor, wide(right));
  addend = wide(addend);
  // Knuth's two-sum gives what the addition lost. The product is exact.
  Value *sum = builder.CreateFAdd(product, addend);
  Value *addendPart = builder.CreateFSub(sum, product);
  Value *productError = builder.CreateFSub(product, builder.CreateFSub(sum, addendPart));
  return roundToFloat(builder, sum,
                      builder.CreateFAdd(productError, builder.CreateFSub(addend, addendPart)),
                      rounding);
}

Value *withGpuNan(Builder &builder, Value *value) {
  llvm::Module &module = *builder.GetInsertBlock()->getModule();
  return builder.CreateCall(
      module.getOrInsertFunction(gpuNanName, value->getType(), value->getType()), value);
}

void settleNans(llvm::Function &function) {
  const llvm::SetVector<Value *> results = arithmeticResults(function);
  for (Value *result : results) {
    for (llvm::Use *use : llvm::to_vector(llvm::make_pointer_range(result->uses()))) {
      auto *user = llvm::cast<llvm::Instruction>(use->getUser());
      if (results.contains(user) || takesAnyNan(user) || use->get() != result)
        continue;
      auto *phi = llvm::dyn_cast<llvm::PHINode>(user);
      Builder builder(phi ? phi->getIncomingBlock(*use)->getTerminator() : user);
      Value *settled = builder.CreateSelect(
          isNan(builder, builder.CreateBitCast(result, builder.getFloatTy())),
          builder.CreateBitCast(builder.getInt32(INT32_MAX), result->getType()), result);
      if (phi)
        phi->setIncomingValueForBlock(phi->getIncomingBlock(*use), settled);
      else
        use->set(settled);
    }
  }
  for (Value *result : results) {
    if (auto *call = llvm::dyn_cast<llvm::CallInst>(result)) {
      call->replaceAllUsesWith(call->getArgOperand(0));
      call->eraseFromParent();
    }
  }
}

} // namespace kloupe::engine::ptx
