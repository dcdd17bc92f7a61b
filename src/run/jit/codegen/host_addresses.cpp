// A debugger's addresses differ from one process to the next. As symbols they leave the code the
// same, so the cache can keep it.
#include "jit/codegen/codegen.h"
#include "jit/lower/build.h"

namespace kloupe::engine {

using namespace llvm;

Symbols nameHostAddresses(Build &build) {
  Symbols symbols;
  std::map<uint64_t, GlobalVariable *> named;
  const auto symbolFor = [&](const ConstantInt &address) {
    GlobalVariable *&symbol = named[address.getZExtValue()];
    if (!symbol) {
      symbols.emplace_back(fmt::format("kloupe.host.{}", symbols.size()),
                           std::bit_cast<void *>(address.getZExtValue()));
      symbol = new GlobalVariable(build.module, Type::getInt8Ty(address.getContext()), false,
                                  GlobalValue::ExternalLinkage, nullptr, symbols.back().first,
                                  nullptr, GlobalValue::NotThreadLocal, hostAddressSpace);
    }
    return symbol;
  };
  for (Instruction *instruction : instructionsOf(*build.item)) {
    const auto *call = dyn_cast<CallInst>(instruction);
    const bool isHook = call && build.hooks.contains(call->getCalledOperand());
    if (!isHook && !isa<LoadInst>(instruction))
      continue;
    Use &first = instruction->getOperandUse(0);
    if (const auto *listener = dyn_cast<ConstantInt>(first))
      first = ConstantExpr::getPtrToInt(symbolFor(*listener), listener->getType());
    else if (const auto *flag = dyn_cast<ConstantExpr>(first);
             flag && !isHook && flag->getOpcode() == Instruction::IntToPtr)
      first = symbolFor(*cast<ConstantInt>(flag->getOperand(0)));
  }
  return symbols;
}

} // namespace kloupe::engine
