// Work-items run one after another, so each only notes its addresses and the ways that it takes.
// The profile then replays those of a warp together, over the plan that is made here. A row is a
// whole warp and needs no replay.
#include "device/counter.h"
#include "device/service.h"
#include "jit/counting_marks.h"
#include "jit/lower/passes.h"
#include "jit/rows/rows.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

namespace kloupe::engine {

using namespace llvm;

namespace {

/// A work-item lets the rest of its warp catch up this often, so that few words wait to be
/// replayed.
constexpr uint32_t iterationsAtOnce = 256;

class Planner {
public:
  explicit Planner(Build &state) : build(state), dominators(*state.item), loops(dominators) {}

  CountingPlan run() {
    const uint32_t lanes = build.variant.rowLanes;
    plan.inRows = lanes != 0;
    if (plan.inRows && build.info.subGroupSize.value_or(lanes) != lanes)
      rows::refuse("its warps are not as long as a row");
    putInOrder();
    std::vector<Instruction *> latches;
    for (const auto &[block, loop] : order) {
      if (block)
        addBlock(*block);
      else
        addRepeat(*loop, latches);
    }
    if (!plan.inRows)
      addYields(latches);
    return std::move(plan);
  }

private:
  void putInOrder() {
    DenseMap<const Loop *, std::vector<BasicBlock *>> members;
    for (BasicBlock *block : ReversePostOrderTraversal(build.item)) {
      const Loop *loop = loops.getLoopFor(block);
      members[loop].push_back(block);
      if (loops.isLoopHeader(block))
        members[loop->getParentLoop()].push_back(block);
    }
    const std::function<void(const Loop *)> add = [&](const Loop *loop) {
      for (BasicBlock *block : members.lookup(loop)) {
        if (const Loop *inner = loops.getLoopFor(block); inner != loop) {
          add(inner);
          numbers[inner] = order.size();
          order.emplace_back(nullptr, inner);
        } else {
          numbers[block] = order.size();
          order.emplace_back(block, loop);
        }
      }
    };
    add(nullptr);
  }

  void callHook(Builder &builder, StringRef symbol, ArrayRef<Value *> arguments) {
    CallInst *call = rows::createCall(builder, symbol, builder.getVoidTy(), arguments);
    call->addFnAttr(Attribute::get(builder.getContext(), neverAborts));
    build.hooks.insert(call->getCalledOperand());
  }

  /// In a row, it is the address for the last probe.
  void note(Instruction &before, Value *word) {
    Builder builder(&before);
    if (!word->getType()->isPointerTy())
      word = builder.CreateZExt(word, builder.getInt64Ty());
    if (plan.inRows)
      return callHook(builder, countAccessSymbol,
                      {builder.getInt32(plan.probes.size() - 1), build.itemIndex(), word});
    callHook(builder, leaveWordSymbol, {build.context(), word});
    ++plan.stretches.back().words;
  }

  /// Of the last stretch, once it has all its probes.
  void noteStretchOfRow(Instruction &terminator, ArrayRef<BasicBlock *> targets) {
    if (plan.stretches.back().firstProbe == plan.probes.size())
      return;
    const bool branches = plan.probes.back().kind == Probe::Kind::Branch;
    if (branches && targets.size() > 2)
      rows::refuse("a branch has more than two ways to count");
    Builder builder(&terminator);
    callHook(
        builder, countStretchSymbol,
        {builder.getInt32(plan.stretches.size() - 1),
         branches ? builder.CreateIsNotNull(choiceOf(terminator, targets)) : builder.getFalse()});
  }

  void addProbe(const Instruction &instruction, Probe probe) {
    probe.place = build.describe(instruction.getDebugLoc().get());
    plan.probes.push_back(std::move(probe));
  }

  /// `lanes` has a bit for each lane of a vector that is used.
  void addAccess(Instruction &instruction, Value *pointer, MemoryUse use, uint64_t lanes = 0,
                 uint32_t laneSize = 0) {
    if (!isKernelPointer(pointer->getType()) || isa<AllocaInst>(getUnderlyingObject(pointer, 0)))
      return;
    const Space space = spaceOf(pointer->getType()->getPointerAddressSpace());
    if (space == Space::Constant || use.size == 0)
      return;
    if (space != Space::Private)
      use.space = space;
    if (lanes != 0) {
      const uint32_t skipped = std::countr_zero(lanes) * laneSize;
      use.size = std::bit_width(lanes) * laneSize - skipped;
      use.alignment = MinAlign(use.alignment, skipped);
      Builder builder(&instruction);
      pointer = fieldAddress(builder, pointer, skipped);
      setTag(*cast<Instruction>(pointer), tag::flat, 1);
    }
    addProbe(instruction, {.kind = Probe::Kind::Access, .use = use});
    note(instruction, pointer);
  }

