// In most kernels one work-item has each cell of a result to itself, and comes to it once. To show
// that takes one bit for each cell, its claim. If a cell is claimed twice, the kernel is compiled
// again with tags.
#include "jit/rows/touch.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>

namespace kloupe::engine::rows {

using namespace llvm;

namespace {

/// How far to look into the expressions of two offsets, and at how many accesses of one object.
constexpr unsigned deepestComparison = 12;
constexpr size_t mostCompared = 128;

/// An instruction that gives the same for the same operands, or null.
const Instruction *asPure(const Value *value) {
  const auto *instruction = dyn_cast<Instruction>(value);
  return instruction && !isa<PHINode, AllocaInst, FreezeInst>(instruction) &&
                 (!instruction->mayReadOrWriteMemory() ||
                  instruction->hasMetadata(LLVMContext::MD_invariant_load))
             ? instruction
             : nullptr;
}

bool areEqual(const Value *first, const Value *second, unsigned depth = deepestComparison) {
  const Instruction *one = asPure(first);
  const Instruction *other = asPure(second);
  return first == second || (one && other && depth > 0 && one->isSameOperationAs(other) &&
                             all_of(zip(one->operands(), other->operands()), [&](const auto &pair) {
                               return areEqual(std::get<0>(pair), std::get<1>(pair), depth - 1);
                             }));
}

bool mayChangeIn(const Loop &loop, const Value *value, unsigned depth = deepestComparison) {
  const Instruction *pure = asPure(value);
  return !loop.isLoopInvariant(value) &&
         (!pure || depth == 0 || any_of(pure->operands(), [&](const Value *operand) {
           return mayChangeIn(loop, operand, depth - 1);
         }));
}

/// Of one object's accesses, those that a work-item makes first to their cells. None unless it
/// looks as if no cell is claimed twice.
std::vector<Touch> claimsAmong(const Build &build, ArrayRef<Touch> all,
                               const DominatorTree &dominators, const LoopInfo &loops) {
  std::vector<Touch> claims;
  for (const Touch &touch : all) {
    bool isWritten = false;
    bool isClaimed = false;
    for (const Touch &other : all) {
      if (other.size == touch.size && areEqual(other.offset, touch.offset)) {
        isWritten |= other.operation == Operation::Write;
        isClaimed |= other.call != touch.call && dominators.dominates(other.call, touch.call);
      }
    }
    const Loop *loop = loops.getLoopFor(touch.call->getParent());
    if (!isWritten || !touch.cells(build) ||
        (!isClaimed && loop && !mayChangeIn(*loop, touch.offset)))
      return {};
    if (!isClaimed)
      claims.push_back(touch);
  }
  return claims;
}

} // namespace

void claimCells(Build &build, const Touches &touches) {
  const DominatorTree dominators(*build.item);
  const LoopInfo loops(dominators);
  for (const auto &[id, all] : touches) {
    ObjectInfo &object = build.info.objects[id];
    if (object.space != Space::Global || object.isPooled || !object.usage.written ||
        object.usage.atomic || all.size() > mostCompared)
      continue;
    for (const Touch &touch : claimsAmong(build, all, dominators, loops)) {
      object.hasClaims = true;
      Builder builder(touch.call);
      createCall(builder, name::claim, builder.getVoidTy(),
                 {touch.array(builder, offsetof(abi::Object, claims)),
                  touch.firstCell(build, builder), builder.getInt64(*touch.cells(build))})
          ->setOnlyAccessesArgMemory();
    }
  }
}

} // namespace kloupe::engine::rows
