#include "compile/backend/spirv.h"

#include "support/bytes.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/CommandLine.h>

namespace kloupe::compile::backend {
namespace {

/// In a module with several functions, the back end looks up the type of printf's format in the
/// wrong one, and may then die for want of this extension. OpenCL C never needs it, so it is
/// allowed and then taken out again.
constexpr std::string_view printfExtension = "SPV_EXT_relaxed_printf_string_address_space";

constexpr uint64_t headerBytes = 20;
constexpr uint16_t opExtension = 10, opDecorate = 71;
constexpr uint32_t linkageAttributes = 41, importLinkage = 1;

bool isImport(const Bytes &instruction) {
  return instruction.u16(0, "an opcode") == opDecorate &&
         instruction.u32(8, "a decoration") == linkageAttributes &&
         instruction.u32(instruction.size() - 4, "a linkage type") == importLinkage &&
         !instruction.cString(12, "a symbol").starts_with("__spirv_BuiltIn");
}

} // namespace

void configureSpirv() {
  if (llvm::cl::Option *extensions = llvm::cl::getRegisteredOptions().lookup("spirv-ext"))
    extensions->addOccurrence(0, "spirv-ext", '+' + std::string(printfExtension));
}

/// SPIR-V's pointers have types, and printf takes one to a character, not to an array.
void prepareForSpirv(llvm::Module &module) {
  llvm::Function *printf = module.getFunction("printf");
  if (printf == nullptr)
    return;
  llvm::Value *zero = llvm::ConstantInt::get(llvm::Type::getInt32Ty(module.getContext()), 0);
  for (llvm::User *user : printf->users()) {
    auto *call = llvm::cast<llvm::CallInst>(user);
    for (llvm::Use &argument : call->args()) {
      auto *text = llvm::dyn_cast<llvm::GlobalVariable>(argument);
      if (text != nullptr && text->getValueType()->isArrayTy())
        argument.set(llvm::GetElementPtrInst::CreateInBounds(
            text->getValueType(), text, {zero, zero}, "", call->getIterator()));
    }
  }
}

SpirvCode finishSpirv(const std::string &generated) {
  const Bytes bytes = Bytes::own(generated);
  SpirvCode result{.code = generated.substr(0, headerBytes)};
  for (uint64_t at = headerBytes; at < bytes.size();) {
    const uint64_t size = uint64_t{bytes.u16(at + 2, "a SPIR-V instruction")} * 4;
    const Bytes instruction = bytes.slice(at, size, "a SPIR-V instruction");
    if (isImport(instruction))
      result.imports.emplace_back(instruction.cString(12, "a symbol"));
    if (instruction.u16(0, "an opcode") != opExtension ||
        instruction.cString(4, "an extension") != printfExtension)
      result.code += instruction.text();
    at += size;
  }
  return result;
}

} // namespace kloupe::compile::backend
