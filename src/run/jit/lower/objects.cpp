// Which of a kernel's variables are objects in memory.
#include "jit/jit.h"
#include "jit/lower/passes.h"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

namespace kloupe::engine {

using namespace llvm;

namespace {

ObjectInfo describeGlobal(Build &build, const GlobalVariable &global) {
  ObjectInfo object;
  object.space = spaceOf(global.getAddressSpace());
  object.home =
      object.space == Space::Local ? ObjectInfo::Home::Nowhere : ObjectInfo::Home::Program;
  object.size = build.module.getDataLayout().getTypeAllocSize(global.getValueType());
  SmallVector<DIGlobalVariableExpression *, 1> debug;
  global.getDebugInfo(debug);
  object.address = tagOf(global, tag::address).value_or(0);
  object.hasLaunchSize = tagOf(global, tag::launchSize).has_value();
  object.variable = tagOf(global, tag::variable).value_or(0);
  if (!debug.empty())
    object.variable =
        build.describe(*debug.front()->getVariable(), Variable::Kind::Declared, object.space);
  return object;
}

} // namespace

void describeObjects(Build &build, const Signature &signature) {
  std::vector<ObjectInfo> &objects = build.info.objects;
  for (const GlobalVariable &global : build.module.globals()) {
    if (const std::optional<uint64_t> id = tagOf(global, tag::object)) {
      objects.resize(std::max(objects.size(), *id + 1));
      objects[*id] = describeGlobal(build, global);
    }
  }
  build.info.firstArgument = objects.size();
  for (const auto [index, parameter] : enumerate(signature.parameters)) {
    const bool isAddress = parameter.mayBeAddress && build.variant.isAddress[index];
    objects.push_back({ObjectInfo::Home::Argument, isAddress ? Space::Global : parameter.space});
    if (!isAddress)
      continue;
    objects.back().variable = build.info.variables.size();
    build.info.variables.push_back({Variable::Kind::Pointee, Space::Global, parameter.name});
  }
}

void promoteVariables(Function &function) {
  DominatorTree dominators(function);
  // Promoting a pointer variable can free the variable that it pointed to.
  for (;;) {
    std::vector<AllocaInst *> slots;
    for (Instruction &instruction : function.getEntryBlock())
      if (auto *slot = dyn_cast<AllocaInst>(&instruction); slot && isAllocaPromotable(slot))
        slots.push_back(slot);
    if (slots.empty())
      return;
    PromoteMemToReg(slots, dominators);
  }
}

} // namespace kloupe::engine
