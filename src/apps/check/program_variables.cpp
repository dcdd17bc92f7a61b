#include "check/program_variables.h"

#include "kernel/front_end.h"

#include <llvm/IR/Instruction.h>
#include <llvm/IR/Module.h>

namespace kloupe::check {

std::set<std::string> kernelsWithVariables(const engine::Program &program) {
  constexpr unsigned globalSpace = 1;
  if (!program.frontEnd().module())
    return {};
  std::vector<const llvm::Value *> open;
  for (const llvm::GlobalVariable &variable : program.module().globals())
    if (variable.getAddressSpace() == globalSpace && !variable.isConstant())
      open.push_back(&variable);
  std::set<const llvm::Value *> reached(open.begin(), open.end());
  std::set<std::string> names;
  while (!open.empty()) {
    const llvm::Value *value = open.back();
    open.pop_back();
    if (llvm::isa<llvm::Function>(value))
      names.insert(value->getName().str());
    for (const llvm::User *user : value->users()) {
      const auto *instruction = llvm::dyn_cast<llvm::Instruction>(user);
      if (const llvm::Value *next = instruction ? instruction->getFunction() : user;
          reached.insert(next).second)
        open.push_back(next);
    }
  }
  return names;
}

} // namespace kloupe::check
