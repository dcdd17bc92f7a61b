#include "compile/libclc.h"

#include "support/error.h"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Support/MemoryBuffer.h>

namespace kloupe::compile {

namespace {

/// Its functions are read only when they are linked.
std::unique_ptr<llvm::Module> loadLibclc(std::string_view name, llvm::LLVMContext &context) {
  const std::string path = libclcPath(name);
  auto bytes = llvm::MemoryBuffer::getFile(path, false, /*RequiresNullTerminator=*/false);
  if (!bytes)
    fail("cannot read {}: {}; install libclc", path, bytes.getError().message());
  auto library = llvm::getOwningLazyBitcodeModule(std::move(*bytes), context);
  if (!library)
    fail("cannot read {}: {}", path, llvm::toString(library.takeError()));
  // Its flags ask for frame pointers.
  if (llvm::NamedMDNode *flags = (*library)->getModuleFlagsMetadata())
    flags->clearOperands();
  return std::move(*library);
}

/// "_Z3sinf" for "_Z10libclc_sinf", and empty for any other kind of name.
std::string originalOf(llvm::StringRef symbol) {
  constexpr llvm::StringLiteral prefix = "libclc_";
  size_t length = 0;
  if (!symbol.consume_front("_Z") || symbol.consumeInteger(10, length) ||
      !symbol.consume_front(prefix))
    return "";
  return fmt::format("_Z{}{}", length - prefix.size(), symbol.str());
}

/// A saturating conversion turns NaN into zero, which libclc forgets.
void saturateNaNs(llvm::Function &function) {
  if (!function.isDeclaration() || !function.getName().contains("convert_") ||
      !function.getName().contains("_sat") || function.arg_size() != 1 ||
      !function.getArg(0)->getType()->isFPOrFPVectorTy())
    return;
  for (llvm::User *user : function.users()) {
    if (auto *call = llvm::dyn_cast<llvm::CallInst>(user)) {
      llvm::IRBuilder<> builder(call);
      llvm::Value *value = call->getArgOperand(0);
      call->setArgOperand(0, builder.CreateSelect(builder.CreateFCmpORD(value, value), value,
                                                  llvm::Constant::getNullValue(value->getType())));
    }
  }
}

} // namespace

std::string libclcPath(std::string_view name) {
  return fmt::format("{}/{}.bc", KLOUPE_LIBCLC_DIR, name);
}

void linkLibclc(llvm::Module &module, std::string_view name) {
  std::unique_ptr<llvm::Module> library = loadLibclc(name, module.getContext());
  library->setTargetTriple(module.getTargetTriple());
  library->setDataLayout(module.getDataLayout());
  for (llvm::Function &wanted : module) {
    if (llvm::Function *original = library->getFunction(originalOf(wanted.getName())))
      original->setName(wanted.getName());
    saturateNaNs(wanted);
  }
  if (llvm::Linker::linkModules(module, std::move(library), llvm::Linker::LinkOnlyNeeded))
    fail("cannot link {}", libclcPath(name));
}

} // namespace kloupe::compile
