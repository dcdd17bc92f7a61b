// OpenCL C forbids recursion, but drivers compile it and people write it. Functions that call each
// other become one function with a loop and an explicit stack, which can then be inlined like any
// other and cannot overflow the host's stack.
#include "jit/lower/passes.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Transforms/Utils/Local.h>

#include <deque>

namespace kloupe::engine {

using namespace llvm;

namespace {

constexpr uint64_t maxDepth = 4096;
constexpr uint64_t minDepth = 16;
constexpr uint64_t stackBytes = uint64_t{1} << 20;

using Functions = SetVector<Function *>;

/// Afterwards each call within the cycle starts a block, and only memory outlives a block.
void demoteValues(Function &function, const Functions &cycle) {
  for (CallInst *call : callsIn(function))
    if (cycle.contains(call->getCalledFunction()))
      call->getParent()->splitBasicBlock(call->getNextNode());
  for (Instruction *instruction : instructionsOf(function))
    if (!isa<AllocaInst>(instruction) &&
        instruction->isUsedOutsideOfBlock(instruction->getParent()))
      DemoteRegToStack(*instruction);
  for (Instruction *instruction : instructionsOf(function))
    if (auto *phi = dyn_cast<PHINode>(instruction))
      DemotePHIToStack(phi);
}

class Machine {
public:
  Machine(Build &state, Function &first, const Functions &functions)
      : build(state), start(first), cycle(functions), builder(first.getContext()) {}

  Function *create() {
    machine = Function::Create(start.getFunctionType(), GlobalValue::InternalLinkage,
                               "kloupe.recursion", build.module);
    BasicBlock *entry = newBlock();
    depth = newSlot(builder.getInt32Ty());
    returnTo = newSlot(builder.getInt32Ty());
    for (Function *function : cycle)
      addMember(*function);

    builder.SetInsertPoint(entry);
    builder.SetCurrentDebugLocation({});
    builder.CreateStore(builder.getInt32(0), depth);
    SmallVector<Value *> arguments;
    for (Argument &argument : machine->args())
      arguments.push_back(&argument);
    pass(members[&start], arguments);
    Value *result = transfer(members[&start]);
    result ? builder.CreateRet(result) : builder.CreateRetVoid();

    frame.push_back(returnTo);
    limit = depthLimit();
    for (CallInst *call : callsIn(*machine))
      if (cycle.contains(call->getCalledFunction()))
        replaceCall(*call);
    for (AllocaInst *slot : frame)
      giveEachCallItsOwn(*slot);
    return machine;
  }

private:
  struct Member {
    BasicBlock *entry = nullptr;
    std::vector<AllocaInst *> parameters;
    AllocaInst *result = nullptr;
    SwitchInst *exit = nullptr;
  };

  BasicBlock *newBlock() { return BasicBlock::Create(builder.getContext(), "", machine); }
  AllocaInst *newSlot(Type *type) {
    return Builder(&machine->getEntryBlock(), machine->getEntryBlock().begin()).CreateAlloca(type);
  }
  Value *currentDepth() { return builder.CreateLoad(builder.getInt32Ty(), depth); }
  void changeDepth(int by) {
    builder.CreateStore(builder.CreateAdd(currentDepth(), builder.getInt32(by)), depth);
  }

  void addMember(Function &function) {
    Member &member = members[&function];
    member.entry = newBlock();
    builder.SetInsertPoint(member.entry);
    SmallVector<Value *> arguments;
    for (const Argument &parameter : function.args()) {
      member.parameters.push_back(newSlot(parameter.getType()));
      arguments.push_back(builder.CreateLoad(parameter.getType(), member.parameters.back()));
    }
    const std::vector<BasicBlock *> blocks = copyBody(function, *machine, arguments, nullptr);
    builder.CreateBr(blocks.front());

    if (!function.getReturnType()->isVoidTy())
      member.result = newSlot(function.getReturnType());
    BasicBlock *exit = newBlock();
    builder.SetInsertPoint(exit);
    member.exit =
        builder.CreateSwitch(builder.CreateLoad(builder.getInt32Ty(), returnTo), newBlock());
    builder.SetInsertPoint(member.exit->getDefaultDest());
    builder.CreateUnreachable();

    for (BasicBlock *block : blocks) {
      for (Instruction &instruction : make_early_inc_range(*block)) {
        if (auto *slot = dyn_cast<AllocaInst>(&instruction)) {
          slot->moveBefore(machine->getEntryBlock().begin());
          frame.push_back(slot);
        } else if (auto *leave = dyn_cast<ReturnInst>(&instruction)) {
          builder.SetInsertPoint(leave);
          if (member.result)
            builder.CreateStore(leave->getReturnValue(), member.result);
          builder.CreateBr(exit);
          leave->eraseFromParent();
        }
      }
    }
  }

