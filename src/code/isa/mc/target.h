// The objects that LLVM's MC layer needs for one processor. For .cpp files that use LLVM anyway.
#pragma once

#include <llvm/MC/MCAsmInfo.h>
#include <llvm/MC/MCContext.h>
#include <llvm/MC/MCDisassembler/MCDisassembler.h>
#include <llvm/MC/MCInstPrinter.h>
#include <llvm/MC/MCInstrInfo.h>
#include <llvm/MC/MCRegisterInfo.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>

#include <memory>
#include <string>

namespace kloupe::isa::mc {

/// Must outlive whatever it makes. Not thread-safe.
struct Target {
  /// For amdgcn, x86 and AArch64. Fails if LLVM does not know `processor`; an empty one is the
  /// default. `features` is as llvm-mc's -mattr takes it.
  Target(const std::string &tripleName, const std::string &processor,
         const std::string &features = {}, const llvm::SourceMgr *sources = nullptr);

  /// Another processor of the same triple.
  std::unique_ptr<llvm::MCSubtargetInfo> makeSubtarget(const std::string &processor,
                                                       const std::string &features) const;
  /// Never for gfx6 or gfx7: LLVM would end the process.
  std::unique_ptr<llvm::MCDisassembler> makeDisassembler();
  /// For x86, variant 0 is AT&T's syntax and 1 is Intel's.
  std::unique_ptr<llvm::MCInstPrinter> makePrinter(unsigned variant = 0) const;

  llvm::Triple triple;
  const llvm::Target &llvmTarget;
  llvm::MCTargetOptions options;
  std::unique_ptr<llvm::MCRegisterInfo> registers;
  std::unique_ptr<llvm::MCAsmInfo> asmInfo;
  std::unique_ptr<llvm::MCInstrInfo> instructions;
  std::unique_ptr<llvm::MCSubtargetInfo> subtarget;
  llvm::MCContext context;
};

} // namespace kloupe::isa::mc
