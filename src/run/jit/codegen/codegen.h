// From the instrumented kernel to machine code that can be called.
#pragma once

#include "device/entry_points.h"
#include "kernel/front_end.h"

#include <memory>
#include <string>
#include <vector>

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace kloupe::engine {

class Build;

/// Gives symbols in place of the first argument of each hook, and of the flags that the code loads.
Symbols nameHostAddresses(Build &build);

/// Makes abi::stepSymbol, a loop over work-items, out of the code for one.
void createStep(llvm::Function &item, bool keepsStates, bool debug);

/// Gives each look-up of an address a fast path.
void inlineLookUps(llvm::Function &step);

struct Generation {
  bool optimize = false;
  bool debug = false;
  bool keepsStates = false; ///< Even if the optimizer leaves no barrier.
  unsigned rowLanes = 0;
  bool insists = false; ///< On rows, even where they are slower than single work-items.
  std::function<void(llvm::Module &)> linkLibrary;
};

/// Optimizes the function for one work-item, makes it a step, and returns an object file.
std::string generateObject(llvm::Function &item, const Generation &how);

/// An object file, loaded into this process.
class MachineCode final : public Code {
public:
  MachineCode(const std::string &object, const Symbols &symbols);
  ~MachineCode() override;
  MachineCode(const MachineCode &) = delete;
  MachineCode &operator=(const MachineCode &) = delete;

  void step(abi::Context &context, uint32_t begin, uint32_t end) const override {
    entry(&context, begin, end);
  }

private:
  abi::Step entry = nullptr;
  struct Jit;
  std::unique_ptr<Jit> jit;
};

} // namespace kloupe::engine
