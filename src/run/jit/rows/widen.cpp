// Control flow for a row. The blocks are laid out one after another, each loop's together, and each
// runs for the lanes that have come to it, or is skipped if there are none. So lanes that part
// meet again at the first block that both ways lead to.
#include "jit/rows/lanes.h"

#include <llvm/Analysis/CFG.h>
#include <llvm/IR/Dominators.h>

namespace kloupe::engine::rows {

using namespace llvm;

namespace {

class Widener {
public:
  Widener(Function &source, Function &target, unsigned count)
      : dominators(source), loops(dominators), order(reducibleOrder(source)),
        shapes(source, count, dominators, loops), lanes(target, shapes, count),
        builder(lanes.builder) {}

  /// Whether its inner loops do little but load from scattered places, which a host without quick
  /// gathers does sooner for one work-item after another.
  bool mostlyGathers() const {
    constexpr unsigned instructionsPerGather = 8;
    unsigned instructions = 0;
    unsigned gathers = 0;
    for (const BasicBlock *block : order) {
      const Loop *loop = loops.getLoopFor(block);
      for (const Instruction &instruction : *block) {
        if (markerOf(&instruction) ||
            (loop && instruction.mayWriteToMemory() && isa<CallInst>(instruction) &&
             !isCallOf(&instruction, name::require)))
          return false;
        if (!loop || !loop->isInnermost() || isCallOf(&instruction, name::require) ||
            shapes.of(&instruction).isUniform())
          continue;
        ++instructions;
        gathers += isa<LoadInst>(instruction) &&
                   shapes.of(instruction.getOperand(0)).kind == Shape::Varying;
      }
    }
    return gathers * instructionsPerGather > instructions;
  }

  void run() {
    for (BasicBlock *block : order)
      plan(*block);
    emitBlocksOf(nullptr);
    builder.CreateRetVoid();
  }

private:
  struct Plan {
    /// The block whose lanes this one has, if it has any. Otherwise edges collect them in
    /// `arrived`.
    const BasicBlock *like = nullptr;
    /// A mask, or with `like` a flag. Null if the block runs exactly when that one does.
    AllocaInst *arrived = nullptr;
    AllocaInst *mask = nullptr;
    AllocaInst *ran = nullptr;
    bool blendsPhis = false;
  };

  std::vector<BasicBlock *> reducibleOrder(Function &source) const {
    ReversePostOrderTraversal<Function *> blocks(&source);
    if (containsIrreducibleCFG<BasicBlock *>(blocks, loops) ||
        any_of(loops.getLoopsInPreorder(),
               [](const Loop *loop) { return !loop->isLoopSimplifyForm(); }))
      refuse("a loop has several entries");
    return {blocks.begin(), blocks.end()};
  }

  /// In the same iteration of their loop.
  bool alwaysLeadsTo(const BasicBlock *from, const BasicBlock *to) const {
    const Loop *loop = loops.getLoopFor(to);
    SmallPtrSet<const BasicBlock *, 16> seen{to};
    for (SmallVector<const BasicBlock *> pending{from}; !pending.empty();) {
      const BasicBlock *block = pending.pop_back_val();
      if (succ_empty(block))
        return false;
      for (const BasicBlock *next : successors(block)) {
        if (loop && (next == loop->getHeader() || !loop->contains(next)))
          return false;
        if (seen.insert(next).second)
          pending.push_back(next);
      }
    }
    return true;
  }

  AllocaInst *newCleared(Type *type) {
    AllocaInst *variable = lanes.newVariable(type);
    builder.CreateStore(Constant::getNullValue(type), variable);
    return variable;
  }

  void plan(BasicBlock &block) {
    Type *maskType = lanes.mask->getType();
    Plan &made = plans[&block] = {.mask = lanes.newVariable(maskType),
                                  .ran = lanes.newVariable(builder.getInt1Ty())};
    if (block.isEntryBlock())
      return;
    for (PHINode &phi : block.phis())
      incoming[&phi] = lanes.newVariable(lanes.keptType(&phi));
    made.blendsPhis = shapes.lanesJoinAt(&block);
    const Loop *loop = loops.getLoopFor(&block);
    if (loops.isLoopHeader(&block)) {
      made.like = shapes.lanesLeaveApart(*loop) ? nullptr : loop->getLoopPreheader();
    } else {
      const DomTreeNode *above = dominators.getNode(&block)->getIDom();
      while (loops.getLoopFor(above->getBlock()) != loop)
        above = above->getIDom();
      made.like = above->getBlock();
      if (alwaysLeadsTo(made.like, &block))
        return;
      if (shapes.lanesPartBetween(made.like, &block))
        made.like = nullptr;
    }
    made.arrived = newCleared(made.like ? builder.getInt1Ty() : maskType);
  }

