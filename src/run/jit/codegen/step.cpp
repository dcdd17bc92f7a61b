// Barriers without fibers. The code for one work-item is cut at each barrier and put inside a loop
// over work-items; a switch on the work-item's state picks the piece to go on with. A value that
// lives across a barrier is stored once, where it is made, and loaded where a piece needs it.
#include "jit/codegen/codegen.h"
#include "jit/lower/build.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Transforms/Utils/SSAUpdater.h>

namespace kloupe::engine {

using namespace llvm;

namespace {

using abi::Context;

class StepBuilder {
public:
  StepBuilder(Function &item, bool keepsStates, bool debug)
      : module(*item.getParent()), builder(item.getContext()), keepStates(keepsStates || debug),
        announceItems(debug) {
    Type *index = builder.getInt32Ty();
    step = Function::Create(
        FunctionType::get(builder.getVoidTy(), {item.getArg(0)->getType(), index, index}, false),
        GlobalValue::ExternalLinkage, abi::stepSymbol, module);
    step->setDoesNotThrow();
    step->splice(step->end(), &item);
    context = step->getArg(0);
    item.getArg(0)->replaceAllUsesWith(context);
    itemArgument = item.getArg(1);
    body = &step->getEntryBlock();
  }

  void create() {
    const ReversePostOrderTraversal traversal(step);
    std::vector<Instruction *> instructions;
    for (BasicBlock *block : traversal)
      append_range(instructions, make_pointer_range(*block));
    for (Instruction *instruction : instructions)
      if (markerOf(instruction))
        cutAfter(*cast<CallInst>(instruction));

    createLoop();
    std::vector<Instruction *> own;
    for (Instruction *instruction : instructions) {
      if (auto *slot = dyn_cast<AllocaInst>(instruction))
        placeVariable(*slot);
      else if (isUniform(*instruction))
        hoist(*instruction);
      else
        own.push_back(instruction);
    }
    std::vector<Spill> spills;
    for (Instruction *instruction : own)
      if (Spill spill{instruction, resumptionsNeeding(*instruction)}; !spill.resumptions.empty())
        spills.push_back(std::move(spill));
    for (Instruction *instruction : own)
      connectExit(*instruction);
    for (const Spill &spill : spills)
      carryAcross(spill);

    spillSize = alignTo(spillSize, 16);
    spillOffset->setOperand(1, builder.getInt64(spillSize));
    new GlobalVariable(module, builder.getInt64Ty(), true, GlobalValue::ExternalLinkage,
                       builder.getInt64(spillSize), abi::spillSizeSymbol);
  }

private:
  struct Spill {
    Instruction *value;
    SmallVector<BasicBlock *, 2> resumptions;
  };

  BasicBlock *newBlock(BasicBlock *before) {
    return BasicBlock::Create(builder.getContext(), "", step, before);
  }

  /// Gives the marker a block of its own to go on in.
  void cutAfter(CallInst &marker) {
    BasicBlock *rest = marker.getParent()->splitBasicBlock(marker.getNextNode());
    if (markerOf(&marker) != Marker::Suspend)
      return;
    rest->splitBasicBlock(rest->begin());
    suspensions[&marker] = rest;
    resumptions.insert(rest);
  }

  void createLoop() {
    prologue = newBlock(body);
    BasicBlock *header = newBlock(body);
    latch = newBlock(nullptr);
    exit = newBlock(nullptr);
    builder.SetInsertPoint(prologue);
    Value *states = loadFixed(builder, builder.getPtrTy(), context, offsetof(Context, states));
    Value *spills = loadFixed(builder, builder.getPtrTy(), context, offsetof(Context, spills));
    builder.CreateBr(header);

    builder.SetInsertPoint(header);
    PHINode *item = builder.CreatePHI(builder.getInt32Ty(), 2);
    itemArgument->replaceAllUsesWith(item);
    builder.CreateStore(item, fieldAddress(builder, context, offsetof(Context, item)), true);
    Value *index = builder.CreateZExt(item, builder.getInt64Ty());
    state = builder.CreateGEP(builder.getInt64Ty(), states, index);
    spillOffset = cast<Instruction>(builder.CreateMul(index, builder.getInt64(0)));
    ownSpills = builder.CreatePtrAdd(spills, spillOffset);
    if (announceItems)
      builder.CreateCall(
          module.getOrInsertFunction(abi::entry::resumed, builder.getVoidTy(), context->getType()),
          context);
    if (suspensions.empty()) {
      builder.CreateBr(body);
    } else {
      dispatch = builder.CreateSwitch(builder.CreateLoad(builder.getInt32Ty(), state), latch);
      dispatch->addCase(builder.getInt32(abi::itemFresh), body);
    }

    builder.SetInsertPoint(latch);
    Value *next = builder.CreateNUWAdd(item, builder.getInt32(1));
    builder.CreateCondBr(builder.CreateICmpULT(next, step->getArg(2)), header, exit);
    item->addIncoming(step->getArg(1), prologue);
    item->addIncoming(next, latch);
    builder.SetInsertPoint(exit);
    builder.CreateRetVoid();
  }

  Value *allocateSpill(Type *type, Align alignment) {
    spillSize = alignTo(spillSize, alignment);
    Value *place = fieldAddress(builder, ownSpills, spillSize);
    spillSize += module.getDataLayout().getTypeAllocSize(type);
    return place;
  }

