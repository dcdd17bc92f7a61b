#include "debug/quick_copy.h"

#include "engine/debug_target.h"

#include <llvm/Analysis/CFG.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>

namespace kloupe::debug {
namespace {

using Builder = llvm::IRBuilder<>;
using Copies = llvm::DenseMap<llvm::Function *, llvm::Function *>;

/// The number that follows the listener in a call of a hook.
uint32_t numberIn(const llvm::CallInst &call) {
  return llvm::cast<llvm::ConstantInt>(call.getArgOperand(1))->getZExtValue();
}

/// Makes a block that runs before `place` if the host's flag is set, and returns its end.
llvm::Instruction *ifSet(const void *flag, llvm::Instruction &place) {
  Builder builder(&place);
  llvm::Value *address = builder.CreateIntToPtr(builder.getInt64(reinterpret_cast<uintptr_t>(flag)),
                                                builder.getPtrTy(engine::hostAddressSpace));
  llvm::Value *set =
      builder.CreateIsNotNull(builder.CreateLoad(builder.getInt8Ty(), address, true));
  return llvm::SplitBlockAndInsertIfThen(set, &place, false);
}

void thinHooks(llvm::Function &copy, const Function &function, const Probes &probes,
               const Copies &copies) {
  auto firstProbe = probes.sites.lower_bound(function.firstSite);
  bool probed = firstProbe != probes.sites.end() && *firstProbe < function.endSite;
  // The kernel's `enter` also asks for the addresses of the program's variables.
  bool needsFrame = probed || function.kernel;
  for (llvm::Instruction &instruction : llvm::make_early_inc_range(llvm::instructions(copy))) {
    auto *call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    llvm::Function *callee = call ? call->getCalledFunction() : nullptr;
    if (!callee)
      continue;
    llvm::StringRef name = callee->getName();
    bool keep = true;
    if (llvm::Function *quick = copies.lookup(callee)) {
      call->setCalledFunction(quick);
    } else if (name == hook::statement) {
      keep = probes.sites.contains(numberIn(*call));
      call->setCalledFunction(
          copy.getParent()->getOrInsertFunction(hook::probe, callee->getFunctionType()));
    } else if (name == hook::variable) {
      keep = probed && probes.variables.contains(function.variables[numberIn(*call)].name);
    } else if (name == hook::enter || name == hook::leave) {
      keep = needsFrame;
    }
    if (!keep)
      call->eraseFromParent();
  }
}

void pollInLoops(llvm::Function &copy, llvm::Value *listener, const std::atomic<bool> *attention) {
  llvm::SmallVector<std::pair<const llvm::BasicBlock *, const llvm::BasicBlock *>> backEdges;
  llvm::FindFunctionBackedges(copy, backEdges);
  llvm::SmallVector<llvm::Instruction *> latches;
  for (const auto &edge : backEdges)
    latches.push_back(const_cast<llvm::Instruction *>(edge.first->getTerminator()));
  for (llvm::Instruction *latch : latches) {
    Builder builder(ifSet(attention, *latch));
    builder.CreateCall(copy.getParent()->getOrInsertFunction(hook::attend, builder.getVoidTy(),
                                                             listener->getType()),
                       listener);
  }
}

void divert(llvm::CallInst &enter, llvm::Function &copy, const bool *useIt) {
  llvm::Function &body = *enter.getFunction();
  llvm::Instruction *end = ifSet(useIt, enter);
  Builder builder(end);
  builder.SetCurrentDebugLocation(enter.getDebugLoc());
  llvm::SmallVector<llvm::Value *> arguments(llvm::make_pointer_range(body.args()));
  builder.CreateCall(&copy, arguments)
      ->setAttributes(body.getAttributes().removeFnAttributes(body.getContext()));
  builder.CreateRetVoid();
  end->eraseFromParent();
}

} // namespace

void addQuickCopy(llvm::Module &module, const Symbols &symbols, const std::string &kernel,
                  const Probes &probes, const bool *useIt, const std::atomic<bool> *attention) {
  std::vector<bool> reached = symbols.reachableFrom(*symbols.kernel(kernel));
  std::map<uint32_t, llvm::CallInst *> entries;
  for (llvm::User *user : module.getFunction(hook::enter)->users())
    if (auto *enter = llvm::cast<llvm::CallInst>(user); reached[numberIn(*enter)])
      entries[numberIn(*enter)] = enter;
  Copies copies;
  for (const auto &[index, enter] : entries) {
    llvm::ValueToValueMapTy values;
    llvm::Function *copy = llvm::CloneFunction(enter->getFunction(), values);
    copy->setName("quick." + enter->getFunction()->getName());
    copies[enter->getFunction()] = copy;
  }
  for (const auto &[index, enter] : entries) {
    const Function &function = symbols.functions[index];
    llvm::Function &copy = *copies[enter->getFunction()];
    thinHooks(copy, function, probes, copies);
    pollInLoops(copy, enter->getArgOperand(0), attention);
    if (function.kernel && function.name == kernel)
      divert(*enter, copy, useIt);
  }
}

} // namespace kloupe::debug