  MemoryUse useOf(Type *type, uint64_t alignment, bool reads, bool writes) const {
    return {static_cast<uint32_t>(build.module.getDataLayout().getTypeStoreSize(type)),
            static_cast<uint32_t>(alignment), reads, writes};
  }

  void addCopy(MemIntrinsic &copy) {
    const auto *length = dyn_cast<ConstantInt>(copy.getLength());
    if (!length)
      return addProbe(copy, {.kind = Probe::Kind::Uncounted, .text = "memcpy"});
    const auto use = [&](MaybeAlign alignment, bool writes) {
      return MemoryUse{static_cast<uint32_t>(length->getZExtValue()),
                       static_cast<uint32_t>(alignment.valueOrOne().value()), !writes, writes};
    };
    if (auto *transfer = dyn_cast<MemTransferInst>(&copy))
      addAccess(copy, transfer->getRawSource(), use(transfer->getSourceAlign(), false));
    addAccess(copy, copy.getRawDest(), use(copy.getDestAlign(), true));
  }

  void addService(CallInst &marker) {
    const Site &site = build.info.sites[constantArgument(marker, 0)];
    const Usage usage = site.service ? site.service->usage() : Usage{};
    const auto *counted = dynamic_cast<const CountedService *>(site.service.get());
    const auto accesses = counted ? counted->accesses() : CountedService::Accesses();
    if (site.operation == Operation::Barrier || (counted && counted->isBarrier()))
      addProbe(marker, {.kind = Probe::Kind::Barrier});
    else if (site.operation == Operation::AsyncCopy || site.operation == Operation::ImageRead ||
             site.operation == Operation::ImageWrite ||
             ((usage.read || usage.changed()) && !counted && !site.builtin.empty()))
      addProbe(marker, {.kind = Probe::Kind::Uncounted, .text = site.builtin});
    for (const auto &[operand, use] : accesses) {
      addProbe(marker, {.kind = Probe::Kind::Access, .use = use});
      note(marker, marker.getArgOperand(2 + operand));
    }
  }

  void addInstruction(Instruction &instruction) {
    if (std::optional<Probe> code = markedCode(instruction)) {
      addProbe(instruction, std::move(*code));
      instruction.eraseFromParent();
    } else if (auto *load = dyn_cast<LoadInst>(&instruction)) {
      addAccess(*load, load->getPointerOperand(),
                useOf(load->getType(), load->getAlign().value(), true, false),
                tagOf(*load, tag::lanes).value_or(0), load->getType()->getScalarSizeInBits() / 8);
    } else if (auto *store = dyn_cast<StoreInst>(&instruction)) {
      addAccess(*store, store->getPointerOperand(),
                useOf(store->getValueOperand()->getType(), store->getAlign().value(), false, true));
    } else if (isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction)) {
      MemoryUse use = useOf(instruction.getOperand(1)->getType(), 1, true, true);
      use.alignment = use.size;
      addAccess(instruction, instruction.getOperand(0), use);
    } else if (auto *copy = dyn_cast<MemIntrinsic>(&instruction)) {
      addCopy(*copy);
    } else if (markerOf(&instruction) == Marker::StoreLanes) {
      auto &call = cast<CallInst>(instruction);
      Type *type = call.getArgOperand(1)->getType();
      addAccess(call, call.getArgOperand(0), useOf(type, constantArgument(call, 3), false, true),
                constantArgument(call, 2), type->getScalarSizeInBits() / 8);
    } else if (markerOf(&instruction) == Marker::Service) {
      addService(cast<CallInst>(instruction));
    }
  }

  /// Which of the distinct successors it takes.
  static Value *choiceOf(Instruction &terminator, ArrayRef<BasicBlock *> targets) {
    Builder builder(&terminator);
    auto *choice = dyn_cast<SwitchInst>(&terminator);
    if (!choice)
      return builder.CreateNot(terminator.getOperand(0));
    Value *way = builder.getInt32(0);
    for (const auto &each : choice->cases())
      way = builder.CreateSelect(
          builder.CreateICmpEQ(choice->getCondition(), each.getCaseValue()),
          builder.getInt32(find(targets, each.getCaseSuccessor()) - targets.begin()), way);
    return way;
  }

