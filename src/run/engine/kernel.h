// A program and its compiled kernels, as the engine's own files see them.
#pragma once

#include "compile/frontend.h"
#include "engine/engine.h"
#include "jit/codegen/codegen.h"
#include "kernel/kernel_info.h"

#include <map>

namespace kloupe::engine {

struct DebugPass;

/// Up to this many work-items, the optimizer takes longer than it saves, as a rule.
constexpr uint64_t tinyLaunch = 4096;

struct Kernel {
  KernelInfo info;
  Variant variant;
  std::unique_ptr<MachineCode> code;
  /// In its last launch. It tells whether threads are worth starting for the next.
  mutable std::optional<double> secondsPerItem;
};

struct ContextDeleter {
  void operator()(llvm::LLVMContext *context) const;
};

struct ProgramState {
  std::unique_ptr<llvm::LLVMContext, ContextDeleter> context;
  compile::Compiled compiled;
  std::vector<Signature> signatures;
  /// The bytes of each constant and program-scope variable, by object number.
  std::vector<std::vector<uint8_t>> variables;
  std::map<std::pair<std::string, Variant>, Kernel> kernels;
  bool denormalsAreZero = false;
  double unreportedSeconds = 0; ///< The front end's time, until a run has reported it.
};

/// Runs the front end, numbers the program's variables and gives them their first values.
void loadProgram(ProgramState &program, const launch::Program &source, bool describeMacros);

Variant variantFor(const launch::Launch &launch, const RunOptions &options);
Kernel compileKernel(const ProgramState &program, const Signature &signature,
                     const Variant &variant, const DebugPass *debugPass = nullptr);

} // namespace kloupe::engine
