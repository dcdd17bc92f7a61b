// What it takes to get valid, self-contained SPIR-V out of LLVM's back end.
#pragma once

#include "compile/frontend.h"

#include <string>
#include <vector>

namespace kloupe::compile::backend {

/// Sets the back end's global options. Call it once, before any target machine is made.
void configureSpirv();

/// Call it on the final IR.
void prepareForSpirv(llvm::Module &module);

struct SpirvCode {
  std::string code;
  std::vector<std::string> imports; ///< Symbols that it expects another module to define.
};

SpirvCode finishSpirv(const std::string &generated);

} // namespace kloupe::compile::backend
