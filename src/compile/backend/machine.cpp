#include "compile/backend/machine.h"

#include "compile/backend/spirv.h"
#include "support/error.h"
#include "support/text.h"

#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/Utils/Cloning.h>

namespace kloupe::compile::backend {
namespace {

/// A GPU has no C library, so no call may be taken for one of its functions or turned into one.
llvm::TargetLibraryInfoImpl noLibrary(const llvm::Module &module) {
  llvm::TargetLibraryInfoImpl library(module.getTargetTriple());
  library.disableAllFunctions();
  return library;
}

} // namespace

void initialize() {
  LLVMInitializeAMDGPUTargetInfo();
  LLVMInitializeAMDGPUTarget();
  LLVMInitializeAMDGPUTargetMC();
  LLVMInitializeAMDGPUAsmPrinter();
  LLVMInitializeAMDGPUAsmParser();
  LLVMInitializeNVPTXTargetInfo();
  LLVMInitializeNVPTXTarget();
  LLVMInitializeNVPTXTargetMC();
  LLVMInitializeNVPTXAsmPrinter();
  LLVMInitializeSPIRVTargetInfo();
  LLVMInitializeSPIRVTarget();
  LLVMInitializeSPIRVTargetMC();
  LLVMInitializeSPIRVAsmPrinter();
  configureSpirv();
}

Machine::Machine(const Target &target, const Options &options) : vectorize(options.vectorize) {
  const Device device = deviceOf(target);
  const llvm::Triple triple(device.triple);
  std::string problem;
  const llvm::Target *backEnd = llvm::TargetRegistry::lookupTarget(triple, problem);
  if (backEnd == nullptr)
    fail("{}", problem);
  llvm::TargetOptions settings;
  settings.MCOptions.AsmVerbose = true;
  // ptxas rejects a .file directive that names the directory apart.
  if (target.kind == TargetKind::Nvptx)
    settings.MCOptions.MCUseDwarfDirectory = llvm::MCTargetOptions::DisableDwarfDirectory;
  unsigned level = options.optimization;
  if (target.kind == TargetKind::TeraScale) // Its back end cannot compile unoptimized code.
    level = std::max(level, 1U);
  else if (target.kind == TargetKind::Spirv)
    level = 0;
  machine.reset(backEnd->createTargetMachine(triple, device.cpu,
                                             join(featuresOf(target, options), ","), settings,
                                             llvm::Reloc::PIC_, {}, llvm::CodeGenOptLevel(level)));
}

Machine::~Machine() = default;

void Machine::run(llvm::Module &module, std::string_view passes) const {
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager cycles;
  llvm::ModuleAnalysisManager modules;
  llvm::PipelineTuningOptions tuning;
  tuning.SLPVectorization = tuning.LoopVectorization = vectorize;
  llvm::PassBuilder builder(machine.get(), tuning);
  functions.registerPass([&] { return llvm::TargetLibraryAnalysis(noLibrary(module)); });
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(cycles);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, cycles, modules);
  llvm::ModulePassManager manager;
  if (llvm::Error error = builder.parsePassPipeline(manager, passes))
    fail("{}", llvm::toString(std::move(error)));
  manager.run(module, modules);
}

std::string Machine::emit(const llvm::Module &module, CodeForm form) const {
  const std::unique_ptr<llvm::Module> copy = llvm::CloneModule(module);
  llvm::SmallString<0> code;
  llvm::raw_svector_ostream out(code);
  llvm::legacy::PassManager manager;
  manager.add(new llvm::TargetLibraryInfoWrapperPass(noLibrary(module)));
  if (machine->addPassesToEmitFile(manager, out, nullptr,
                                   form == CodeForm::Text ? llvm::CodeGenFileType::AssemblyFile
                                                          : llvm::CodeGenFileType::ObjectFile))
    fail("LLVM cannot write this kind of file for the target");
  manager.run(*copy);
  return std::string(code);
}

} // namespace kloupe::compile::backend
