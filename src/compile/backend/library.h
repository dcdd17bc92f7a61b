// The builtin functions of a GPU: libclc, and our own (src/compile/builtins) where it has none or
// a wrong one.
#pragma once

#include "compile/targets.h"

namespace kloupe::compile::backend {

/// Links in every builtin that `module` needs and we have. `settings` gives the device and options
/// of the program.
void linkBuiltins(llvm::Module &module, const Target &target, const Request &settings);

/// An error for each function or variable that is used and that nothing defines, at its first use.
std::vector<Diagnostic> findUndefined(const llvm::Module &module);

/// The error about one undefined symbol of `module`.
Diagnostic undefinedSymbol(const llvm::Module &module, const std::string &symbol);

} // namespace kloupe::compile::backend
