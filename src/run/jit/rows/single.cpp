// A row of one work-item needs no vectors, so any group size and any control flow will do. What it
// gains over the exact form is in its checks.
#include "jit/rows/rows.h"

#include <llvm/Transforms/Utils/LowerAtomic.h>

namespace kloupe::engine::rows {

using namespace llvm;

namespace {

void leaveAfter(CallInst &givingUp) {
  givingUp.removeFnAttr(Attribute::NoReturn);
  Builder builder(givingUp.getNextNode());
  createMarker(builder, Marker::Leave, builder.getVoidTy(), {});
}

void claim(CallInst &call) {
  Builder builder(&call);
  Value *context = call.getFunction()->getArg(0);
  Value *first = call.getArgOperand(1);
  Value *place = builder.CreatePtrAdd(call.getArgOperand(0), builder.CreateLShr(first, 3));
  Value *old = builder.CreateAlignedLoad(builder.getInt64Ty(), place, Align(1));
  Value *bits =
      builder.CreateShl(builder.getInt64(maskTrailingOnes<uint64_t>(constantArgument(call, 2))),
                        builder.CreateAnd(first, 7));
  Builder twice(ifRarely(builder, builder.CreateIsNotNull(builder.CreateAnd(old, bits)), true));
  createCall(twice, abi::entry::claimedTwice, twice.getVoidTy(), context);
  leaveAfter(*createCall(twice, abi::entry::giveUp, twice.getVoidTy(),
                         {context, twice.getInt32(0), twice.getInt32(0)}));
  builder.CreateAlignedStore(builder.CreateOr(old, bits), place, Align(1));
}

} // namespace

void keepSingle(Function &item) {
  for (Instruction *instruction : instructionsOf(item)) {
    auto *update = dyn_cast<AtomicRMWInst>(instruction);
    if (isCallOf(instruction, abi::entry::giveUp)) {
      leaveAfter(*cast<CallInst>(instruction));
    } else if (isCallOf(instruction, name::claim)) {
      claim(*cast<CallInst>(instruction));
      instruction->eraseFromParent();
    } else if (isCallOf(instruction, name::putTag)) {
      Builder(instruction)
          .CreateAlignedStore(instruction->getOperand(1), instruction->getOperand(0), Align(1));
      instruction->eraseFromParent();
    } else if (isCallOf(instruction, name::agree)) {
      instruction->eraseFromParent();
    } else if (update && update->getSyncScopeID() == SyncScope::SingleThread) {
      lowerAtomicRMWInst(update);
    }
  }
}

} // namespace kloupe::engine::rows
