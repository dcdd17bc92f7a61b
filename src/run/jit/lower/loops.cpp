// Work-items must meet at the same barrier in the same iteration of every loop around it, and a
// loop that may not end must be stoppable.
#include "jit/lower/passes.h"

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/Dominators.h>

namespace kloupe::engine {

using namespace llvm;

namespace {

/// An innermost loop that runs at most this often is not worth a test for stopping.
constexpr unsigned shortLoop = 4096;

std::vector<CallInst *> suspensionsIn(Build &build) {
  std::vector<CallInst *> calls;
  for (Instruction *instruction : instructionsOf(*build.item))
    if (markerOf(instruction) == Marker::Service &&
        suspends(build.info.sites[constantArgument(*cast<CallInst>(instruction), 0)].operation))
      calls.push_back(cast<CallInst>(instruction));
  return calls;
}

/// Mixes the iteration numbers of a loop and of those around it. In an outermost loop, it is just
/// the iteration number.
class IterationCounters {
public:
  Value *of(Loop *loop, LLVMContext &context) {
    if (!loop)
      return ConstantInt::get(Type::getInt32Ty(context), 0);
    if (Value *known = counters.lookup(loop))
      return known;
    Value *outer = of(loop->getParentLoop(), context);
    BasicBlock *header = loop->getHeader();
    Builder builder(header, header->begin());
    PHINode *counter = builder.CreatePHI(builder.getInt32Ty(), 2);
    builder.SetInsertPoint(header->getFirstInsertionPt());
    Value *next = builder.CreateAdd(counter, builder.getInt32(1));
    for (BasicBlock *from : predecessors(header))
      counter->addIncoming(loop->contains(from) ? next : builder.getInt32(0), from);
    Value *scattered = builder.CreateMul(outer, builder.getInt32(0x9e3779b1));
    return counters[loop] = builder.CreateAdd(scattered, counter);
  }

private:
  DenseMap<Loop *, Value *> counters;
};

/// The branches that close a loop which may run long without waiting for other work-items.
std::vector<Instruction *> longBackEdges(Build &build, DominatorTree &dominators, LoopInfo &loops,
                                         const std::vector<CallInst *> &suspensions) {
  const TargetLibraryInfoImpl libraryDetails(build.module.getTargetTriple());
  TargetLibraryInfo library(libraryDetails);
  AssumptionCache assumptions(*build.item);
  ScalarEvolution evolution(*build.item, library, assumptions, dominators, loops);

  SmallVector<std::pair<const BasicBlock *, const BasicBlock *>> edges;
  FindFunctionBackedges(*build.item, edges);
  std::vector<Instruction *> branches;
  for (const auto &[from, to] : edges) {
    if (const Loop *loop = loops.getLoopFor(to); loop && loop->getHeader() == to) {
      const unsigned trips = loop->isInnermost() ? evolution.getSmallConstantMaxTripCount(loop) : 0;
      if (trips != 0 && trips <= shortLoop)
        continue;
      build.info.mayRunLong = true;
      if (any_of(suspensions, [&, latch = from](const CallInst *call) {
            return loop->contains(call) && dominators.dominates(call->getParent(), latch);
          }))
        continue;
    }
    build.info.mayRunLong = true;
    branches.push_back(const_cast<BasicBlock *>(from)->getTerminator());
  }
  return branches;
}

void leaveIfStopped(Build &build, Instruction &before, bool notePosition) {
  Builder builder(&before);
  Value *stop = builder.CreateLoad(
      builder.getInt32Ty(), fieldAddress(builder, build.context(), offsetof(abi::Context, stop)),
      /*isVolatile=*/true);
  Builder leave(ifRarely(builder, builder.CreateIsNotNull(stop), true));
  if (notePosition)
    build.createService(leave, {.operation = Operation::Stopped}, leave.getVoidTy(), {});
  createMarker(leave, Marker::Leave, leave.getVoidTy(), {});
}

} // namespace

void instrumentLoops(Build &build) {
  DominatorTree dominators(*build.item);
  LoopInfo loops(dominators);
  const std::vector<CallInst *> suspensions = suspensionsIn(build);
  const std::vector<Instruction *> branches = longBackEdges(build, dominators, loops, suspensions);

  IterationCounters counters;
  DenseMap<const Loop *, uint32_t> numbers;
  for (CallInst *call : suspensions) {
    Site &site = build.info.sites[constantArgument(*call, 0)];
    Loop *loop = loops.getLoopFor(call->getParent());
    site.loop = numbers.try_emplace(loop, numbers.size()).first->second;
    if (site.operation != Operation::Yield)
      call->setArgOperand(1, counters.of(loop, call->getContext()));
  }
  for (Instruction *branch : branches)
    leaveIfStopped(build, *branch, true);
  for (Instruction *instruction : instructionsOf(*build.item))
    if (auto *call = dyn_cast<CallInst>(instruction);
        call && build.hooks.contains(call->getCalledOperand()) && !call->hasFnAttr(neverAborts))
      leaveIfStopped(build, *call->getNextNode(), false);
}

} // namespace kloupe::engine
