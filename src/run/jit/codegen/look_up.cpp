// While the optimizer runs, looking up an address is a pure call, which it can share and hoist.
// Afterwards each becomes a test of the object that the same place found last, which nearly always
// holds the next address too.
#include "jit/codegen/codegen.h"
#include "jit/lower/build.h"

namespace kloupe::engine {

using namespace llvm;

void inlineLookUps(Function &step) {
  uint64_t count = 0;
  for (Instruction *instruction : instructionsOf(step)) {
    auto *call = dyn_cast<CallInst>(instruction);
    if (!call || call->getCalledOperand()->getName() != abi::entry::lookUp)
      continue;
    Builder builder(call);
    Value *slot = fieldAddress(builder, call->getArgOperand(0),
                               offsetof(abi::Context, recent) +
                                   count++ % abi::recentLookUps * sizeof(const abi::Object *));
    Value *last = builder.CreateLoad(builder.getPtrTy(), slot);
    const auto field = [&](size_t offset) {
      return builder.CreateLoad(builder.getInt64Ty(), fieldAddress(builder, last, offset));
    };
    Value *offset =
        builder.CreateSub(call->getArgOperand(1), field(offsetof(abi::Object, address)));
    BasicBlock *hit = call->getParent();
    Instruction *miss =
        ifRarely(builder, builder.CreateICmpUGE(offset, field(offsetof(abi::Object, size))));
    PHINode *object = builder.CreatePHI(builder.getPtrTy(), 2);
    call->replaceAllUsesWith(object);
    call->moveBefore(miss->getIterator());
    call->removeFnAttr(Attribute::Memory);
    Builder(miss).CreateStore(call, slot);
    object->addIncoming(last, hit);
    object->addIncoming(call, miss->getParent());
  }
}

} // namespace kloupe::engine