  void addBlock(BasicBlock &block) {
    plan.stretches.push_back({.firstProbe = static_cast<uint32_t>(plan.probes.size())});
    for (Instruction *instruction : to_vector(make_pointer_range(block)))
      addInstruction(*instruction);
    Stretch &stretch = plan.stretches.back();
    const SmallSetVector<BasicBlock *, 2> targets(from_range, successors(&block));
    for (BasicBlock *target : targets) {
      const Loop *loop = loops.getLoopFor(target);
      const bool repeats = loops.isLoopHeader(target) && loop->contains(&block);
      stretch.next.push_back(repeats ? numbers[loop] : numbers[target]);
    }
    Instruction &terminator = *block.getTerminator();
    // A loop without a way out must still use up words, or its replay would never end.
    stretch.chooses = targets.size() > 1 || (targets.size() == 1 && loops.getLoopFor(&block) &&
                                             stretch.next[0] == numbers[loops.getLoopFor(&block)] &&
                                             loops.getLoopFor(&block)->hasNoExitBlocks());
    if (stretch.chooses && !plan.inRows)
      note(terminator, targets.size() > 1 ? choiceOf(terminator, targets.getArrayRef())
                                          : Builder(&terminator).getInt32(0));
    if (targets.size() > 1 && isMarkedBranch(terminator))
      addProbe(terminator,
               {.kind = Probe::Kind::Branch, .ways = static_cast<uint32_t>(targets.size())});
    stretch.endProbe = plan.probes.size();
    if (plan.inRows)
      noteStretchOfRow(terminator, targets.getArrayRef());
  }

  void addRepeat(const Loop &loop, std::vector<Instruction *> &latches) {
    plan.stretches.push_back({.next = {numbers[loop.getHeader()]}});
    SmallVector<BasicBlock *> blocks;
    loop.getLoopLatches(blocks);
    const bool alwaysWaits = any_of(loop.blocks(), [&](BasicBlock *block) {
      return all_of(blocks,
                    [&](BasicBlock *latch) { return dominators.dominates(block, latch); }) &&
             any_of(*block, [&](const Instruction &instruction) {
               return markerOf(&instruction) == Marker::Service &&
                      suspends(build.info.sites[constantArgument(cast<CallInst>(instruction), 0)]
                                   .operation);
             });
    });
    if (!alwaysWaits)
      latches.push_back(&*loop.getHeader()->getFirstInsertionPt());
  }

  void addYields(ArrayRef<Instruction *> places) {
    Builder builder(&*build.item->getEntryBlock().begin());
    AllocaInst *iterations = builder.CreateAlloca(builder.getInt32Ty());
    builder.CreateStore(builder.getInt32(0), iterations);
    for (Instruction *place : places) {
      builder.SetInsertPoint(place);
      Value *next = builder.CreateAdd(builder.CreateLoad(builder.getInt32Ty(), iterations),
                                      builder.getInt32(1));
      builder.CreateStore(next, iterations);
      Builder due(
          ifRarely(builder, builder.CreateIsNull(builder.CreateAnd(next, iterationsAtOnce - 1))));
      build.createService(due, {.operation = Operation::Yield}, due.getVoidTy(), {});
    }
    DominatorTree changed(*build.item);
    PromoteMemToReg(iterations, changed);
  }

  Build &build;
  DominatorTree dominators;
  LoopInfo loops;
  /// A block, or with none the stretch that repeats a loop.
  std::vector<std::pair<BasicBlock *, const Loop *>> order;
  DenseMap<const void *, uint32_t> numbers;
  CountingPlan plan;
};

} // namespace

CountingPlan addCounting(Build &build) {
  EliminateUnreachableBlocks(*build.item);
  return Planner(build).run();
}

void pinCounting(Module &module) {
  for (const char *symbol : {countStretchSymbol, countAccessSymbol}) {
    Function *hook = module.getFunction(symbol);
    if (!hook)
      continue;
    hook->setConvergent();
    for (User *user : hook->users()) {
      auto *call = cast<CallInst>(user);
      call->setConvergent();
      call->setCannotMerge();
      call->setDoesNotThrow();
      call->setOnlyAccessesInaccessibleMemory();
    }
  }
}

} // namespace kloupe::engine