  void pass(const Member &callee, ArrayRef<Value *> arguments) {
    for (const auto [argument, slot] : zip(arguments, callee.parameters))
      builder.CreateStore(argument, slot);
  }

  /// Ends the builder's block with a jump to the member, and goes on in the block that it returns
  /// to.
  Value *transfer(Member &callee) {
    ConstantInt *ticket = builder.getInt32(callee.exit->getNumCases());
    builder.CreateStore(ticket, returnTo);
    builder.CreateBr(callee.entry);
    builder.SetInsertPoint(newBlock());
    callee.exit->addCase(ticket, builder.GetInsertBlock());
    return callee.result ? builder.CreateLoad(callee.result->getAllocatedType(), callee.result)
                         : nullptr;
  }

  void replaceCall(CallInst &call) {
    builder.SetInsertPoint(&call);
    Value *tooDeep = builder.CreateICmpUGE(currentDepth(), builder.getInt32(limit - 1));
    Builder overflow(ifRarely(builder, tooDeep, true));
    build.createService(overflow, {.operation = Operation::Overflow, .size = limit},
                        builder.getVoidTy(), {});
    // Before the depth changes, so that the address of a variable is that of the caller's copy.
    Member &callee = members[call.getCalledFunction()];
    pass(callee, SmallVector<Value *>(call.args()));
    changeDepth(1);

    BasicBlock *before = call.getParent();
    BasicBlock *after = before->splitBasicBlock(&call);
    before->getTerminator()->eraseFromParent();
    builder.SetInsertPoint(before);
    if (Value *result = transfer(callee))
      call.replaceAllUsesWith(result);
    changeDepth(-1);
    builder.CreateBr(after);
    call.eraseFromParent();
  }

  uint64_t sizeOf(const AllocaInst &slot) const {
    return build.module.getDataLayout().getTypeAllocSize(slot.getAllocatedType());
  }

  uint64_t depthLimit() const {
    uint64_t bytes = 0;
    for (const AllocaInst *slot : frame)
      bytes += sizeOf(*slot);
    return std::clamp(stackBytes / bytes, minDepth, maxDepth);
  }

  void giveEachCallItsOwn(AllocaInst &slot) {
    // Each call's copy of a variable has the alignment that the source asks for.
    if (const uint64_t padding = offsetToAlignment(sizeOf(slot), slot.getAlign());
        padding != 0 && tagOf(slot, tag::variable))
      slot.setAllocatedType(
          StructType::get(slot.getAllocatedType(), ArrayType::get(builder.getInt8Ty(), padding)));
    setTag(slot, tag::period, sizeOf(slot));
    slot.setAllocatedType(ArrayType::get(slot.getAllocatedType(), limit));
    for (Use *use : SmallVector<Use *>(make_pointer_range(slot.uses()))) {
      builder.SetInsertPoint(cast<Instruction>(use->getUser()));
      use->set(
          builder.CreateGEP(slot.getAllocatedType(), &slot, {builder.getInt32(0), currentDepth()}));
    }
  }

  Build &build;
  Function &start;
  const Functions &cycle;
  Builder builder;
  Function *machine = nullptr;
  std::map<Function *, Member> members;
  AllocaInst *depth = nullptr;
  AllocaInst *returnTo = nullptr;
  std::vector<AllocaInst *> frame;
  uint64_t limit = 0;
};

} // namespace

void removeRecursion(Build &build, std::vector<Function *> &functions) {
  std::deque<Functions> groups;
  std::map<Function *, const Functions *> cycles;
  for (const CallGroup &group : callGroups(*functions.front())) {
    if (!group.isRecursive)
      continue;
    const Functions &cycle = groups.emplace_back(group.functions.begin(), group.functions.end());
    for (Function *function : cycle) {
      cycles[function] = &cycle;
      demoteValues(*function, cycle);
    }
  }

  // The first function is the kernel's body, and the machine for it takes its place.
  std::map<Function *, Function *> machines;
  const auto machineFor = [&](Function *function) {
    Function *&machine = machines[function];
    if (!machine) {
      machine = Machine(build, *function, *cycles[function]).create();
      functions.push_back(machine);
    }
    return machine;
  };
  if (cycles.contains(functions.front())) {
    Function *machine = machineFor(functions.front());
    functions.pop_back();
    functions.front() = machine;
  }
  for (size_t next = 0; next < functions.size(); ++next)
    if (!cycles.contains(functions[next]))
      for (CallInst *call : callsIn(*functions[next]))
        if (cycles.contains(call->getCalledFunction()))
          call->setCalledFunction(machineFor(call->getCalledFunction()));
  std::erase_if(functions, [&](Function *function) { return cycles.contains(function); });
}

} // namespace kloupe::engine
