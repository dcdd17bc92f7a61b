// What is done to the code of one work-item before it is widened.
#include "jit/rows/rows.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>

namespace kloupe::engine::rows {

using namespace llvm;
using namespace llvm::PatternMatch;

namespace {

std::optional<uint64_t> contextFieldOf(const Build &build, const Value *value) {
  const auto *load = dyn_cast<LoadInst>(value);
  APInt offset(64, 0);
  if (!load || load->getPointerOperand()->stripAndAccumulateConstantOffsets(
                   build.module.getDataLayout(), offset, true) != build.context())
    return std::nullopt;
  return offset.getZExtValue();
}

/// What a load of the launch's shape gives, or null if it is another load.
Value *knownValueOf(Build &build, LoadInst &load) {
  const launch::Size3 &size = build.variant.localSize;
  Builder builder(load.getNextNode());
  if (const std::optional<uint64_t> field = contextFieldOf(build, &load)) {
    for (size_t axis = 0; axis < 3; ++axis)
      if (field == offsetof(abi::Context, localSize) + axis * sizeof(uint64_t) ||
          field == offsetof(abi::Context, enqueuedLocalSize) + axis * sizeof(uint64_t))
        return ConstantInt::get(load.getType(), size[axis]);
    if (field == offsetof(abi::Context, items))
      return ConstantInt::get(load.getType(), size[0] * size[1] * size[2]);
    if (field == offsetof(abi::Context, subGroupSize))
      return ConstantInt::get(load.getType(),
                              build.info.subGroupSize.value_or(build.variant.subGroupSize));
    // The global offset is a multiple of the row's length.
    if (field == offsetof(abi::Context, firstGlobalId) && size[0] % build.variant.rowLanes == 0)
      return builder.CreateAnd(builder.Insert(load.clone()), -uint64_t{build.variant.rowLanes});
    return nullptr;
  }

  const Value *table = getUnderlyingObject(load.getPointerOperand());
  if (contextFieldOf(build, table) != offsetof(abi::Context, localIds))
    return nullptr;
  Value *offset = builder.getInt32(0);
  for (Value *pointer = load.getPointerOperand(); pointer != table;) {
    auto *step = cast<GetElementPtrInst>(pointer);
    // Of an entry's four parts, which one. The index of the entry is the work-item's own.
    SmallMapVector<Value *, APInt, 4> indices;
    APInt constant(64, 0);
    step->collectOffset(build.module.getDataLayout(), 64, indices, constant);
    offset = builder.CreateAdd(offset, builder.getInt32(constant.getZExtValue()));
    for (const auto &[index, scale] : indices)
      offset = builder.CreateAdd(
          offset, builder.CreateMul(builder.CreateZExtOrTrunc(index, builder.getInt32Ty()),
                                    builder.getInt32(scale.getZExtValue())));
    pointer = step->getPointerOperand();
  }
  Value *part = builder.CreateAnd(builder.CreateLShr(offset, 1), 3);
  Value *id = builder.getInt32(0);
  uint64_t stride = 1;
  for (size_t axis = 0; axis < 3; stride *= size[axis++]) {
    Value *along =
        builder.CreateURem(builder.CreateUDiv(build.itemIndex(), builder.getInt32(stride)),
                           builder.getInt32(size[axis]));
    id = builder.CreateSelect(builder.CreateICmpEQ(part, builder.getInt32(axis)), along, id);
  }
  return builder.CreateTrunc(id, load.getType());
}

/// The call that ends the block by giving up, if it does nothing else that matters.
CallInst *givingUpIn(BasicBlock &block) {
  auto *end = dyn_cast<UnreachableInst>(block.getTerminator());
  return end && end->getPrevNode() && isCallOf(end->getPrevNode(), abi::entry::giveUp)
             ? cast<CallInst>(end->getPrevNode())
             : nullptr;
}

/// Makes each call of a service one for each lane. False if the runtime need not tell lanes apart.
bool dealInItems(Build &build) {
  bool needed =
      std::ranges::count(build.info.objects, ObjectInfo::Home::Frame, &ObjectInfo::home) != 0;
  for (Instruction *instruction : instructionsOf(*build.item)) {
    if (markerOf(instruction) == Marker::Suspend) {
      const Site &site = build.info.sites[constantArgument(*cast<CallInst>(instruction), 0)];
      needed |= !isPlainBarrier(site);
    } else if (isCallOf(instruction, abi::entry::service)) {
      Builder builder(instruction);
      createCall(builder, abi::entry::serveItem, builder.getVoidTy(),
                 {build.context(), instruction->getOperand(1), build.itemIndex()});
      instruction->eraseFromParent();
      needed = true;
    }
  }
  return needed;
}

/// A bound on an offset, as one on the 32-bit index that the offset was made of. A vector holds
/// twice as many of those.
Value *narrowed(Builder &builder, Value *condition, bool wanted) {
  auto *test = dyn_cast<ICmpInst>(condition);
  if (!test || !test->getOperand(0)->getType()->isIntegerTy(64))
    return condition;
  const auto predicate = wanted ? test->getPredicate() : test->getInversePredicate();
  if (predicate != ICmpInst::ICMP_ULT && predicate != ICmpInst::ICMP_UGT)
    return condition;
  Value *offset = test->getOperand(predicate == ICmpInst::ICMP_ULT ? 0 : 1);
  Value *bound = test->getOperand(predicate == ICmpInst::ICMP_ULT ? 1 : 0);
  uint64_t scale = 1;
  if (Value *scaled = nullptr; match(offset, m_Shl(m_Value(scaled), m_ConstantInt(scale))))
    std::tie(offset, scale) = std::pair(scaled, uint64_t{1} << std::min<uint64_t>(scale, 63));
  else if (match(offset, m_Mul(m_Value(scaled), m_ConstantInt(scale))))
    offset = scaled;
  Value *index = nullptr;
  if (!match(offset, m_ZExtOrSExt(m_Value(index))) || !index->getType()->isIntegerTy(32) ||
      scale == 0 || scale > UINT16_MAX)
    return condition;
  Value *count = builder.CreateUDiv(builder.CreateAdd(bound, builder.getInt64(scale - 1)),
                                    builder.getInt64(scale));
  count = builder.CreateBinaryIntrinsic(Intrinsic::umin, count, builder.getInt64(INT32_MAX));
  return builder.CreateICmp(wanted ? ICmpInst::ICMP_ULT : ICmpInst::ICMP_UGE, index,
                            builder.CreateTrunc(count, index->getType()));
}

/// One requirement for each part of the condition, since each may have a quick test.
void requireEach(Builder &builder, Value *condition, bool wanted, Value *site) {
  Value *first = nullptr;
  Value *second = nullptr;
  if (match(condition, m_Not(m_Value(first))))
    return requireEach(builder, first, !wanted, site);
  if (wanted ? match(condition, m_LogicalAnd(m_Value(first), m_Value(second)))
             : match(condition, m_LogicalOr(m_Value(first), m_Value(second)))) {
    requireEach(builder, first, wanted, site);
    return requireEach(builder, second, wanted, site);
  }
  createCall(builder, name::require, builder.getVoidTy(),
             {narrowed(builder, condition, wanted), builder.getInt1(wanted), site});
}

} // namespace

void refuse(std::string_view reason) { throw Unsupported(std::string(reason)); }

bool isPlainBarrier(const Site &site) {
  return site.operation == Operation::Barrier && site.party == Party::Group && site.fences &&
         site.operands.empty();
}

bool isCallOf(const Value *value, StringRef function) {
  const auto *call = dyn_cast<CallInst>(value);
  return call && call->getCalledOperand()->getName() == function;
}

CallInst *createCall(Builder &builder, StringRef function, Type *result,
                     ArrayRef<Value *> arguments) {
  SmallVector<Type *> types;
  for (const Value *argument : arguments)
    types.push_back(argument->getType());
  Module &module = *builder.GetInsertBlock()->getModule();
  CallInst *call = builder.CreateCall(
      module.getOrInsertFunction(function, FunctionType::get(result, types, false)), arguments);
  call->setDoesNotThrow();
  return call;
}

void giveUpIf(Build &build, Builder &builder, Value *condition, uint32_t site) {
  Builder end(ifRarely(builder, condition, true));
  CallInst *call = createCall(end, abi::entry::giveUp, end.getVoidTy(),
                              {build.context(), end.getInt32(site), end.getInt32(0)});
  call->setDoesNotReturn();
  call->setOnlyAccessesInaccessibleMemory();
  if (site != 0)
    call->setCannotMerge();
}

void specialize(Build &build) {
  const bool showsItems = build.variant.rowLanes > 1 && dealInItems(build);
  build.info.suspends |= showsItems;
  for (Instruction *instruction : instructionsOf(*build.item))
    if (auto *load = dyn_cast<LoadInst>(instruction))
      if (Value *known = knownValueOf(build, *load))
        load->replaceAllUsesWith(known);

  const uint32_t lanes = build.variant.rowLanes;
  build.info.lanes = showsItems ? 1 : lanes;
  if (lanes == 1)
    return;
  const launch::Size3 &size = build.variant.localSize;
  Argument *row = build.item->getArg(1);
  const SmallVector<Use *> uses(make_pointer_range(row->uses()));
  Builder builder(&build.item->getEntryBlock(), build.item->getEntryBlock().begin());
  const auto upTo = [&](uint64_t end) {
    return Attribute::get(builder.getContext(), Attribute::Range,
                          ConstantRange(APInt(32, 0), APInt(32, end)));
  };
  row->addAttr(upTo(size[0] * size[1] * size[2] / lanes));
  CallInst *lane = createCall(builder, name::lane, builder.getInt32Ty(), {});
  lane->setDoesNotAccessMemory();
  lane->addFnAttr(Attribute::WillReturn);
  lane->addRetAttr(upTo(lanes));
  Value *item = builder.CreateAdd(builder.CreateMul(row, builder.getInt32(lanes)), lane);
  for (Use *use : uses)
    use->set(item);
}

/// Hosts gather and mask whole words, and not bytes.
void packNarrowVectors(Function &item) {
  for (Instruction *access : instructionsOf(item)) {
    Type *type = isa<LoadInst, StoreInst>(access) ? getLoadStoreType(access) : nullptr;
    if (!type || !type->isVectorTy() || !is_contained({8U, 16U}, type->getScalarSizeInBits()) ||
        type->getPrimitiveSizeInBits() % 32 != 0)
      continue;
    Builder builder(access);
    const unsigned count = type->getPrimitiveSizeInBits() / 32;
    Type *words = builder.getInt32Ty();
    if (count > 1)
      words = FixedVectorType::get(words, count);
    if (isa<StoreInst>(access)) {
      access->setOperand(0, builder.CreateBitCast(access->getOperand(0), words));
      continue;
    }
    Instruction *wider = builder.Insert(access->clone());
    wider->mutateType(words);
    wider->dropUnknownNonDebugMetadata(LLVMContext::MD_invariant_load);
    access->replaceAllUsesWith(builder.CreateBitCast(wider, type));
    access->eraseFromParent();
  }
}

void splitVectorCasts(Function &item) {
  for (Instruction *instruction : instructionsOf(item)) {
    auto *cast = dyn_cast<BitCastInst>(instruction);
    if (!cast || cast->getSrcTy()->isVectorTy() == cast->getDestTy()->isVectorTy())
      continue;
    Builder builder(cast);
    const bool joins = cast->getSrcTy()->isVectorTy();
    Type *vector = joins ? cast->getSrcTy() : cast->getDestTy();
    const unsigned bits = vector->getScalarSizeInBits();
    Type *part = builder.getIntNTy(bits);
    Type *whole = builder.getIntNTy(bits * lanesOf(vector));
    Value *source = cast->getOperand(0);
    Value *result = Constant::getNullValue(joins ? whole : vector);
    for (unsigned lane = 0; lane < lanesOf(vector); ++lane) {
      if (joins) {
        Value *piece = builder.CreateBitCast(builder.CreateExtractElement(source, lane), part);
        result = builder.CreateOr(result,
                                  builder.CreateShl(builder.CreateZExt(piece, whole), lane * bits));
      } else {
        Value *piece = builder.CreateTrunc(
            builder.CreateLShr(builder.CreateBitCast(source, whole), lane * bits), part);
        result = builder.CreateInsertElement(
            result, builder.CreateBitCast(piece, vector->getScalarType()), lane);
      }
    }
    cast->replaceAllUsesWith(builder.CreateBitCast(result, cast->getDestTy()));
    cast->eraseFromParent();
  }
}

void straighten(Function &item) {
  for (BasicBlock &block : item) {
    auto *branch = dyn_cast<BranchInst>(block.getTerminator());
    if (!branch || !branch->isConditional())
      continue;
    for (const unsigned side : {0, 1}) {
      const CallInst *call = givingUpIn(*branch->getSuccessor(side));
      if (!call || !isa<Constant>(call->getArgOperand(1)))
        continue;
      Builder builder(branch);
      requireEach(builder, branch->getCondition(), side == 1, call->getArgOperand(1));
      branch->setCondition(builder.getInt1(side == 1));
      ConstantFoldTerminator(&block);
      break;
    }
  }
  removeUnreachableBlocks(item);
  if (none_of(item, [](BasicBlock &block) { return isa<ReturnInst>(block.getTerminator()); }))
    refuse("every work-item comes to something that only the exact form can do");
  for (BasicBlock &block : make_early_inc_range(item)) {
    if (CallInst *call = givingUpIn(block)) {
      Builder builder(call);
      requireEach(builder, builder.getFalse(), true, call->getArgOperand(1));
      call->eraseFromParent();
    }
    MergeBlockIntoPredecessor(&block);
  }
  // Lanes that take no part may be negative, and should stay beside their neighbours.
  for (Instruction *instruction : instructionsOf(item)) {
    if (isa<ZExtInst>(instruction) && instruction->hasNonNeg()) {
      instruction->replaceAllUsesWith(
          Builder(instruction).CreateSExt(instruction->getOperand(0), instruction->getType()));
      instruction->eraseFromParent();
    } else if (match(instruction, m_DisjointOr(m_Value(), m_Value()))) {
      instruction->replaceAllUsesWith(
          Builder(instruction).CreateAdd(instruction->getOperand(0), instruction->getOperand(1)));
      instruction->eraseFromParent();
    } else if (instruction->isLifetimeStartOrEnd() ||
               isa<AssumeInst, NoAliasScopeDeclInst>(instruction)) {
      instruction->eraseFromParent();
    }
  }
}

} // namespace kloupe::engine::rows
