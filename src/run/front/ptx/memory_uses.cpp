// What a kernel's loads and stores are for, which only the flow of its values tells.
#include "front/ptx/memory.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>

#include "jit/instrument/addresses.h"
#include "jit/instrument/unset_bits.h"

namespace kloupe::engine::ptx {
namespace {

bool decidesWhenToStop(const llvm::LoadInst &load, const llvm::Loop &loop) {
  llvm::SmallPtrSet<const llvm::Value *, 16> seen;
  for (llvm::SmallVector<const llvm::Value *> pending{&load}; !pending.empty();) {
    for (const llvm::User *user : pending.pop_back_val()->users()) {
      const auto *instruction = llvm::cast<llvm::Instruction>(user);
      if (!loop.contains(instruction) || !seen.insert(user).second)
        continue;
      if (instruction->isTerminator())
        return true;
      pending.push_back(user);
    }
  }
  return false;
}

} // namespace

void markCopies(Build &build) {
  const auto copies = reachedFrom(
      *build.item,
      [](const llvm::Instruction &source) {
        const auto *load = llvm::dyn_cast<llvm::LoadInst>(&source);
        return load ? isKernelPointer(load->getPointerOperandType())
                    : markerOf(&source) || source.isAtomic();
      },
      onlyMovesBits);
  for (llvm::Instruction *instruction : instructionsOf(*build.item))
    if (auto *store = llvm::dyn_cast<llvm::StoreInst>(instruction);
        store && copies.contains(store->getValueOperand()))
      setTag(*store, tag::copies, 1);
}

void settleVolatileAccesses(Build &build) {
  std::vector<llvm::Instruction *> accesses = instructionsOf(*build.item);
  std::erase_if(accesses, [](const llvm::Instruction *access) {
    return !access->isVolatile() || access->isAtomic();
  });
  if (accesses.empty())
    return;
  const llvm::DominatorTree dominators(*build.item);
  const llvm::LoopInfo loops(dominators);
  const auto polls = [&](const llvm::Instruction *access) {
    const llvm::Loop *loop = loops.getLoopFor(access->getParent());
    return loop && llvm::isa<llvm::LoadInst>(access) &&
           decidesWhenToStop(*llvm::cast<llvm::LoadInst>(access), *loop);
  };
  if (llvm::none_of(accesses, polls))
    return;
  for (llvm::Instruction *access : accesses) {
    auto *load = llvm::dyn_cast<llvm::LoadInst>(access);
    if (load)
      load->setAtomic(llvm::AtomicOrdering::SequentiallyConsistent);
    else
      llvm::cast<llvm::StoreInst>(access)->setAtomic(llvm::AtomicOrdering::SequentiallyConsistent);
    build.nameAccess(*access, {.builtin = load ? "ld.volatile" : "st.volatile",
                               .acquires = load != nullptr,
                               .fences = fence::all});
  }
}

} // namespace kloupe::engine::ptx
