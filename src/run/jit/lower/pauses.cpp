#include "jit/lower/pauses.h"

#include "kernel/debuggee.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>

namespace kloupe::engine {

using namespace llvm;

void addPauses(Build &build) {
  const DominatorTree dominators(*build.item);
  const LoopInfo loops(dominators);
  MapVector<const Loop *, CallInst *> firstHooks;
  for (Instruction *instruction : instructionsOf(*build.item))
    if (auto *call = dyn_cast<CallInst>(instruction); call && call->hasFnAttr(pauseFlag))
      if (const Loop *loop = loops.getLoopFor(call->getParent()))
        firstHooks.try_emplace(loop, call);

  for (const auto &[loop, hook] : firstHooks) {
    Builder builder(&*loop->getHeader()->getFirstInsertionPt());
    builder.SetCurrentDebugLocation(hook->getDebugLoc());
    Value *flag = builder.CreateIntToPtr(
        builder.getInt64(hook->getCalledFunction()->getFnAttributeAsParsedInteger(pauseFlag)),
        builder.getPtrTy(hostAddressSpace));
    Value *isSet = builder.CreateIsNotNull(builder.CreateLoad(builder.getInt8Ty(), flag, true));
    Builder pause(ifRarely(builder, isSet, false));
    build.createService(pause, {.operation = Operation::Yield, .builtin = pauseName},
                        pause.getVoidTy(), {});
  }
}

} // namespace kloupe::engine
