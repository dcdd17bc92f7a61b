// libclc, LLVM's library of OpenCL builtins. A name is a triple such as "nvptx64--nvidiacl".
#pragma once

#include <string>
#include <string_view>

namespace llvm {
class Module;
} // namespace llvm

namespace kloupe::compile {

std::string libclcPath(std::string_view name);

/// Gives `module` the functions that it lacks and libclc has. A builtin that corrects libclc's can
/// call that one as libclc_NAME.
void linkLibclc(llvm::Module &module, std::string_view name);

} // namespace kloupe::compile
