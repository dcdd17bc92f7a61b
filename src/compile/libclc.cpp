#include "compile/libclc.h"

#include "support/error.h"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/MemoryBuffer.h>

namespace kloupe::compile {

std::string libclcPath(std::string_view name) {
  return fmt::format("{}/{}.bc", KLOUPE_LIBCLC_DIR, name);
}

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

} // namespace kloupe::compile
