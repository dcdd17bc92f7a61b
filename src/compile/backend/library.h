// The builtin functions of a GPU: libclc, and our own (src/compile/builtins) where it has none or
// a wrong one.
#pragma once

#include "compile/targets.h"

#include <map>

namespace kloupe::compile::backend {

/// Links in every builtin that `module` needs and we have. `settings` gives the device and options
/// of the program.
void linkBuiltins(llvm::Module &module, const Target &target, const Request &settings);

/// By symbol, an error at the first use of each function or variable that nothing defines.
std::map<std::string, Diagnostic> findUndefined(const llvm::Module &module, const Target &target);

} // namespace kloupe::compile::backend
