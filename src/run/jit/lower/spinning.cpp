// A loop that ends only when another work-item acts must let the others run.
//
// Such a loop yields after each idle iteration: one that changed neither memory nor a value that
// matters to the next. If all that can run are idle, nothing will ever happen, which is how the
// scheduler knows a deadlock without a clock. Any other iteration may be work, and yields seldom.
#include "jit/lower/passes.h"

#include <llvm/Analysis/DomTreeUpdater.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace kloupe::engine {

using namespace llvm;

namespace {

constexpr uint32_t busyIterations = 256;

/// The pointer through which it reads, if it does.
Value *readPointerOf(Instruction &instruction) {
  return isa<LoadInst, AtomicRMWInst, AtomicCmpXchgInst>(instruction) &&
                 isKernelPointer(instruction.getOperand(0)->getType())
             ? instruction.getOperand(0)
             : nullptr;
}

bool readsSharedMemory(Instruction &instruction) {
  const Value *pointer = readPointerOf(instruction);
  return pointer && !isa<AllocaInst>(getUnderlyingObject(pointer)) &&
         spaceOf(pointer->getType()->getPointerAddressSpace()) != Space::Constant;
}

bool writes(const Instruction &instruction) {
  return isa<StoreInst, AtomicRMWInst, AtomicCmpXchgInst, MemIntrinsic>(instruction) ||
         markerOf(&instruction) == Marker::StoreLanes;
}

class SpinLoops {
public:
  explicit SpinLoops(Build &state) : build(state), dominators(*state.item), loops(dominators) {}

  void run() {
    struct Found {
      Loop *loop;
      bool isOutermost;
      SmallVector<PHINode *> state;
    };
    std::vector<Found> found;
    SmallPtrSet<const Loop *, 8> inside;
    for (Loop *loop : loops.getLoopsInPreorder()) {
      const bool isNested = inside.contains(loop->getParentLoop());
      const bool spins = maySpin(*loop);
      if (spins || isNested)
        inside.insert(loop);
      if (spins)
        found.push_back({loop, !isNested, stateOf(*loop)});
    }
    for (const Found &each : found)
      if (each.isOutermost)
        markInside(*each.loop);
    for (const Found &each : found)
      addYield(*each.loop, each.state, each.isOutermost);
  }

private:
  Site *serviceOf(const Instruction &instruction) const {
    return markerOf(&instruction) == Marker::Service
               ? &build.info.sites[constantArgument(cast<CallInst>(instruction), 0)]
               : nullptr;
  }

  bool polls(Instruction &instruction) const {
    const Site *site = serviceOf(instruction);
    return !instruction.use_empty() &&
           (site ? site->polls
                 : readsSharedMemory(instruction) &&
                       (instruction.isAtomic() || instruction.isVolatile()));
  }

  /// Everything in the loop that decides whether it ends.
  SmallPtrSet<Instruction *, 16> decidersOf(const Loop &loop) const {
    SmallPtrSet<Instruction *, 16> deciders;
    SmallVector<Instruction *> pending;
    const auto add = [&](Value *value) {
      if (auto *instruction = dyn_cast<Instruction>(value);
          instruction && loop.contains(instruction) && deciders.insert(instruction).second)
        pending.push_back(instruction);
    };
    SmallVector<BasicBlock *> latches;
    loop.getLoopLatches(latches);
    const auto addBranchesTo = [&](BasicBlock *block) {
      while (
          !all_of(latches, [&](BasicBlock *latch) { return dominators.dominates(block, latch); })) {
        block = dominators.getNode(block)->getIDom()->getBlock();
        add(block->getTerminator());
      }
    };
    SmallVector<BasicBlock *> exits;
    loop.getExitingBlocks(exits);
    for (BasicBlock *exit : exits) {
      add(exit->getTerminator());
      addBranchesTo(exit);
    }
    while (!pending.empty()) {
      Instruction *instruction = pending.pop_back_val();
      for (Value *operand : instruction->operands())
        add(operand);
      if (auto *phi = dyn_cast<PHINode>(instruction))
        for (BasicBlock *from : phi->blocks())
          if (loop.contains(from))
            addBranchesTo(from);
    }
    return deciders;
  }

  bool maySpin(const Loop &loop) const {
    bool hasPoll = false;
    bool hasWrite = false;
    for (BasicBlock *block : loop.blocks()) {
      for (Instruction &instruction : *block) {
        hasPoll |= polls(instruction);
        hasWrite |= writes(instruction);
      }
    }
    if (!hasPoll && hasWrite)
      return false;
    const SmallPtrSet<Instruction *, 16> deciders = decidersOf(loop);
    // What was polled may also reach the condition through memory.
    if (hasPoll)
      return any_of(deciders, [&](Instruction *decider) {
        return polls(*decider) || (hasWrite && readPointerOf(*decider));
      });
    // A plain read of a flag is a race, but the loop still has to end.
    return any_of(deciders, [](Instruction *decider) { return readsSharedMemory(*decider); }) &&
           none_of(loop.getHeader()->phis(), [&](PHINode &phi) { return deciders.contains(&phi); });
  }

