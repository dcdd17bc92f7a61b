// The engine's pointers have 64 bits, of which a 32-bit device's addresses use the lower half. So a
// pointer stays as it is while it is a value, and keeps its object and bounds. In memory it is an
// i32, which has the size and alignment that Clang gave the pointer.
//
// This takes two steps. The types of memory must be right before anything asks for a size, while
// only the flat kernel shows which pointer variables stay in memory.
#include "front/opencl/narrow_pointers.h"

#include "jit/lower/passes.h"

#include <llvm/IR/Operator.h>

namespace kloupe::engine {

using namespace llvm;

namespace {

class Narrower {
public:
  explicit Narrower(LLVMContext &context) : word(Type::getInt32Ty(context)) {}

  /// With an i32 for each pointer.
  Type *inMemory(Type *type) {
    if (!type->isAggregateType())
      return isKernelPointer(type) ? word : type;
    if (Type *known = types.lookup(type))
      return known;
    SmallVector<Type *> parts;
    for (Type *part : type->subtypes())
      parts.push_back(inMemory(part));
    Type *narrow = type;
    if (auto *record = dyn_cast<StructType>(type); record && !equal(parts, type->subtypes()))
      narrow = StructType::get(type->getContext(), parts, record->isPacked());
    else if (!record)
      narrow = ArrayType::get(parts.front(), type->getArrayNumElements());
    return types[type] = narrow;
  }

  Constant *inMemory(Constant *value) {
    Type *type = inMemory(value->getType());
    if (type == value->getType())
      return value;
    if (value->isNullValue() || isa<UndefValue>(value))
      return Constant::getNullValue(type);
    if (type == word)
      return ConstantExpr::getPtrToInt(withNarrowSteps(value), word);
    SmallVector<Constant *> parts;
    for (Value *part : value->operands())
      parts.push_back(inMemory(cast<Constant>(part)));
    auto *record = dyn_cast<StructType>(type);
    return record ? ConstantStruct::get(record, parts)
                  : ConstantArray::get(cast<ArrayType>(type), parts);
  }

  /// Makes a step to a member or element go through the type in memory.
  void narrowSteps(Instruction &instruction) {
    for (Use &operand : instruction.operands())
      if (auto *expression = dyn_cast<ConstantExpr>(operand))
        operand = withNarrowSteps(expression);
    if (auto *step = dyn_cast<GetElementPtrInst>(&instruction)) {
      step->setSourceElementType(inMemory(step->getSourceElementType()));
      step->setResultElementType(inMemory(step->getResultElementType()));
    }
  }

  void narrowSlot(AllocaInst &slot) {
    slot.setAllocatedType(inMemory(slot.getAllocatedType()));
    // In a recursive function, it has an element for each call.
    if (tagOf(slot, tag::period))
      setTag(slot, tag::period,
             slot.getDataLayout().getTypeAllocSize(slot.getAllocatedType()->getArrayElementType()));
  }

  /// Structs and arrays only pass from memory to memory, so as values they have that form too.
  void narrowValues(Instruction &instruction) {
    const bool isAccess = isa<LoadInst, StoreInst, AtomicRMWInst, AtomicCmpXchgInst>(instruction);
    if (isAccess &&
        !isKernelPointer(instruction.getOperand(isa<StoreInst>(instruction) ? 1 : 0)->getType()))
      return;
    if (isa<LoadInst, StoreInst>(instruction) && isKernelPointer(getLoadStoreType(&instruction)))
      setTag(instruction, movesPointer, 1);
    if (auto *load = dyn_cast<LoadInst>(&instruction))
      narrowAlignment(*load);
    else if (auto *store = dyn_cast<StoreInst>(&instruction))
      narrowAlignment(*store);

    Builder builder(&instruction);
    for (Use &operand : instruction.operands()) {
      if (auto *constant = dyn_cast<Constant>(operand);
          constant && constant->getType()->isAggregateType())
        operand = inMemory(constant);
      else if (isKernelPointer(operand->getType()) && isTakenAsNumber(operand))
        operand = builder.CreatePtrToInt(operand, word);
    }

    Type *type = instruction.getType();
    if (type->isAggregateType()) {
      instruction.mutateType(inMemory(type));
    } else if (isKernelPointer(type) && (isAccess || isa<ExtractValueInst>(instruction))) {
      Instruction *pointer =
          new IntToPtrInst(PoisonValue::get(word), type, "", std::next(instruction.getIterator()));
      pointer->setDebugLoc(instruction.getDebugLoc());
      instruction.replaceAllUsesWith(pointer);
      instruction.mutateType(word);
      pointer->setOperand(0, &instruction);
    } else if (isa<PtrToIntInst>(instruction) && type->getScalarSizeInBits() > 32) {
      instruction.replaceAllUsesWith(
          builder.CreateZExt(builder.CreatePtrToInt(instruction.getOperand(0), word), type));
      instruction.eraseFromParent();
    }
  }

private:
  /// The engine's own accesses, such as a recursion's, ask for that of a 64-bit pointer.
  template <typename Access> void narrowAlignment(Access &access) {
    Type *type = getLoadStoreType(&access);
    if (Type *narrow = inMemory(type); narrow != type || type->isAggregateType())
      access.setAlignment(
          std::min(access.getAlign(), access.getDataLayout().getABITypeAlign(narrow)));
  }

