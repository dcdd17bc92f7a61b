#include "debug/quick_copy.h"

#include "debug/condition_code.h"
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

/// The calls of hooks in one copied function.
struct Hooks {
  llvm::CallInst *enter = nullptr;
  std::map<uint32_t, llvm::CallInst *> variables;
  std::map<uint32_t, llvm::CallInst *> statements;
  std::vector<llvm::CallInst *> leaves;
};

/// Also makes the copy call the other copies.
Hooks findHooks(llvm::Function &copy, const Copies &copies) {
  Hooks hooks;
  for (llvm::Instruction &instruction : llvm::instructions(copy)) {
    auto *call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    llvm::Function *callee = call ? call->getCalledFunction() : nullptr;
    if (!callee)
      continue;
    if (llvm::Function *quick = copies.lookup(callee))
      call->setCalledFunction(quick);
    else if (callee->getName() == hook::enter)
      hooks.enter = call;
    else if (callee->getName() == hook::variable)
      hooks.variables[numberIn(*call)] = call;
    else if (callee->getName() == hook::statement)
      hooks.statements[numberIn(*call)] = call;
    else if (callee->getName() == hook::leave)
      hooks.leaves.push_back(call);
  }
  return hooks;
}

bool takesAddress(const Expression &expression) {
  return expression.kind == Expression::Kind::AddressOf ||
         std::ranges::any_of(expression.operands, takesAddress);
}

/// A variable whose own address no hook gets can stay in a register.
llvm::Value *copyOfScalar(Builder &builder, llvm::Value *address) {
  auto *variable = llvm::dyn_cast<llvm::AllocaInst>(address);
  llvm::Type *type = variable ? variable->getAllocatedType() : nullptr;
  if (!type || !(type->isIntegerTy() || type->isFloatingPointTy()))
    return address;
  llvm::Value *copy = Builder(variable).CreateAlloca(type);
  builder.CreateStore(builder.CreateLoad(type, variable), copy);
  return copy;
}

/// Where the condition may hold, enters a frame with the variables that it names, and asks.
void addProbe(const Probe &probe, const Hooks &hooks, Symbols &symbols) {
  const Site &site = symbols.sites[probe.site];
  const Function &function = symbols.functions[site.function];
  llvm::CallInst &statement = *hooks.statements.at(probe.site);
  llvm::Module &module = *statement.getModule();
  Builder builder(&statement);
  auto addressOf = [&](const Variable &variable) -> llvm::Value * {
    if (variable.space != Space::Private)
      return nullptr;
    return hooks.variables.at(&variable - function.variables.data())->getArgOperand(2);
  };
  builder.SetInsertPoint(llvm::SplitBlockAndInsertIfThen(
      mayApply(probe, builder, symbols, addressOf), &statement, false));
  std::vector<std::string> names;
  if (probe.condition)
    names = namesIn(*probe.condition);
  llvm::Value *listener = statement.getArgOperand(0);
  builder.Insert(hooks.enter->clone());
  for (const auto &[index, call] : hooks.variables) {
    if (!llvm::is_contained(names, function.variables[index].name))
      continue;
    llvm::Instruction *declaration = call->clone();
    if (!takesAddress(*probe.condition))
      declaration->setOperand(2, copyOfScalar(builder, call->getArgOperand(2)));
    builder.Insert(declaration);
  }
  builder.CreateCall(module.getOrInsertFunction(hook::probe, statement.getFunctionType()),
                     {listener, statement.getArgOperand(1)});
  builder.CreateCall(module.getOrInsertFunction(hook::leave, builder.getVoidTy(),
                                                listener->getType(), builder.getPtrTy()),
                     {listener, llvm::ConstantPointerNull::get(builder.getPtrTy())});
}

void thinHooks(llvm::Function &copy, const Probes &probes, const Copies &copies, Symbols &symbols) {
  Hooks hooks = findHooks(copy, copies);
  for (const Probe &probe : probes)
    if (hooks.statements.contains(probe.site))
      addProbe(probe, hooks, symbols);
  for (const auto &calls : {hooks.variables, hooks.statements})
    for (const auto &[number, call] : calls)
      call->eraseFromParent();
  // A kernel's `enter` also asks for the addresses of the program's variables.
  if (!hooks.enter->use_empty())
    return;
  hooks.enter->eraseFromParent();
  for (llvm::CallInst *leave : hooks.leaves)
    leave->eraseFromParent();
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

void addQuickCopy(llvm::Module &module, Symbols &symbols, const std::string &kernel,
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
    thinHooks(copy, probes, copies, symbols);
    // A group whose stores are watched never runs in the copy.
    copy.addFnAttr(engine::unwatched);
    pollInLoops(copy, enter->getArgOperand(0), attention);
    if (function.kernel && function.name == kernel)
      divert(*enter, copy, useIt);
  }
}

} // namespace kloupe::debug
