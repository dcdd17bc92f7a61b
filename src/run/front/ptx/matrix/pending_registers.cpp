// Each register that can hold an accumulator gets a ticket: the number of the commit that its
// product belongs to. A move takes the ticket along, since the assembler makes the two registers
// one. Any other use is a finding while the ticket is above the last commit that was waited for.
#include "front/ptx/matrix/pending_registers.h"

#include "device/group.h"

#include <llvm/ADT/MapVector.h>

namespace kloupe::engine::ptx {

using namespace llvm;

namespace {

struct Unawaited final : Service {
  uint32_t productPlace = 0;

  void run(Group &group, uint32_t site, Items) const override {
    group.report(FindingKind::MissingWait, site, [&](Finding &finding) {
      finding.message = "uses a register that `wgmma.mma_async` may still be writing";
      finding.related = {"`wgmma.mma_async` starts here",
                         group.reporter.explainer.stackOf(productPlace)};
      finding.hints.emplace_back(
          "wait for it first, with `wgmma.commit_group` and `wgmma.wait_group`");
    });
  }
};

bool isProduct(const Value *value) {
  return isa<CallInst>(value) && tagOf(*cast<CallInst>(value), productTag);
}

AllocaInst *registerOf(Value *access) {
  auto *home = dyn_cast_or_null<AllocaInst>(getLoadStorePointerOperand(access));
  return home && home->getAllocatedType()->isSingleValueType() ? home : nullptr;
}

/// Halves are also moved into and out of the register that holds two.
bool isMove(const Value *value) {
  const auto *operation = dyn_cast<BinaryOperator>(value);
  return operation ? operation->isLogicalShift() || operation->getOpcode() == Instruction::Or
                   : isa<BitCastInst, ExtractElementInst, TruncInst, ZExtInst>(value);
}

bool feedsProduct(const User *user) {
  while (isa<InsertElementInst>(user) && user->hasOneUse())
    user = user->user_back();
  return isProduct(user);
}

class Tickets {
public:
  Tickets(Build &state, Function &lifted) : build(state), function(lifted) {}

  void run(const std::vector<Instruction *> &instructions) {
    committed = addCounter();
    completed = addCounter();
    for (Instruction *instruction : instructions)
      if (isProduct(instruction))
        findHolders(*instruction);
    for (Instruction *instruction : instructions)
      count(*instruction);
    for (const auto &[use, load] : uses)
      check(*use, *load);
  }

private:
  struct Holder {
    AllocaInst *ticket = nullptr;
    const Instruction *product = nullptr;
  };

  AllocaInst *addCounter() {
    Builder builder(&function.getEntryBlock(), function.getEntryBlock().begin());
    AllocaInst *counter = builder.CreateAlloca(builder.getInt32Ty());
    builder.CreateStore(builder.getInt32(0), counter);
    return counter;
  }

  /// Follows the results of a product through moves.
  void findHolders(Instruction &product) {
    std::vector<std::pair<Value *, LoadInst *>> work{{&product, nullptr}};
    while (!work.empty()) {
      const auto [value, source] = work.back();
      work.pop_back();
      for (User *user : value->users()) {
        AllocaInst *target = registerOf(user);
        if (isMove(user) || (isa<SelectInst>(user) && user->getOperand(0) != value)) {
          work.emplace_back(user, source);
        } else if (target && !holders.contains(target)) {
          holders[target] = {addCounter(), &product};
          for (User *reader : target->users())
            if (auto *load = dyn_cast<LoadInst>(reader))
              work.emplace_back(load, load);
        } else if (!target && source && !feedsProduct(user)) {
          uses.emplace_back(cast<Instruction>(user), source);
        }
      }
    }
  }

  Value *ticketOf(Value *value) {
    Builder builder(value->getContext());
    auto *instruction = dyn_cast<Instruction>(value);
    if (!instruction)
      return builder.getInt32(0);
    builder.SetInsertPoint(instruction);
    if (isProduct(value))
      return builder.CreateAdd(builder.CreateLoad(builder.getInt32Ty(), committed),
                               builder.getInt32(1));
    if (instruction->getOpcode() == Instruction::Or)
      return builder.CreateBinaryIntrinsic(Intrinsic::smax, ticketOf(instruction->getOperand(0)),
                                           ticketOf(instruction->getOperand(1)));
    if (isMove(value))
      return ticketOf(instruction->getOperand(0));
    if (auto *choice = dyn_cast<SelectInst>(value))
      return builder.CreateSelect(choice->getCondition(), ticketOf(choice->getTrueValue()),
                                  ticketOf(choice->getFalseValue()));
    if (AllocaInst *ticket = holders.lookup(registerOf(value)).ticket)
      return builder.CreateLoad(builder.getInt32Ty(), ticket);
    return builder.getInt32(0);
  }

  void count(Instruction &instruction) {
    Builder builder(&instruction);
    const auto load = [&](Value *counter) {
      return builder.CreateLoad(builder.getInt32Ty(), counter);
    };
    if (auto *store = dyn_cast<StoreInst>(&instruction)) {
      if (AllocaInst *ticket = holders.lookup(registerOf(store)).ticket)
        builder.CreateStore(ticketOf(store->getValueOperand()), ticket);
    } else if (tagOf(instruction, commitTag)) {
      builder.CreateStore(builder.CreateAdd(load(committed), builder.getInt32(1)), committed);
    } else if (const std::optional<uint64_t> kept = tagOf(instruction, waitTag)) {
      Value *done = builder.CreateSub(load(committed), builder.getInt32(*kept));
      Value *before = load(completed);
      builder.CreateStore(builder.CreateSelect(builder.CreateICmpSGT(done, before), done, before),
                          completed);
    }
  }

  void check(Instruction &use, LoadInst &source) {
    const auto service = std::make_shared<Unawaited>();
    service->productPlace =
        build.describe(holders[registerOf(&source)].product->getDebugLoc().get());
    Builder builder(&source);
    Value *isPending = builder.CreateICmpSGT(ticketOf(&source),
                                             builder.CreateLoad(builder.getInt32Ty(), completed));
    Builder rarely(ifRarely(builder, isPending));
    rarely.SetCurrentDebugLocation(use.getDebugLoc());
    build.createService(rarely, {.operation = Operation::Call, .service = service},
                        rarely.getVoidTy(), {});
  }

  Build &build;
  Function &function;
  AllocaInst *committed = nullptr;
  AllocaInst *completed = nullptr;
  MapVector<AllocaInst *, Holder> holders;
  std::vector<std::pair<Instruction *, LoadInst *>> uses;
};

} // namespace

void checkPendingRegisters(Build &build, Function &function) {
  const std::vector<Instruction *> instructions = instructionsOf(function);
  // Where the commit is in another function, the assembler waits for each product at once.
  if (any_of(instructions, [](const Instruction *instruction) {
        return isa<CallInst>(instruction) && tagOf(*instruction, commitTag);
      }))
    Tickets(build, function).run(instructions);
}

} // namespace kloupe::engine::ptx