  static bool isTakenAsNumber(const Use &operand) {
    const User *user = operand.getUser();
    if (isa<StoreInst>(user))
      return operand.getOperandNo() == 0;
    if (isa<AtomicRMWInst, AtomicCmpXchgInst, InsertValueInst>(user))
      return operand.getOperandNo() != 0;
    return isa<ICmpInst>(user);
  }

  Constant *withNarrowSteps(Constant *value) {
    auto *expression = dyn_cast<ConstantExpr>(value);
    if (!expression)
      return value;
    SmallVector<Constant *> operands;
    for (Value *operand : expression->operands())
      operands.push_back(withNarrowSteps(cast<Constant>(operand)));
    const auto *step = dyn_cast<GEPOperator>(expression);
    if (!step)
      return expression->getWithOperands(operands);
    return ConstantExpr::getGetElementPtr(inMemory(step->getSourceElementType()), operands.front(),
                                          ArrayRef(operands).drop_front());
  }

  Type *word;
  DenseMap<Type *, Type *> types;
};

/// A pointer that is only passed on stays a number, so that a large struct is still seen as a copy.
void dropRoundTrips(Function &function) {
  SmallVector<WeakVH> pointers;
  for (Instruction *instruction : instructionsOf(function)) {
    auto *number = dyn_cast<PtrToIntInst>(instruction);
    auto *pointer = number ? dyn_cast<IntToPtrInst>(number->getOperand(0)) : nullptr;
    if (pointer && pointer->getSrcTy() == number->getType()) {
      number->replaceAllUsesWith(pointer->getOperand(0));
      number->eraseFromParent();
      pointers.emplace_back(pointer);
    }
  }
  for (Value *pointer : pointers)
    if (pointer && pointer->use_empty())
      cast<Instruction>(pointer)->eraseFromParent();
}

} // namespace

void narrowLayout(Module &module) {
  module.setDataLayout(module.getTargetTriple().get64BitArchVariant().computeDataLayout());
  Narrower narrower(module.getContext());
  for (GlobalVariable &global : module.globals())
    if (global.hasInitializer())
      global.replaceInitializer(narrower.inMemory(global.getInitializer()));
  for (Function &function : module) {
    for (Argument &parameter : function.args())
      if (Type *type = parameter.getParamByValType())
        parameter.addAttr(
            Attribute::getWithByValType(module.getContext(), narrower.inMemory(type)));
    for (Instruction *instruction : instructionsOf(function)) {
      narrower.narrowSteps(*instruction);
      if (auto *slot = dyn_cast<AllocaInst>(instruction);
          slot && slot->getAllocatedType()->isAggregateType())
        narrower.narrowSlot(*slot);
    }
  }
}

void narrowPointers(Build &build) {
  promoteVariables(*build.item);
  Narrower narrower(build.module.getContext());
  for (Instruction *instruction : instructionsOf(*build.item)) {
    Type *type = instruction->getType();
    if (isa<CallInst>(instruction) && type->isAggregateType() && narrower.inMemory(type) != type)
      build.refuse(*instruction, "a function without a body that returns a struct with pointers");
    narrower.narrowSteps(*instruction);
    if (auto *slot = dyn_cast<AllocaInst>(instruction))
      narrower.narrowSlot(*slot);
    else
      narrower.narrowValues(*instruction);
  }
  dropRoundTrips(*build.item);
}

} // namespace kloupe::engine
