// Connects memory to the variables of the source, through the debug information.
#include "front/opencl/narrow_pointers.h"
#include "front/opencl/passes.h"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/DebugProgramInstruction.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

namespace kloupe::engine {

using namespace llvm;

namespace {

std::vector<DbgVariableRecord *> declarationsIn(Function &function) {
  std::vector<DbgVariableRecord *> declarations;
  for (Instruction *instruction : instructionsOf(function))
    for (DbgVariableRecord &record : filterDbgVars(instruction->getDbgRecordRange()))
      if (record.isDbgDeclare())
        declarations.push_back(&record);
  return declarations;
}

/// A struct that is passed by value becomes a variable like any other.
void copyStructParameters(Function &function) {
  Builder builder(&function.getEntryBlock(), function.getEntryBlock().begin());
  for (Argument &parameter : function.args()) {
    Type *type = parameter.getParamByValType();
    if (!type)
      continue;
    AllocaInst *copy = builder.CreateAlloca(type);
    const Align alignment = parameter.getParamAlign().valueOrOne();
    copy->setAlignment(alignment);
    parameter.replaceAllUsesWith(copy);
    builder.CreateMemCpy(copy, alignment, &parameter, alignment,
                         function.getDataLayout().getTypeAllocSize(type).getFixedValue());
  }
}

Instruction *beginLife(AllocaInst &slot, Instruction *before, uint32_t variable) {
  Builder builder(before);
  Type *type = slot.getAllocatedType();
  if (type->isAggregateType()) {
    const uint64_t size = slot.getDataLayout().getTypeAllocSize(type);
    return createMarker(builder, Marker::Declare, builder.getVoidTy(),
                        {&slot, builder.getInt64(size), builder.getInt1(variable != 0)});
  }
  Value *initial = Constant::getNullValue(type);
  if (variable != 0)
    initial = createMarker(builder, Marker::Unset, type, builder.getInt32(variable));
  return builder.CreateAlignedStore(initial, &slot, slot.getAlign());
}

} // namespace

void describeParameters(Build &build, Function &body, const Signature &signature) {
  for (const DbgVariableRecord *declaration : declarationsIn(body)) {
    const DILocalVariable &variable = *declaration->getVariable();
    if (variable.getArg() == 0)
      continue;
    const unsigned index = variable.getArg() - 1;
    const Parameter &parameter = signature.parameters[index];
    const bool isValue = parameter.kind == Parameter::Kind::Value;
    build.info.objects[build.info.firstArgument + index].variable = build.describe(
        variable, isValue ? Variable::Kind::Declared : Variable::Kind::Pointee, parameter.space);
  }
}

void markVariables(Build &build, Function &function) {
  copyStructParameters(function);
  const DominatorTree dominators(function);
  SmallPtrSet<AllocaInst *, 16> settled;
  for (DbgVariableRecord *declaration : declarationsIn(function)) {
    auto *slot = dyn_cast_or_null<AllocaInst>(declaration->getAddress());
    if (!slot)
      continue;
    const DILocalVariable &source = *declaration->getVariable();
    const uint32_t variable = build.describe(source, Variable::Kind::Declared, Space::Private);
    setTag(*slot, tag::variable, variable);
    if (source.isParameter()) {
      settled.insert(slot);
      continue;
    }
    // The variable is unset each time its declaration is reached, unless a jump passes that by.
    const Instruction *start = beginLife(*slot, declaration->getMarker()->MarkedInstr, variable);
    if (all_of(slot->uses(), [&](const Use &use) {
          return use.getUser() == start || dominators.dominates(start, use);
        }))
      settled.insert(slot);
  }

  for (Instruction *instruction : instructionsOf(function)) {
    instruction->dropDbgRecords();
    auto *slot = dyn_cast<AllocaInst>(instruction);
    if (!slot || settled.contains(slot))
      continue;
    if (!isa<ConstantInt>(slot->getArraySize()) || slot->isArrayAllocation())
      build.refuse(*slot, "alloca");
    if (slot->getName() == "retval" && !tagOf(*slot, tag::variable) && function.getSubprogram())
      setTag(*slot, tag::variable, build.describeResult(*function.getSubprogram()));
    beginLife(*slot, slot->getNextNode(), tagOf(*slot, tag::variable).value_or(0));
  }
}

void followPointerVariables(Build &build, Function &function) {
  const auto isPlainUse = [&](const Use &use) {
    const auto *call = dyn_cast<CallInst>(use.getUser());
    return call ? build.hooks.contains(call->getCalledOperand())
                : getLoadStorePointerOperand(use.getUser()) == use &&
                      isKernelPointer(getLoadStoreType(use.getUser()));
  };
  std::vector<AllocaInst *> slots;
  for (Instruction &instruction : function.getEntryBlock())
    if (auto *slot = dyn_cast<AllocaInst>(&instruction);
        slot && isKernelPointer(slot->getAllocatedType()) && !isAllocaPromotable(slot) &&
        all_of(slot->uses(), isPlainUse))
      slots.push_back(slot);

  // A twin in registers gives the object. The offset comes from memory, which the user may change.
  for (AllocaInst *slot : slots) {
    AllocaInst *twin = Builder(slot).CreateAlloca(slot->getAllocatedType());
    for (User *user : SmallVector<User *>(slot->users())) {
      Builder builder(cast<Instruction>(user));
      if (auto *store = dyn_cast<StoreInst>(user)) {
        builder.CreateStore(store->getValueOperand(), twin);
      } else if (auto *load = dyn_cast<LoadInst>(user)) {
        Value *known = builder.CreateLoad(load->getType(), twin);
        Value *stored = builder.CreateLoad(sizeTypeOf(build.module), slot);
        load->replaceAllUsesWith(builder.CreatePtrAdd(
            known, builder.CreateSub(stored, builder.CreatePtrToInt(known, stored->getType()))));
        load->eraseFromParent();
      }
    }
  }
}

} // namespace kloupe::engine
