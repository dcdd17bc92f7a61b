#include "compile/llvm_diagnostics.h"

#include "compile/session.h"

#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/IR/Function.h>
#include <llvm/IR/LLVMContext.h>

namespace kloupe::compile {
namespace {

Diagnostic convert(const llvm::DiagnosticInfo &info) {
  const Severity severity =
      info.getSeverity() == llvm::DS_Error ? Severity::Error : Severity::Warning;
  if (const auto *unsupported = llvm::dyn_cast<llvm::DiagnosticInfoUnsupported>(&info)) {
    Location place;
    if (unsupported->isLocationAvailable()) {
      const llvm::DiagnosticLocation at = unsupported->getLocation();
      place = {
          .file = tidyPath(at.getRelativePath()), .line = at.getLine(), .column = at.getColumn()};
    }
    return Diagnostic::plain(
        severity,
        ("in '" + unsupported->getFunction().getName() + "': " + unsupported->getMessage()).str(),
        place);
  }
  std::string message;
  llvm::raw_string_ostream out(message);
  llvm::DiagnosticPrinterRawOStream printer(out);
  info.print(printer);
  llvm::StringRef text = llvm::StringRef(message).trim();
  text.consume_front("<unknown>:0:0: ");
  return Diagnostic::plain(severity, text.str());
}

class Handler final : public llvm::DiagnosticHandler {
public:
  explicit Handler(std::vector<Diagnostic> &diagnostics) : diagnostics(diagnostics) {}

  bool handleDiagnostics(const llvm::DiagnosticInfo &info) override {
    if (info.getSeverity() == llvm::DS_Error || info.getSeverity() == llvm::DS_Warning)
      diagnostics.push_back(convert(info));
    return true;
  }

private:
  std::vector<Diagnostic> &diagnostics;
};

} // namespace

LlvmDiagnostics::LlvmDiagnostics(llvm::LLVMContext &context, std::vector<Diagnostic> &diagnostics)
    : context(context), previous(context.getDiagnosticHandler()) {
  context.setDiagnosticHandler(std::make_unique<Handler>(diagnostics));
}

LlvmDiagnostics::~LlvmDiagnostics() { context.setDiagnosticHandler(std::move(previous)); }

} // namespace kloupe::compile
