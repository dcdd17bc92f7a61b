#include "isa/mc/target.h"

#include "support/error.h"

#include <llvm/Support/TargetSelect.h>

#include <mutex>

namespace kloupe::isa::mc {
namespace {

const llvm::Target &findTarget(const llvm::Triple &triple) {
  static std::once_flag once;
  std::call_once(once, [] {
    llvm::InitializeAllTargetInfos();
    llvm::InitializeAllTargetMCs();
    llvm::InitializeAllDisassemblers();
    llvm::InitializeAllAsmParsers();
  });
  std::string reason;
  const llvm::Target *target = llvm::TargetRegistry::lookupTarget(triple, reason);
  if (!target)
    fail("LLVM has no target {}: {}", triple.str(), reason);
  return *target;
}

} // namespace

Target::Target(const std::string &tripleName, const std::string &processor,
               const std::string &features, const llvm::SourceMgr *sources)
    : triple(tripleName), llvmTarget(findTarget(triple)),
      registers(llvmTarget.createMCRegInfo(triple)),
      asmInfo(llvmTarget.createMCAsmInfo(*registers, triple, options)),
      instructions(llvmTarget.createMCInstrInfo()), subtarget(makeSubtarget(processor, features)),
      context(triple, asmInfo.get(), registers.get(), subtarget.get(), sources, &options) {}

std::unique_ptr<llvm::MCSubtargetInfo> Target::makeSubtarget(const std::string &processor,
                                                             const std::string &features) const {
  // Asked for an unknown processor, LLVM prints a warning and goes on with a generic one.
  std::unique_ptr<llvm::MCSubtargetInfo> generic(llvmTarget.createMCSubtargetInfo(triple, "", ""));
  if (!processor.empty() && !generic->isCPUStringValid(processor))
    fail("LLVM knows no processor called '{}'", processor);
  return std::unique_ptr<llvm::MCSubtargetInfo>(
      llvmTarget.createMCSubtargetInfo(triple, processor, features));
}

std::unique_ptr<llvm::MCDisassembler> Target::makeDisassembler() {
  return std::unique_ptr<llvm::MCDisassembler>(
      llvmTarget.createMCDisassembler(*subtarget, context));
}

std::unique_ptr<llvm::MCInstPrinter> Target::makePrinter(unsigned variant) const {
  return std::unique_ptr<llvm::MCInstPrinter>(
      llvmTarget.createMCInstPrinter(triple, variant, *asmInfo, *instructions, *registers));
}

} // namespace kloupe::isa::mc
