// Inlines every call, so that each access and barrier exists once for each path of calls to it.
// LLVM's inliner is of no use here: it simplifies as it copies, and so drops the bugs.
#include "jit/lower/passes.h"

#include <llvm/IR/DebugInfoMetadata.h>

namespace kloupe::engine {

using namespace llvm;

namespace {

constexpr size_t longBlock = 512;
constexpr unsigned globalAddressSpace = 1;

DILocation *calledFrom(DILocation *location, DILocation *caller) {
  if (!location || location->getLine() == 0)
    return caller;
  if (!caller)
    return location;
  return DILocation::get(location->getContext(), location->getLine(), location->getColumn(),
                         location->getScope(), calledFrom(location->getInlinedAt(), caller));
}

/// A site stands for one path of calls, so each copy of an instruction needs one of its own.
void copySite(Build &build, Instruction &instruction) {
  const auto copy = [&](uint64_t site) {
    return build.addSite(Builder(&instruction), build.info.sites[site]);
  };
  if (const std::optional<uint64_t> site = tagOf(instruction, tag::site))
    setTag(instruction, tag::site, copy(*site));
  else if (markerOf(&instruction) == Marker::Service)
    instruction.setOperand(
        0, ConstantInt::get(instruction.getOperand(0)->getType(),
                            copy(constantArgument(cast<CallInst>(instruction), 0))));
}

/// Appends the calls that this brings in to `calls`.
InlinedCall inlineCall(CallInst &call, std::vector<CallInst *> &calls) {
  Function &target = *call.getFunction();
  const SmallVector<Value *> arguments(call.args());
  const std::vector<BasicBlock *> blocks =
      copyBody(*call.getCalledFunction(), target, arguments, call.getDebugLoc().get());
  BasicBlock *before = call.getParent();
  BasicBlock *after = before->splitBasicBlock(&call);
  before->getTerminator()->setSuccessor(0, blocks.front());

  PHINode *result = nullptr;
  if (!call.getType()->isVoidTy()) {
    result = PHINode::Create(call.getType(), 1, "", after->begin());
    call.replaceAllUsesWith(result);
  }
  call.eraseFromParent();

  InlinedCall inlined{blocks.front(), after};
  for (BasicBlock *block : blocks) {
    block->moveBefore(after);
    for (Instruction &instruction : make_early_inc_range(*block)) {
      if (auto *slot = dyn_cast<AllocaInst>(&instruction)) {
        slot->moveBefore(target.getEntryBlock().begin());
        inlined.variables.push_back(slot);
      } else if (definedCallee(instruction)) {
        calls.push_back(cast<CallInst>(&instruction));
      }
    }
    if (auto *exit = dyn_cast<ReturnInst>(block->getTerminator())) {
      if (result)
        result->addIncoming(exit->getReturnValue(), block);
      Builder(exit).CreateBr(after);
      exit->eraseFromParent();
    }
  }
  if (result && result->getNumIncomingValues() == 1) {
    result->replaceAllUsesWith(result->getIncomingValue(0));
    result->eraseFromParent();
  }
  return inlined;
}

/// A pointer argument is a global that stands for its object. Other arguments are loaded.
Value *createArgument(Build &build, Builder &builder, const Argument &argument,
                      const Parameter &parameter) {
  Type *type = argument.getType();
  const bool isAddress = parameter.mayBeAddress && build.variant.isAddress[argument.getArgNo()];
  if (isAddress || (type->isPointerTy() && parameter.kind != Parameter::Kind::Sampler)) {
    auto *object =
        new GlobalVariable(build.module, builder.getInt8Ty(), false, GlobalValue::ExternalLinkage,
                           nullptr, "kloupe.argument", nullptr, GlobalValue::NotThreadLocal,
                           isAddress ? globalAddressSpace : type->getPointerAddressSpace());
    setTag(*object, tag::object, build.info.firstArgument + argument.getArgNo());
    return isAddress ? builder.Insert(new PtrToIntInst(object, type))
                     : static_cast<Value *>(object);
  }
  Value *values = loadFixed(builder, build.context()->getType(), build.context(),
                            offsetof(abi::Context, values));
  return loadFixed(builder, type, values, argument.getArgNo() * valueSlotSize);
}

} // namespace

void splitLongBlocks(Function &function) {
  std::vector<Instruction *> cuts;
  for (BasicBlock &block : function) {
    size_t length = 0;
    for (Instruction &instruction : block)
      if (!isa<PHINode>(instruction) && ++length % longBlock == 0)
        cuts.push_back(&instruction);
  }
  for (Instruction *cut : reverse(cuts))
    cut->getParent()->splitBasicBlock(cut);
}

std::vector<BasicBlock *> copyBody(Function &source, Function &target, ArrayRef<Value *> arguments,
                                   DILocation *caller) {
  DenseMap<Value *, Value *> copies;
  for (Argument &parameter : source.args())
    copies[&parameter] = arguments[parameter.getArgNo()];
  std::vector<BasicBlock *> blocks;
  for (BasicBlock &block : source) {
    blocks.push_back(BasicBlock::Create(target.getContext(), "", &target));
    copies[&block] = blocks.back();
    for (Instruction &instruction : block) {
      Instruction *copy = instruction.clone();
      copy->insertInto(blocks.back(), blocks.back()->end());
      copy->setDebugLoc(calledFrom(instruction.getDebugLoc().get(), caller));
      copies[&instruction] = copy;
    }
  }
  for (BasicBlock *block : blocks) {
    for (Instruction &instruction : *block) {
      for (Use &operand : instruction.operands())
        if (Value *copy = copies.lookup(operand))
          operand = copy;
      if (auto *phi = dyn_cast<PHINode>(&instruction))
        for (unsigned edge = 0; edge < phi->getNumIncomingValues(); ++edge)
          phi->setIncomingBlock(edge, cast<BasicBlock>(copies[phi->getIncomingBlock(edge)]));
    }
  }
  return blocks;
}

void flatten(Build &build, Function &body, const Signature &signature) {
  Builder builder(build.module.getContext());
  auto *type = FunctionType::get(builder.getVoidTy(),
                                 {builder.getPtrTy(hostAddressSpace), builder.getInt32Ty()}, false);
  build.item = Function::Create(type, GlobalValue::ExternalLinkage, "kloupe.item", build.module);
  builder.SetInsertPoint(BasicBlock::Create(builder.getContext(), "", build.item));
  SmallVector<Value *> arguments;
  for (const Argument &argument : body.args())
    arguments.push_back(
        createArgument(build, builder, argument, signature.parameters[argument.getArgNo()]));
  std::vector<CallInst *> calls{builder.CreateCall(&body, arguments)};
  builder.CreateRetVoid();

  std::vector<InlinedCall> inlined;
  while (!calls.empty()) {
    CallInst *call = calls.back();
    calls.pop_back();
    inlined.push_back(inlineCall(*call, calls));
  }
  markLifetimes(build, ArrayRef(inlined).drop_front());

  for (Instruction *instruction : instructionsOf(*build.item)) {
    const std::optional<Marker> marker = markerOf(instruction);
    if (marker != Marker::Context && marker != Marker::Item) {
      copySite(build, *instruction);
      continue;
    }
    instruction->replaceAllUsesWith(marker == Marker::Item ? build.itemIndex() : build.context());
    instruction->eraseFromParent();
  }
}

} // namespace kloupe::engine
