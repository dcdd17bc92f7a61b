// Recovers what the source said from the fixed patterns in which Clang spells it. This must happen
// before variables move to registers, when `v = p[i]; v.x = 1; p[i] = v` would look like
// `p[i].x = 1`.
#include "front/opencl/passes.h"

#include <llvm/IR/Operator.h>

namespace kloupe::engine {

using namespace llvm;

namespace {

/// Through a pointer to another type, the fourth lane may hold a part of the variable.
bool isThreeLaneVariable(const Value *pointer, const Type *access) {
  const auto *slot = dyn_cast<AllocaInst>(pointer);
  return slot && lanesOf(slot->getAllocatedType()) == 3 &&
         slot->getAllocatedType()->getScalarSizeInBits() == access->getScalarSizeInBits();
}

/// Clang moves a three-lane vector as four lanes, which would keep a variable out of registers.
void useThreeLanes(Instruction &access) {
  Builder builder(&access);
  if (auto *store = dyn_cast<StoreInst>(&access)) {
    store->setOperand(0, builder.CreateShuffleVector(store->getValueOperand(), {0, 1, 2}));
    return;
  }
  auto *slot = cast<AllocaInst>(access.getOperand(0));
  Value *three = builder.CreateAlignedLoad(
      FixedVectorType::get(access.getType()->getScalarType(), 3), slot, slot->getAlign());
  access.replaceAllUsesWith(builder.CreateShuffleVector(three, {0, 1, 2, PoisonMaskElem}));
  access.eraseFromParent();
}

/// The address of a lane that is chosen at run time, with the vector's own bounds.
Value *laneAddress(Builder &builder, LoadInst &whole, Value *index) {
  Type *lanes = ArrayType::get(whole.getType()->getScalarType(), lanesOf(whole.getType()));
  return builder.Insert(
      GetElementPtrInst::Create(lanes, whole.getPointerOperand(), {builder.getInt64(0), index}));
}

Align laneAlignment(const LoadInst &whole) {
  return commonAlignment(whole.getAlign(), whole.getType()->getScalarSizeInBits() / 8);
}

/// `p->x = 1` is a load, an insertion and a store, all with one source location.
void narrowStore(StoreInst &store) {
  auto *change = dyn_cast<Instruction>(store.getValueOperand());
  if (!isa_and_present<InsertElementInst, ShuffleVectorInst>(change) || !change->hasOneUse())
    return;
  auto *old = dyn_cast<LoadInst>(change->getOperand(0));
  if (!old || !old->hasOneUse() || old->getPointerOperand() != store.getPointerOperand() ||
      old->getDebugLoc() != store.getDebugLoc() || old->getType() != change->getType())
    return;

  Builder builder(&store);
  const int lanes = lanesOf(old->getType());
  uint32_t mask = 0;
  if (auto *shuffle = dyn_cast<ShuffleVectorInst>(change)) {
    for (int lane = 0; lane < lanes; ++lane) {
      if (shuffle->getMaskValue(lane) >= lanes)
        mask |= 1U << lane;
      else if (shuffle->getMaskValue(lane) != lane)
        return;
    }
  } else if (auto *lane = dyn_cast<ConstantInt>(change->getOperand(2));
             lane && lane->getValue().ult(lanes)) {
    mask = 1U << lane->getZExtValue();
  } else {
    builder.CreateAlignedStore(change->getOperand(1),
                               laneAddress(builder, *old, change->getOperand(2)),
                               laneAlignment(*old));
    store.eraseFromParent();
    change->eraseFromParent();
    return;
  }
  if (isa<AllocaInst>(store.getPointerOperand()))
    return;
  createMarker(builder, Marker::StoreLanes, builder.getVoidTy(),
               {store.getPointerOperand(), change, builder.getInt32(mask),
                builder.getInt64(store.getAlign().value())});
  change->setOperand(0, Constant::getNullValue(old->getType()));
  store.eraseFromParent();
}

/// `p->x` is a load and an extraction.
void narrowLoad(LoadInst &load) {
  if (load.use_empty()) {
    load.eraseFromParent();
    return;
  }
  if (!load.hasOneUse())
    return;
  const int lanes = lanesOf(load.getType());
  uint32_t mask = 0;
  if (auto *shuffle = dyn_cast<ShuffleVectorInst>(load.user_back())) {
    const int first = shuffle->getOperand(0) == &load ? 0 : lanes;
    for (const int lane : shuffle->getShuffleMask())
      if (lane >= first && lane < first + lanes)
        mask |= 1U << (lane - first);
  } else if (auto *extract = dyn_cast<ExtractElementInst>(load.user_back())) {
    auto *lane = dyn_cast<ConstantInt>(extract->getIndexOperand());
    if (!lane || lane->getValue().uge(lanes)) {
      Builder builder(extract);
      Value *address = laneAddress(builder, load, extract->getIndexOperand());
      extract->replaceAllUsesWith(
          builder.CreateAlignedLoad(extract->getType(), address, laneAlignment(load)));
      extract->eraseFromParent();
      load.eraseFromParent();
      return;
    }
    mask = 1U << lane->getZExtValue();
  }
  if (mask != 0)
    setTag(load, tag::lanes, mask);
}

template <typename Access> std::vector<Access *> vectorAccesses(Function &function) {
  std::vector<Access *> accesses;
  for (Instruction *instruction : instructionsOf(function))
    if (isa<Access>(instruction) && getLoadStoreType(instruction)->isVectorTy())
      accesses.push_back(cast<Access>(instruction));
  return accesses;
}

bool isSubscript(const GEPOperator *step) {
  return step && step->getSourceElementType()->isArrayTy() && step->getNumIndices() == 2;
}

/// The last member of a struct, declared with one element, is the old way to say "any number".
bool isOpenEnded(const GEPOperator &subscript) {
  const uint64_t count = subscript.getSourceElementType()->getArrayNumElements();
  const auto *member = dyn_cast<GEPOperator>(subscript.getPointerOperand());
  if (count != 1 || !member || !member->getSourceElementType()->isStructTy() ||
      member->getNumIndices() != 2)
    return count == 0;
  return cast<ConstantInt>(member->getOperand(2))->getZExtValue() + 1 ==
         member->getSourceElementType()->getStructNumElements();
}

/// `&tile[0][0]` is the usual way to pass a whole array as a flat one.
bool isFlatStart(const GEPOperator &subscript) {
  const auto *outer = dyn_cast<GEPOperator>(subscript.getPointerOperand());
  if (!isSubscript(outer) || !isZero(outer->getOperand(2)) || !isZero(subscript.getOperand(2)))
    return false;
  return none_of(subscript.users(), [&](const User *user) {
    const auto *inner = dyn_cast<GEPOperator>(user);
    return getLoadStorePointerOperand(user) == &subscript ||
           (isSubscript(inner) && !isFlatStart(*inner));
  });
}

} // namespace

void narrowVectorAccesses(Function &function) {
  for (Instruction *instruction : instructionsOf(function))
    if (isa<LoadInst, StoreInst>(instruction) && lanesOf(getLoadStoreType(instruction)) == 4 &&
        isThreeLaneVariable(getLoadStorePointerOperand(instruction), getLoadStoreType(instruction)))
      useThreeLanes(*instruction);
  for (StoreInst *store : vectorAccesses<StoreInst>(function))
    narrowStore(*store);
  for (LoadInst *load : vectorAccesses<LoadInst>(function))
    narrowLoad(*load);
}

void markFlatSubscripts(Function &function) {
  for (Instruction *instruction : instructionsOf(function)) {
    const auto *step = dyn_cast<GEPOperator>(instruction);
    if (isSubscript(step) && (isOpenEnded(*step) || isFlatStart(*step)))
      setTag(*instruction, tag::flat, 1);
  }
}

} // namespace kloupe::engine
