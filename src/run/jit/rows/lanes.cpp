#include "jit/rows/lanes.h"

#include "device/counter.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

namespace kloupe::engine::rows {

using namespace llvm;

namespace {

/// Of all lanes' variables.
constexpr uint64_t stackBudget = uint64_t{256} << 10;

/// A phi reads its value at the end of the block that it comes from, and the parts of an address
/// are read again by a gather.
bool leavesBlock(const Instruction &instruction) {
  return any_of(instruction.uses(), [&](const Use &use) {
    const auto *phi = dyn_cast<PHINode>(use.getUser());
    return isa<GetElementPtrInst>(use.getUser()) ||
           (phi ? phi->getIncomingBlock(use) : cast<Instruction>(use.getUser())->getParent()) !=
               instruction.getParent();
  });
}

} // namespace

Lanes::Lanes(Function &target, const Shapes &analysis, unsigned count)
    : builder(target.getContext()), function(target), shapes(analysis), lanes(count) {
  builder.SetInsertPoint(newBlock());
  mask = Constant::getAllOnesValue(wide(builder.getInt1Ty()));
}

Type *Lanes::wide(Type *type) const {
  if (!VectorType::isValidElementType(type))
    refuse("a value is of a type that no vector holds");
  return FixedVectorType::get(type, lanes);
}

Type *Lanes::keptType(const Value *value) const {
  return shapes.of(value).kind == Shape::Varying ? wide(value->getType()) : value->getType();
}

AllocaInst *Lanes::newVariable(Type *type) {
  return Builder(&function.getEntryBlock(), function.getEntryBlock().begin()).CreateAlloca(type);
}

BasicBlock *Lanes::newBlock() { return BasicBlock::Create(function.getContext(), "", &function); }

Value *Lanes::bitsOf(Value *lanesOfMask) {
  return builder.CreateBitCast(lanesOfMask, builder.getIntNTy(lanes));
}

Value *Lanes::any(Value *lanesOfMask) { return builder.CreateIsNotNull(bitsOf(lanesOfMask)); }

Value *Lanes::where(Value *condition, bool wanted) {
  // What the other lanes computed may be poison.
  Value *holds = builder.CreateFreeze(vector(condition));
  return builder.CreateAnd(wanted ? holds : builder.CreateNot(holds), mask);
}

void Lanes::define(Instruction &instruction, Value *value) {
  values[&instruction] = value;
  if (leavesBlock(instruction))
    builder.CreateStore(value, variables[&instruction] = newVariable(value->getType()));
}

void Lanes::forget(BasicBlock &block) {
  for (Instruction &instruction : block)
    if (AllocaInst *variable = variables.lookup(&instruction))
      builder.CreateStore(PoisonValue::get(variable->getAllocatedType()), variable);
}

Value *Lanes::kept(Value *value) {
  if (const auto *argument = dyn_cast<Argument>(value))
    return function.getArg(argument->getArgNo());
  if (!isa<Instruction>(value))
    return value;
  if (Value *own = values.lookup(value))
    return own;
  return builder.CreateLoad(keptType(value), variables.at(value));
}

Value *Lanes::vector(Value *value) {
  const Shape shape = shapes.of(value);
  Value *base = kept(value);
  if (shape.kind == Shape::Varying)
    return base;
  wide(base->getType());
  if (shape.isUniform())
    return builder.CreateVectorSplat(lanes, base);
  Type *number = base->getType()->isPointerTy() ? builder.getInt64Ty() : base->getType();
  SmallVector<Constant *> steps;
  for (uint64_t lane = 0; lane < lanes; ++lane)
    steps.push_back(ConstantInt::get(number, lane * shape.stride, true, true));
  if (base->getType()->isPointerTy())
    return builder.CreatePtrAdd(base, ConstantVector::get(steps));
  return builder.CreateAdd(builder.CreateVectorSplat(lanes, base), ConstantVector::get(steps));
}

Value *Lanes::inLane(Value *value, Value *lane) {
  const Shape shape = shapes.of(value);
  Value *base = kept(value);
  if (shape.kind == Shape::Varying)
    return builder.CreateExtractElement(base, lane);
  if (shape.isUniform())
    return base;
  Value *distance = builder.CreateMul(builder.CreateZExt(lane, builder.getInt64Ty()),
                                      builder.getInt64(shape.stride));
  return base->getType()->isPointerTy()
             ? builder.CreatePtrAdd(base, distance)
             : builder.CreateAdd(base, builder.CreateTrunc(distance, base->getType()));
}

Instruction *Lanes::copy(Instruction &instruction, function_ref<Value *(Value *)> operandFor) {
  SmallVector<Value *> operands;
  for (Value *operand : instruction.operands())
    operands.push_back(operandFor(operand));
  Instruction *made = instruction.clone();
  for (const auto [index, operand] : enumerate(operands))
    made->setOperand(index, operand);
  made->dropPoisonGeneratingAnnotations();
  return builder.Insert(made);
}

void Lanes::ifRare(Value *condition, function_ref<void()> body) {
  BasicBlock *rare = newBlock();
  BasicBlock *rest = newBlock();
  builder.CreateCondBr(condition, rare, rest,
                       MDBuilder(builder.getContext()).createUnlikelyBranchWeights());
  builder.SetInsertPoint(rare);
  body();
  if (!builder.GetInsertBlock()->getTerminator())
    builder.CreateBr(rest);
  builder.SetInsertPoint(rest);
}

void Lanes::giveUpIf(Value *condition, Value *site, Value *lanesAtFault) {
  const auto leave = [&](Value *where, Value *lane) {
    createCall(builder, abi::entry::giveUp, builder.getVoidTy(), {function.getArg(0), where, lane});
    createMarker(builder, Marker::Leave, builder.getVoidTy(), {});
    builder.CreateUnreachable();
  };
  ifRare(condition, [&] {
    if (site && !isZero(site))
      return leave(site, firstLane(bitsOf(lanesAtFault)));
    const bool isNew = !givingUp;
    givingUp = isNew ? newBlock() : givingUp;
    builder.CreateBr(givingUp);
    builder.SetInsertPoint(givingUp);
    if (isNew)
      leave(builder.getInt32(0), builder.getInt32(0));
  });
}

void Lanes::require(CallInst &call) {
  Value *condition = call.getArgOperand(0);
  const bool wanted = constantArgument(call, 1) != 0;
  Value *site = kept(call.getArgOperand(2));
  if (site->getType()->isVectorTy())
    refuse("lanes stop at different places");
  if (shapes.of(condition).isUniform())
    return giveUpIf(wanted ? builder.CreateNot(kept(condition)) : kept(condition), site, mask);

  // A bound that holds at both ends of a row that does not wrap holds for all of it.
  auto *test = dyn_cast<ICmpInst>(condition);
  const unsigned side = test && shapes.of(test->getOperand(0)).isUniform() ? 1 : 0;
  if (!test || !test->isRelational() || test->getParent() != call.getParent() ||
      shapes.of(test->getOperand(side)).kind != Shape::Strided ||
      !shapes.of(test->getOperand(1 - side)).isUniform() ||
      std::abs(shapes.of(test->getOperand(side)).stride) > INT16_MAX ||
      test->getOperand(0)->getType()->getPrimitiveSizeInBits() < 32)
    return giveUpIf(any(where(condition, !wanted)), site, mask);
  const auto predicate = wanted ? test->getPredicate() : test->getInversePredicate();
  const bool rises = shapes.of(test->getOperand(side)).stride > 0;
  const unsigned lowest = rises ? 0 : lanes - 1;
  const unsigned highest = lanes - 1 - lowest;
  const bool isUpperBound = (ICmpInst::isLT(predicate) || ICmpInst::isLE(predicate)) == (side == 0);
  const unsigned nearest = isUpperBound ? highest : lowest;
  Value *holds = builder.CreateAnd(
      builder.CreateICmp(predicate, inLane(test->getOperand(0), nearest),
                         inLane(test->getOperand(1), nearest)),
      builder.CreateICmp(test->isSigned() ? ICmpInst::ICMP_SLT : ICmpInst::ICMP_ULT,
                         inLane(test->getOperand(side), lowest),
                         inLane(test->getOperand(side), highest)));
  ifRare(builder.CreateNot(holds), [&] {
    Value *fails = builder.CreateICmp(ICmpInst::getInversePredicate(predicate),
                                      vector(test->getOperand(0)), vector(test->getOperand(1)));
    giveUpIf(any(builder.CreateAnd(fails, mask)), site, mask);
  });
}

void Lanes::count(CallInst &call) {
  Value *number = inLane(call.getArgOperand(0), 0U);
  const auto word = [&](Value *some) {
    return builder.CreateZExt(bitsOf(some), builder.getInt64Ty());
  };
  if (isCallOf(&call, countStretchSymbol)) {
    createCall(builder, countStretchSymbol, builder.getVoidTy(),
               {number, word(mask), word(where(call.getArgOperand(1), true))});
    return;
  }
  Value *all = builder.CreateFreeze(vector(call.getArgOperand(2)));
  if (!countedAddresses)
    countedAddresses = newVariable(wide(builder.getInt64Ty()));
  builder.CreateStore(all, countedAddresses);
  createCall(builder, countAccessSymbol, builder.getVoidTy(),
             {number,
              builder.CreateUDiv(inLane(call.getArgOperand(1), 0U), builder.getInt32(lanes)),
              word(builder.CreateAnd(mask, builder.CreateIsNotNull(all))), countedAddresses});
}

Value *Lanes::emitStrided(Instruction &instruction) {
  if (isCallOf(&instruction, name::lane))
    return builder.getInt32(0);
  if (auto *slot = dyn_cast<AllocaInst>(&instruction)) {
    const uint64_t bytes = Shapes::strideOf(*slot) * lanes;
    if ((stackBytes += bytes) > stackBudget)
      refuse("its private variables are too large");
    AllocaInst *all = newVariable(ArrayType::get(builder.getInt8Ty(), bytes));
    all->setAlignment(slot->getAlign());
    return all;
  }
  Value *first = copy(instruction, [&](Value *operand) { return kept(operand); });
  if (const Shape shape = shapes.of(&instruction); shape.needsTest) {
    Value *last = copy(instruction, [&](Value *operand) { return inLane(operand, lanes - 1); });
    giveUpIf(builder.CreateICmpNE(
        builder.CreateSub(last, first),
        ConstantInt::get(first->getType(), shape.stride * (lanes - 1), true, true)));
  }
  return first;
}

Value *Lanes::firstLane(Value *bits) {
  return builder.CreateZExtOrTrunc(
      builder.CreateBinaryIntrinsic(Intrinsic::cttz, bits, builder.getTrue()),
      builder.getInt32Ty());
}

void Lanes::forEachLane(function_ref<void(Value *)> body) {
  Value *all = bitsOf(mask);
  BasicBlock *before = builder.GetInsertBlock();
  BasicBlock *loop = newBlock();
  builder.CreateBr(loop);
  builder.SetInsertPoint(loop);
  PHINode *left = builder.CreatePHI(all->getType(), 2);
  body(firstLane(left));
  Value *rest =
      builder.CreateAnd(left, builder.CreateSub(left, ConstantInt::get(all->getType(), 1)));
  left->addIncoming(all, before);
  left->addIncoming(rest, builder.GetInsertBlock());
  BasicBlock *after = newBlock();
  builder.CreateCondBr(builder.CreateIsNotNull(rest), loop, after);
  builder.SetInsertPoint(after);
}

Value *Lanes::emitLaneByLane(Instruction &instruction) {
  const bool hasResult = !instruction.use_empty();
  AllocaInst *results = hasResult ? newVariable(wide(instruction.getType())) : nullptr;
  if (hasResult)
    builder.CreateStore(Constant::getNullValue(results->getAllocatedType()), results);
  // Each vector is put in memory once, rather than for each lane that is taken from it.
  DenseMap<Value *, AllocaInst *> arrays;
  for (Value *operand : instruction.operands())
    if (shapes.of(operand).kind == Shape::Varying &&
        function.getDataLayout().getTypeAllocSizeInBits(operand->getType()) ==
            function.getDataLayout().getTypeSizeInBits(operand->getType()))
      builder.CreateStore(kept(operand), arrays[operand] = newVariable(keptType(operand)));
  Instruction *made = nullptr;
  forEachLane([&](Value *lane) {
    made = copy(instruction, [&](Value *operand) -> Value * {
      AllocaInst *array = arrays.lookup(operand);
      return array ? builder.CreateLoad(operand->getType(),
                                        builder.CreateGEP(operand->getType(), array, lane))
                   : inLane(operand, lane);
    });
    if (hasResult)
      builder.CreateStore(builder.CreateInsertElement(
                              builder.CreateLoad(results->getAllocatedType(), results), made, lane),
                          results);
  });
  // A group has its thread to itself.
  if (auto *update = dyn_cast<AtomicRMWInst>(made);
      update && update->getSyncScopeID() == SyncScope::SingleThread)
    lowerAtomicRMWInst(update);
  return hasResult ? builder.CreateLoad(results->getAllocatedType(), results) : nullptr;
}

Value *Lanes::emitCall(CallInst &call) {
  const Intrinsic::ID intrinsic = call.getIntrinsicID();
  if (!isTriviallyVectorizable(intrinsic))
    return emitLaneByLane(call);
  SmallVector<Value *> arguments;
  for (const auto [index, argument] : enumerate(call.args())) {
    const bool staysScalar = isVectorIntrinsicWithScalarOpAtArg(intrinsic, index, nullptr);
    if (staysScalar && !shapes.of(argument).isUniform())
      return emitLaneByLane(call);
    arguments.push_back(staysScalar ? kept(argument) : vector(argument));
  }
  return builder.CreateIntrinsic(wide(call.getType()), intrinsic, arguments);
}

Value *Lanes::emitVarying(Instruction &instruction) {
  if (instruction.isAtomic())
    return emitLaneByLane(instruction);
  if (auto *read = dyn_cast<LoadInst>(&instruction))
    return emitLoad(*read);
  if (auto *write = dyn_cast<StoreInst>(&instruction)) {
    emitStore(*write);
    return nullptr;
  }
  if (auto *call = dyn_cast<CallInst>(&instruction))
    return emitCall(*call);
  if (!isa<BinaryOperator, UnaryOperator, CastInst, CmpInst, SelectInst, FreezeInst,
           GetElementPtrInst>(instruction))
    refuse(fmt::format("LLVM's `{}` has no form for rows", instruction.getOpcodeName()));
  const bool takesScalars = isa<GetElementPtrInst>(instruction);
  Instruction *made = copy(instruction, [&](Value *operand) {
    return takesScalars && shapes.of(operand).isUniform() ? kept(operand) : vector(operand);
  });
  made->mutateType(wide(instruction.getType()));
  made->setMetadata(LLVMContext::MD_prof, nullptr);
  // The other lanes must not trap.
  if (made->isIntDivRem() && !isa<Constant>(made->getOperand(1))) {
    Builder before(made);
    made->setOperand(
        1, before.CreateSelect(mask, made->getOperand(1), ConstantInt::get(made->getType(), 1)));
  }
  return made;
}

void Lanes::emit(Instruction &instruction) {
  if (isCallOf(&instruction, name::require))
    return require(cast<CallInst>(instruction));
  if (isCallOf(&instruction, name::putTag))
    return putTag(cast<CallInst>(instruction));
  if (isCallOf(&instruction, name::agree))
    return agree(cast<CallInst>(instruction));
  if (isCallOf(&instruction, name::claim))
    return claim(cast<CallInst>(instruction));
  if (isCallOf(&instruction, countStretchSymbol) || isCallOf(&instruction, countAccessSymbol))
    return count(cast<CallInst>(instruction));
  if (markerOf(&instruction) == Marker::Suspend) {
    giveUpIf(any(builder.CreateNot(mask)));
    copy(instruction, [&](Value *operand) { return inLane(operand, 0U); });
    return;
  }
  Value *value = shapes.of(&instruction).kind == Shape::Varying ? emitVarying(instruction)
                                                                : emitStrided(instruction);
  if (!instruction.use_empty())
    define(instruction, value);
}

} // namespace kloupe::engine::rows
