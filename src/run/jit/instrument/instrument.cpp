#include "jit/instrument/instrument.h"

#include "jit/instrument/accesses.h"
#include "jit/instrument/exchange.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace kloupe::engine {

using namespace llvm;

namespace {

class Instrumenter {
public:
  Instrumenter(Build &state, BasicBlock &prologue)
      : build(state), addresses(state, prologue), unset(state), accesses(state, addresses, unset) {}

  void run(const std::vector<Instruction *> &instructions) {
    for (Instruction *instruction : instructions)
      visit(*instruction);
    addresses.completePhis();
    unset.completePhis();
    for (Instruction *instruction : obsolete)
      if (!instruction->use_empty())
        instruction->replaceAllUsesWith(Constant::getNullValue(instruction->getType()));
    for (Instruction *instruction : obsolete)
      instruction->eraseFromParent();
  }

private:
  void visit(Instruction &instruction) {
    if (visitAccess(instruction))
      return;
    auto *call = dyn_cast<CallInst>(&instruction);
    if (markerOf(&instruction) == Marker::Service)
      return replace(instruction, callService(build, addresses, unset, *call));
    if (call && build.hooks.contains(call->getCalledOperand()))
      return replace(instruction, hook(*call));
    if (instruction.isTerminator())
      return checkBranch(instruction);

    unset.propagate(instruction);
    if (addresses.derive(instruction)) {
      obsolete.push_back(&instruction);
      return;
    }
    // Whatever else is done with a pointer is done with its 64-bit form.
    Builder builder(&instruction);
    for (Use &operand : instruction.operands())
      if (isKernelPointer(operand->getType()) && !isa<Function>(operand))
        operand = builder.CreateIntToPtr(plain(builder, operand), operand->getType());
    if (isKernelPointer(instruction.getType())) {
      builder.SetInsertPoint(instruction.getNextNode());
      addresses.decode(builder, &instruction);
    }
    if (markerOf(&instruction) == Marker::Unset)
      obsolete.push_back(&instruction);
  }

  bool visitAccess(Instruction &instruction) {
    const Value *pointer = getLoadStorePointerOperand(&instruction);
    if (pointer && !isKernelPointer(pointer->getType()))
      return false;
    Value *result = nullptr;
    if (auto *load = dyn_cast<LoadInst>(&instruction))
      result = accesses.load(*load);
    else if (auto *store = dyn_cast<StoreInst>(&instruction))
      accesses.store(*store);
    else if (isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction))
      result = accesses.update(instruction);
    else if (auto *copy = dyn_cast<MemIntrinsic>(&instruction))
      accesses.copy(*copy);
    else if (markerOf(&instruction) == Marker::StoreLanes)
      accesses.storeLanes(cast<CallInst>(instruction));
    else if (markerOf(&instruction) == Marker::Declare)
      accesses.declare(cast<CallInst>(instruction));
    else if (markerOf(&instruction) == Marker::Retire)
      accesses.retire(cast<CallInst>(instruction));
    else
      return false;
    replace(instruction, result);
    return true;
  }

  void replace(Instruction &instruction, Value *result) {
    obsolete.push_back(&instruction);
    if (instruction.getType()->isVoidTy())
      return;
    instruction.replaceAllUsesWith(result);
    if (isKernelPointer(result->getType())) {
      Builder builder(&instruction);
      addresses.decode(builder, result);
    }
  }

  Value *plain(Builder &builder, Value *value) {
    return isKernelPointer(value->getType()) ? addresses.encode(builder, addresses.of(value))
                                             : value;
  }

  void checkBranch(Instruction &branch) {
    const auto *jump = dyn_cast<BranchInst>(&branch);
    if (!isa<SwitchInst>(branch) && !(jump && jump->isConditional()))
      return;
    const Shadow shadow = unset.of(branch.getOperand(0));
    if (shadow.isClean() || branch.hasMetadata(tag::unchecked))
      return;
    Builder builder(&branch);
    // The branch has the place of its whole statement, and the condition that of the test.
    if (const auto *test = dyn_cast<CmpInst>(branch.getOperand(0)); test && test->getDebugLoc())
      builder.SetCurrentDebugLocation(test->getDebugLoc());
    if (const std::optional<uint64_t> divisor = tagOf(branch, tag::site)) {
      // An unset divisor is not also a zero one.
      unset.reportIf(builder, shadow.bits, shadow.origin, *divisor);
      branch.setOperand(0, builder.CreateAnd(branch.getOperand(0), builder.CreateNot(shadow.bits)));
    } else {
      unset.require(builder, shadow, {.operation = Operation::UseInBranch});
    }
  }

  Value *hook(CallInst &call) {
    Builder builder(&call);
    SmallVector<Value *> arguments;
    SmallVector<Type *> types;
    for (Value *argument : call.args()) {
      arguments.push_back(plain(builder, argument));
      types.push_back(arguments.back()->getType());
    }
    return builder.CreateCall(FunctionType::get(call.getType(), types, false),
                              call.getCalledOperand(), arguments);
  }

  Build &build;
  Addresses addresses;
  UnsetBits unset;
  Accesses accesses;
  std::vector<Instruction *> obsolete;
};

} // namespace

bool showsOrder(const Instruction &atomic) {
  const auto *update = dyn_cast<AtomicRMWInst>(&atomic);
  return !update || !update->use_empty() || update->getOperation() == AtomicRMWInst::Xchg ||
         update->isFloatingPointOperation();
}

void instrument(Build &build) {
  Function &item = *build.item;
  const SmallVector<Constant *> globals(make_pointer_range(build.module.globals()));
  convertUsersOfConstantsToInstructions(globals, &item);
  EliminateUnreachableBlocks(item);

  // In this order, every value but a phi's is seen before its uses.
  std::vector<Instruction *> instructions;
  for (BasicBlock *block : ReversePostOrderTraversal(&item))
    append_range(instructions, make_pointer_range(*block));

  BasicBlock *body = &item.getEntryBlock();
  BasicBlock *prologue = BasicBlock::Create(item.getContext(), "", &item, body);
  Builder(prologue).CreateBr(body);
  Instrumenter(build, *prologue).run(instructions);
}

} // namespace kloupe::engine