  void placeVariable(AllocaInst &slot) {
    if (suspensions.empty()) {
      slot.moveBefore(prologue->begin());
      return;
    }
    // The spills are only aligned to 16 bytes, and LLVM may have assumed more of the variable.
    builder.SetInsertPoint(dispatch);
    const uint64_t slack = std::max<uint64_t>(slot.getAlign().value(), 16) - 16;
    Value *place = allocateSpill(slot.getAllocatedType(), Align(16));
    if (slack != 0) {
      spillSize += slack;
      place = builder.CreateIntrinsic(
          Intrinsic::ptrmask, {place->getType(), builder.getInt64Ty()},
          {fieldAddress(builder, place, slack), builder.getInt64(-slot.getAlign().value())});
    }
    slot.replaceAllUsesWith(place);
    slot.eraseFromParent();
  }

  /// The same for every work-item, and safe to compute before the loop.
  bool isUniform(const Instruction &instruction) const {
    if (isa<PHINode>(instruction) || !all_of(instruction.operands(), [&](const Value *operand) {
          return isa<Constant>(operand) || operand == context || uniform.contains(operand);
        }))
      return false;
    if (const auto *load = dyn_cast<LoadInst>(&instruction)) {
      APInt offset(64, 0);
      const Value *base = load->getPointerOperand()->stripAndAccumulateConstantOffsets(
          module.getDataLayout(), offset, true);
      return load->hasMetadata(LLVMContext::MD_invariant_load) && isa<Argument, LoadInst>(base);
    }
    return !instruction.mayReadOrWriteMemory() && isSafeToSpeculativelyExecute(&instruction);
  }

  void hoist(Instruction &instruction) {
    instruction.dropPoisonGeneratingFlags();
    instruction.moveBefore(prologue->getTerminator()->getIterator());
    uniform.insert(&instruction);
  }

  /// The places after a barrier at which the value is still to be used.
  SmallVector<BasicBlock *, 2> resumptionsNeeding(Instruction &value) const {
    SmallVector<BasicBlock *, 2> found;
    if (suspensions.empty())
      return found;
    SmallPtrSet<BasicBlock *, 16> live{value.getParent()};
    SmallVector<BasicBlock *> pending;
    for (const Use &use : value.uses()) {
      const auto *phi = dyn_cast<PHINode>(use.getUser());
      pending.push_back(phi ? phi->getIncomingBlock(use)
                            : cast<Instruction>(use.getUser())->getParent());
    }
    while (!pending.empty()) {
      BasicBlock *block = pending.pop_back_val();
      if (!live.insert(block).second)
        continue;
      if (resumptions.contains(block))
        found.push_back(block);
      append_range(pending, predecessors(block));
    }
    return found;
  }

  /// Turns the ways out of a work-item's code into jumps.
  void connectExit(Instruction &instruction) {
    BasicBlock *block = instruction.getParent();
    const std::optional<Marker> marker = markerOf(&instruction);
    if (!marker && !isa<ReturnInst>(instruction))
      return;
    builder.SetInsertPoint(&instruction);
    if (marker == Marker::Leave) {
      builder.CreateBr(exit);
    } else {
      Value *next = builder.getInt64(abi::itemFinished);
      if (marker) {
        auto *site = cast<ConstantInt>(instruction.getOperand(0));
        Value *iteration = builder.CreateZExt(instruction.getOperand(1), builder.getInt64Ty());
        next = builder.CreateOr(builder.CreateShl(iteration, 32), site->getZExtValue());
        dispatch->addCase(site, suspensions.lookup(&instruction));
      }
      if (keepStates)
        builder.CreateStore(next, state);
      builder.CreateBr(latch);
    }
    if (marker)
      block->getTerminator()->eraseFromParent();
    instruction.eraseFromParent();
  }

  void carryAcross(const Spill &spill) {
    Instruction &value = *spill.value;
    SmallVector<Use *> uses;
    for (Use &use : value.uses())
      if (isa<PHINode>(use.getUser()) ||
          cast<Instruction>(use.getUser())->getParent() != value.getParent())
        uses.push_back(&use);

    const Align alignment =
        std::min(module.getDataLayout().getABITypeAlign(value.getType()), Align(16));
    const uint64_t offset = alignTo(spillSize, alignment);
    builder.SetInsertPoint(*value.getInsertionPointAfterDef());
    builder.CreateAlignedStore(&value, allocateSpill(value.getType(), alignment), alignment);
    SSAUpdater updater;
    updater.Initialize(value.getType(), "");
    updater.AddAvailableValue(value.getParent(), &value);
    for (BasicBlock *block : spill.resumptions) {
      builder.SetInsertPoint(block->getTerminator());
      updater.AddAvailableValue(
          block, builder.CreateAlignedLoad(value.getType(),
                                           fieldAddress(builder, ownSpills, offset), alignment));
    }
    for (Use *use : uses)
      updater.RewriteUse(*use);
  }

  Module &module;
  Builder builder;
  bool keepStates;
  bool announceItems;
  Function *step = nullptr;
  Value *context = nullptr;
  Value *itemArgument = nullptr;
  BasicBlock *body = nullptr;
  BasicBlock *prologue = nullptr;
  BasicBlock *latch = nullptr;
  BasicBlock *exit = nullptr;
  SwitchInst *dispatch = nullptr;
  Value *state = nullptr;
  Instruction *spillOffset = nullptr;
  Value *ownSpills = nullptr;
  uint64_t spillSize = 0;
  DenseMap<const Instruction *, BasicBlock *> suspensions;
  DenseSet<const BasicBlock *> resumptions;
  DenseSet<const Value *> uniform;
};

} // namespace

void createStep(Function &item, bool keepsStates, bool debug) {
  for (Instruction *instruction : instructionsOf(item))
    if (instruction->isLifetimeStartOrEnd())
      instruction->eraseFromParent();
  StepBuilder(item, keepsStates, debug).create();
  item.eraseFromParent();
}

} // namespace kloupe::engine
