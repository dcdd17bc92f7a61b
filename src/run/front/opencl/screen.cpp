// What is refused before any work is spent on a kernel.
//
// Inlining doubles a kernel at each level at which a function calls the next one twice, so a few
// lines can ask for gigabytes. The flat size is therefore added up over the call graph first.
#include "front/opencl/passes.h"
#include "kernel/limits.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

namespace kloupe::engine {

using namespace llvm;

namespace {

/// An instruction that gets a check takes about this many times as long to compile as any other.
constexpr uint64_t checkedWeight = 10;

void screenType(const Build &build, const Instruction &user, Type *type) {
  if (type->isPointerTy() && !isKernelPointer(type))
    build.refuse(user, fmt::format("address space {}", type->getPointerAddressSpace()));
  if (lanesOf(type) > limits::vectorLanes ||
      (type->isVectorTy() && type->getPrimitiveSizeInBits() / 8 > valueSlotSize))
    build.refuse(user, fmt::format("vectors of more than {} lanes or {} bytes", limits::vectorLanes,
                                   valueSlotSize));
}

void screenInstruction(const Build &build, const Instruction &instruction) {
  const auto *call = dyn_cast<CallInst>(&instruction);
  if (isa<CallBrInst>(instruction) || (call && call->isInlineAsm()))
    build.refuse(instruction, "inline assembly");
  if (isa<IndirectBrInst, VAArgInst>(instruction))
    build.refuse(instruction, "computed goto and variadic functions");
  if (call && !call->getCalledFunction())
    build.refuse(instruction, "calls through a pointer or with the wrong type");
  screenType(build, instruction, instruction.getType());
  for (const Value *operand : instruction.operands())
    screenType(build, instruction, operand->getType());
}

/// `registers` holds the variables that will not stay in memory.
uint64_t weightOf(const Instruction &instruction, const DenseSet<const Value *> &registers) {
  if (const Value *pointer = getLoadStorePointerOperand(&instruction))
    return registers.contains(pointer) ? 0 : checkedWeight;
  const bool isChecked =
      isa<CallInst>(instruction)
          ? !definedCallee(instruction)
          : instruction.isIntDivRem() || instruction.isAtomic() ||
                (instruction.isTerminator() && instruction.getNumSuccessors() > 1);
  return isChecked ? checkedWeight : 1;
}

/// Of a function with everything that it calls inlined.
struct Extent {
  uint64_t weight = 0;
  uint64_t depth = 1;
};

} // namespace

void screenKernel(const Build &build, Function &body, uint64_t sourceBytes) {
  if (!build.module.getModuleInlineAsm().empty())
    build.refuse("inline assembly");
  for (const GlobalValue &global : build.module.global_values())
    if (global.getName().starts_with("kloupe."))
      build.refuse(
          fmt::format("the symbol {}, since that name is its own", global.getName().str()));

  const uint64_t allowed =
      std::min(limits::kernelWeight,
               limits::kernelWeightForFree + limits::kernelWeightPerSourceByte * sourceBytes);
  DenseMap<const Function *, Extent> extents;
  DenseSet<const Value *> registers;
  for (const CallGroup &group : callGroups(body)) {
    Extent extent;
    for (const Function *function : group.functions) {
      for (const Instruction &instruction : instructions(function)) {
        screenInstruction(build, instruction);
        if (const auto *slot = dyn_cast<AllocaInst>(&instruction); slot && isAllocaPromotable(slot))
          registers.insert(slot);
        else
          extent.weight += weightOf(instruction, registers);
        if (const auto callee = extents.find(definedCallee(instruction)); callee != extents.end()) {
          extent.weight += callee->second.weight;
          extent.depth = std::max(extent.depth, callee->second.depth + 1);
        }
        if (extent.weight > allowed)
          build.refuse(instruction,
                       fmt::format("a kernel that grows beyond {} instructions when its calls are "
                                   "inlined, counting each access, branch and builtin as {}",
                                   allowed, checkedWeight));
        if (extent.depth > limits::callDepth)
          build.refuse(instruction,
                       fmt::format("calls nested more than {} deep", limits::callDepth));
      }
    }
    for (const Function *function : group.functions)
      extents[function] = extent;
  }
}

} // namespace kloupe::engine
