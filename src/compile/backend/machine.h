// LLVM's optimizer and code generator for one target.
#pragma once

#include "compile/targets.h"

#include <memory>
#include <string>
#include <string_view>

namespace llvm {
class TargetMachine;
}

namespace kloupe::compile::backend {

/// Registers LLVM's targets. Call it once, before forking.
void initialize();

enum class CodeForm : uint8_t { Text, Object };

class Machine {
public:
  Machine(const Target &target, const Options &options);
  ~Machine();

  /// `passes` is in the syntax of `opt -passes`.
  void run(llvm::Module &module, std::string_view passes) const;
  /// The module stays as it is.
  std::string emit(const llvm::Module &module, CodeForm form) const;

private:
  std::unique_ptr<llvm::TargetMachine> machine;
  bool vectorize;
};

} // namespace kloupe::compile::backend
