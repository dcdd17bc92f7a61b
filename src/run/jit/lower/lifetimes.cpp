// A variable ends when its function returns. Only those that a pointer could still reach then pay
// for knowing it.
#include "jit/lower/passes.h"

namespace kloupe::engine {

using namespace llvm;

namespace {

bool mayOutlive(const AllocaInst &slot, function_ref<bool(const BasicBlock *)> isInside) {
  SmallPtrSet<const Value *, 16> seen{&slot};
  for (SmallVector<const Value *> pointers{&slot}; !pointers.empty();) {
    for (const Use &use : pointers.pop_back_val()->uses()) {
      const auto *user = cast<Instruction>(use.getUser());
      const bool isStored =
          isa<StoreInst>(user) && use.getOperandNo() != StoreInst::getPointerOperandIndex();
      if (isStored || isa<PtrToIntInst, InsertValueInst>(user) || !isInside(user->getParent()))
        return true;
      if (isa<GetElementPtrInst, CastInst, SelectInst, PHINode>(user) && seen.insert(user).second)
        pointers.push_back(user);
    }
  }
  return false;
}

} // namespace

void markLifetimes(Build &build, ArrayRef<InlinedCall> calls) {
  DenseMap<const BasicBlock *, size_t> numbers;
  for (const BasicBlock &block : *build.item)
    numbers.try_emplace(&block, numbers.size());
  for (const InlinedCall &call : calls) {
    const auto isInside = [&](const BasicBlock *block) {
      return numbers[block] >= numbers[call.first] && numbers[block] < numbers[call.after];
    };
    for (AllocaInst *slot : call.variables) {
      if (!mayOutlive(*slot, isInside))
        continue;
      setTag(*slot, tag::mortal, 1);
      for (const bool retires : {false, true}) {
        BasicBlock *block = retires ? call.after : call.first;
        Builder builder(block, block->getFirstInsertionPt());
        createMarker(builder, Marker::Retire, builder.getVoidTy(),
                     {slot, builder.getInt8(retires)});
      }
    }
  }
}

} // namespace kloupe::engine