  /// The values that pass from one iteration to the next and make a difference there.
  SmallVector<PHINode *> stateOf(const Loop &loop) const {
    SmallVector<PHINode *> state;
    for (PHINode &phi : loop.getHeader()->phis()) {
      SmallPtrSet<const Value *, 16> seen{&phi};
      bool matters = false;
      for (SmallVector<const Value *> pending{&phi}; !pending.empty() && !matters;) {
        for (const User *user : pending.pop_back_val()->users()) {
          const auto *instruction = cast<Instruction>(user);
          if (!loop.contains(instruction) || !seen.insert(user).second)
            continue;
          matters |= instruction->isTerminator() || instruction->mayReadOrWriteMemory();
          pending.push_back(user);
        }
      }
      if (matters)
        state.push_back(&phi);
    }
    return state;
  }

  void markInside(const Loop &loop) {
    for (BasicBlock *block : loop.blocks()) {
      for (Instruction &instruction : *block) {
        Site *site = serviceOf(instruction);
        if (site)
          site->inSpinLoop = true;
        if (writes(instruction))
          setTag(instruction, tag::counted, 1);
        if (readsSharedMemory(instruction))
          build.info.waitsForGroups |=
              spaceOf(readPointerOf(instruction)->getType()->getPointerAddressSpace()) !=
              Space::Local;
      }
    }
    SmallVector<Instruction *> watched;
    for (BasicBlock *block : loop.blocks())
      for (Instruction &instruction : *block)
        if (readsSharedMemory(instruction) && polls(instruction))
          watched.push_back(&instruction);
    if (watched.empty())
      copy_if(decidersOf(loop), std::back_inserter(watched),
              [](Instruction *decider) { return readsSharedMemory(*decider); });
    for (Instruction *instruction : watched)
      setTag(*instruction, tag::polled, 1);
  }

  static Value *differs(Builder &builder, Value *before, Value *after) {
    Type *type = before->getType();
    if (type->isAggregateType())
      return builder.getTrue();
    Type *bits = builder.getIntNTy(
        type->isPointerTy() ? 64 : type->getPrimitiveSizeInBits().getFixedValue());
    return builder.CreateICmpNE(builder.CreateBitOrPointerCast(before, bits),
                                builder.CreateBitOrPointerCast(after, bits));
  }

  void addYield(Loop &loop, ArrayRef<PHINode *> state, bool isOutermost) {
    BasicBlock *header = loop.getHeader();
    const bool meetsOthers = any_of(loop.blocks(), [&](BasicBlock *block) {
      return any_of(*block, [&](Instruction &instruction) {
        const Site *site = serviceOf(instruction);
        return site && suspends(site->operation) && site->operation != Operation::Yield;
      });
    });
    SmallVector<BasicBlock *> latches;
    loop.getLoopLatches(latches);
    const DebugLoc location =
        loop.getStartLoc() ? loop.getStartLoc() : latches.front()->getTerminator()->getDebugLoc();
    BasicBlock *latch = SplitBlockPredecessors(header, latches, "", &dominators, &loops);

    Builder builder(header, header->begin());
    PHINode *count = builder.CreatePHI(builder.getInt32Ty(), 2);
    builder.SetInsertPoint(header->getFirstInsertionPt());
    const auto changes = [&] {
      return builder.CreateLoad(
          builder.getInt64Ty(),
          fieldAddress(builder, build.context(), offsetof(abi::Context, changes)));
    };
    // Whatever the work-item did on its way here, another may be waiting for it.
    if (isOutermost)
      countChange(build, builder, builder.CreateIsNull(count));
    Value *atStart = changes();

    builder.SetInsertPoint(latch->getTerminator());
    builder.SetCurrentDebugLocation(location);
    Value *next = builder.CreateAdd(count, builder.getInt32(1));
    for (BasicBlock *from : predecessors(header))
      count->addIncoming(from == latch ? next : builder.getInt32(0), from);
    Value *moved = builder.getFalse();
    for (PHINode *phi : state)
      moved = builder.CreateOr(differs(builder, phi, phi->getIncomingValueForBlock(latch)), moved);
    if (meetsOthers)
      countChange(build, builder, moved);
    Value *isIdle =
        builder.CreateAnd(builder.CreateNot(moved), builder.CreateICmpEQ(atStart, changes()));
    Value *isDue = builder.CreateIsNull(builder.CreateAnd(next, busyIterations - 1));
    Instruction *body = SplitBlockAndInsertIfThen(
        builder.CreateOr(isIdle, isDue), latch->getTerminator(), false, nullptr, &updater, &loops);
    setTag(*latch->getTerminator(), tag::unchecked, 1);
    builder.SetInsertPoint(body);
    builder.SetCurrentDebugLocation(location);
    Value *idle = builder.CreateZExt(isIdle, builder.getInt32Ty());
    build
        .createService(builder, {.operation = Operation::Yield, .inSpinLoop = true},
                       builder.getVoidTy(), {})
        ->setArgOperand(1, idle);
  }

  Build &build;
  DominatorTree dominators;
  LoopInfo loops;
  DomTreeUpdater updater{dominators, DomTreeUpdater::UpdateStrategy::Eager};
};

} // namespace

void yieldInSpinLoops(Build &build) { SpinLoops(build).run(); }

} // namespace kloupe::engine
