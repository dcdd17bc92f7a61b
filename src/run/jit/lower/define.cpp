// LLVM may delete any code that depends on undefined behaviour, the checks included. So before it
// sees the kernel, arithmetic wraps, undefined values become zero and no operation can trap.
#include "jit/lower/passes.h"

#include <llvm/IR/Operator.h>

namespace kloupe::engine {

using namespace llvm;

namespace {

Constant *withoutUndefined(Constant *constant) {
  if (isa<UndefValue>(constant))
    return Constant::getNullValue(constant->getType());
  if (!isa<ConstantVector>(constant))
    return constant;
  return Constant::replaceUndefsWith(constant,
                                     Constant::getNullValue(constant->getType()->getScalarType()));
}

void defineMask(ShuffleVectorInst &shuffle) {
  // A lane that nobody chose reads the second operand if that is a constant, and so counts as set.
  const int lanes = lanesOf(shuffle.getOperand(0)->getType());
  SmallVector<int> mask(shuffle.getShuffleMask());
  replace(mask, PoisonMaskElem, isa<Constant>(shuffle.getOperand(1)) ? lanes : 0);
  shuffle.setShuffleMask(mask);
}

void freezeResult(Instruction &instruction) {
  auto *frozen = new FreezeInst(&instruction, "", std::next(instruction.getIterator()));
  instruction.replaceUsesWithIf(frozen, [&](Use &use) { return use.getUser() != frozen; });
}

void guardDivision(Build &build, Instruction &division) {
  Value *divisor = division.getOperand(1);
  Type *type = division.getType();
  const bool isSigned =
      division.getOpcode() == Instruction::SDiv || division.getOpcode() == Instruction::SRem;
  Builder builder(&division);
  Value *zero = builder.CreateIsNull(divisor);
  Value *traps = zero;
  if (isSigned) {
    Value *minusOne = builder.CreateICmpEQ(divisor, Constant::getAllOnesValue(type));
    if (!isZero(minusOne)) {
      const APInt lowest = APInt::getSignedMinValue(type->getScalarSizeInBits());
      Value *isLowest =
          builder.CreateICmpEQ(division.getOperand(0), ConstantInt::get(type, lowest));
      traps = builder.CreateOr(zero, builder.CreateAnd(minusOne, isLowest));
    }
  }
  if (isZero(traps))
    return;
  division.setOperand(1, builder.CreateSelect(traps, ConstantInt::get(type, 1), divisor));

  Builder report(ifRarely(builder, type->isVectorTy() ? builder.CreateOrReduce(zero) : zero));
  build.createService(report, {.operation = Operation::DivisionByZero}, builder.getVoidTy(), {});
  setTag(*report.GetInsertBlock()->getSinglePredecessor()->getTerminator(), tag::site,
         build.addSite(builder, {.operation = Operation::UseInDivisor}));
}

} // namespace

void defineBehaviour(Build &build) {
  for (Instruction *instruction : instructionsOf(*build.item)) {
    instruction->dropPoisonGeneratingAnnotations();
    instruction->setMetadata(LLVMContext::MD_loop, nullptr);
    instruction->setMetadata(LLVMContext::MD_fpmath, nullptr);
    if (isa<FPMathOperator>(instruction))
      instruction->copyFastMathFlags(FastMathFlags());
    for (Use &operand : instruction->operands())
      if (auto *constant = dyn_cast<Constant>(operand))
        operand = withoutUndefined(constant);

    if (auto *shuffle = dyn_cast<ShuffleVectorInst>(instruction)) {
      defineMask(*shuffle);
    } else if (instruction->isIntDivRem()) {
      guardDivision(build, *instruction);
    } else if (isa<FPToSIInst, FPToUIInst>(instruction) ||
               (isa<ExtractElementInst>(instruction) &&
                !isa<Constant>(instruction->getOperand(1)))) {
      freezeResult(*instruction);
    } else if (isa<UnreachableInst>(instruction)) {
      Builder(instruction).CreateRetVoid();
      instruction->eraseFromParent();
    } else if (auto *call = dyn_cast<CallInst>(instruction); call && !markerOf(call)) {
      call->setAttributes({});
      if (!call->getType()->isVoidTy() && !build.hooks.contains(call->getCalledOperand()))
        freezeResult(*call);
    }
  }
}

} // namespace kloupe::engine
