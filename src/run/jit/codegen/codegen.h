// From the instrumented kernel to machine code that can be called.
#pragma once

#include "kernel/abi.h"

#include <memory>
#include <string>
#include <vector>

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace kloupe::engine {

/// Defines the pure builtins that the module calls. Throws Unsupported for one that does not exist.
void linkLibrary(llvm::Module &module);
std::string libraryPath();

/// Makes abi::stepSymbol, a loop over work-items, out of the code for one.
void createStep(llvm::Function &item, bool debug);

/// Optimizes the function for one work-item, makes it a step, and returns an object file.
std::string generateObject(llvm::Function &item, bool optimize, bool debug);

using Symbols = std::vector<std::pair<std::string, void *>>;

/// An object file, loaded into this process.
class MachineCode {
public:
  MachineCode(const std::string &object, const Symbols &symbols);
  ~MachineCode();
  MachineCode(const MachineCode &) = delete;
  MachineCode &operator=(const MachineCode &) = delete;

  abi::Step step = nullptr;
  uint64_t spillSize = 0;

private:
  struct Jit;
  std::unique_ptr<Jit> jit;
};

} // namespace kloupe::engine
