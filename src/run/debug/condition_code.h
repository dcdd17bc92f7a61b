// A breakpoint's condition as code in the kernel, which spares the interpreter most work-items.
#pragma once

#include "debug/quick_copy.h"

#include <functional>

namespace llvm {
class IRBuilderBase;
class Value;
} // namespace llvm

namespace kloupe::debug {

/// The address of a variable; null if the kernel's own code cannot read it without a trace.
using VariableFinder = std::function<llvm::Value *(const Variable &)>;

/// A truth value that is false only where the probe's breakpoint does not apply. It follows the
/// arithmetic, comparisons and logic of constants, private variables and their parts, and work-item
/// functions. Anything else, such as what a pointer leads to, may be true.
llvm::Value *mayApply(const Probe &probe, llvm::IRBuilderBase &builder, Symbols &symbols,
                      const VariableFinder &find);

} // namespace kloupe::debug