  Value *read(AllocaInst *variable) {
    return builder.CreateLoad(variable->getAllocatedType(), variable);
  }
  Value *hasLanes(const Plan &block) {
    return block.like ? read(block.arrived) : lanes.any(read(block.arrived));
  }

  void emitBlocksOf(const Loop *loop) {
    for (BasicBlock *block : order) {
      const Loop *own = loops.getLoopFor(block);
      if (own == loop)
        emitBlock(*block);
      else if (loops.isLoopHeader(block) && own->getParentLoop() == loop)
        emitLoop(*own);
    }
  }

  void emitLoop(const Loop &loop) {
    BasicBlock *head = lanes.newBlock();
    BasicBlock *after = lanes.newBlock();
    builder.CreateCondBr(read(plans[loop.getLoopPreheader()].ran), head, after);
    builder.SetInsertPoint(head);
    emitBlocksOf(&loop);
    builder.CreateCondBr(hasLanes(plans[loop.getHeader()]), head, after);
    builder.SetInsertPoint(after);
  }

  void emitBlock(BasicBlock &block) {
    const Plan &own = plans[&block];
    Value *runs = builder.getTrue();
    if (!block.isEntryBlock()) {
      lanes.mask = read(own.like ? plans[own.like].mask : own.arrived);
      if (!loops.isLoopHeader(&block))
        runs = own.arrived ? hasLanes(own) : read(plans[own.like].ran);
      if (own.arrived)
        builder.CreateStore(Constant::getNullValue(own.arrived->getAllocatedType()), own.arrived);
    }
    builder.CreateStore(lanes.mask, own.mask);
    builder.CreateStore(runs, own.ran);
    SmallVector<Value *> phis;
    for (PHINode &phi : block.phis()) {
      phis.push_back(read(incoming[&phi]));
      builder.CreateStore(PoisonValue::get(phis.back()->getType()), incoming[&phi]);
    }

    BasicBlock *body = lanes.newBlock();
    BasicBlock *skip = lanes.newBlock();
    builder.CreateCondBr(runs, body, skip);
    builder.SetInsertPoint(body);
    lanes.startBlock();
    for (const auto [phi, value] : zip(block.phis(), phis))
      lanes.define(phi, value);
    for (Instruction &instruction :
         make_range(block.getFirstNonPHIIt(), block.getTerminator()->getIterator()))
      lanes.emit(instruction);
    for (unsigned side = 0; side < succ_size(&block); ++side)
      emitEdge(block, side);
    BasicBlock *next = lanes.newBlock();
    builder.CreateBr(next);
    builder.SetInsertPoint(skip);
    lanes.forget(block);
    builder.CreateBr(next);
    builder.SetInsertPoint(next);
  }

  void emitEdge(BasicBlock &from, unsigned side) {
    auto *branch = dyn_cast<BranchInst>(from.getTerminator());
    if (!branch)
      refuse("a jump has no fixed target");
    BasicBlock *to = branch->getSuccessor(side);
    const Plan &target = plans[to];
    Value *condition = branch->isConditional() ? branch->getCondition() : nullptr;
    Value *going = condition ? lanes.where(condition, side == 0) : lanes.mask;
    for (PHINode &phi : to->phis()) {
      Value *value = phi.getIncomingValueForBlock(&from);
      value = shapes.of(&phi).kind == Shape::Varying ? lanes.vector(value) : lanes.kept(value);
      if (target.blendsPhis)
        value = builder.CreateSelect(going, value, read(incoming[&phi]));
      builder.CreateStore(value, incoming[&phi]);
    }
    if (!target.arrived)
      return;
    if (target.like && !condition)
      going = builder.getTrue();
    else if (target.like)
      going = side == 0 ? lanes.kept(condition) : builder.CreateNot(lanes.kept(condition));
    builder.CreateStore(builder.CreateOr(going, read(target.arrived)), target.arrived);
  }

  DominatorTree dominators;
  LoopInfo loops;
  const std::vector<BasicBlock *> order;
  const Shapes shapes;
  Lanes lanes;
  Builder &builder;
  std::map<const BasicBlock *, Plan> plans;
  DenseMap<const PHINode *, AllocaInst *> incoming;
};

} // namespace

Function &widen(Function &item, unsigned lanes, bool shunsGathers) {
  Function *row =
      Function::Create(item.getFunctionType(), item.getLinkage(), "kloupe.row", item.getParent());
  Widener widener(item, *row, lanes);
  if (shunsGathers && widener.mostlyGathers())
    refuse("it mostly gathers");
  widener.run();
  item.eraseFromParent();
  return *row;
}

} // namespace kloupe::engine::rows
