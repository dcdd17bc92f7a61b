// Private to this library: collects what LLVM's linker, passes and back ends report.
#pragma once

#include "compile/diagnostic.h"

#include <memory>

namespace llvm {
class LLVMContext;
struct DiagnosticHandler;
} // namespace llvm

namespace kloupe::compile {

/// While it lives, the context's errors and warnings go into a list. LLVM would print them and
/// exit.
class LlvmDiagnostics {
public:
  LlvmDiagnostics(llvm::LLVMContext &context, std::vector<Diagnostic> &diagnostics);
  ~LlvmDiagnostics();
  LlvmDiagnostics(const LlvmDiagnostics &) = delete;
  LlvmDiagnostics &operator=(const LlvmDiagnostics &) = delete;

private:
  llvm::LLVMContext &context;
  std::unique_ptr<llvm::DiagnosticHandler> previous;
};

} // namespace kloupe::compile
