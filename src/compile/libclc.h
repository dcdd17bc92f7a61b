// libclc, LLVM's library of OpenCL builtins. A name is a triple such as "nvptx64--nvidiacl".
#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace llvm {
class LLVMContext;
class Module;
} // namespace llvm

namespace kloupe::compile {

std::string libclcPath(std::string_view name);

/// Its functions are read only when they are linked.
std::unique_ptr<llvm::Module> loadLibclc(std::string_view name, llvm::LLVMContext &context);

} // namespace kloupe::compile
