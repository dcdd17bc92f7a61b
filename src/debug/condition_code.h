// A breakpoint's condition as code in the kernel, which spares the interpreter most work-items.
#pragma once

#include "debug/expression/syntax.h"

#include <functional>

namespace llvm {
class IRBuilderBase;
class Value;
} // namespace llvm

namespace kloupe::debug {

/// The address and type of a variable; no address if it cannot be read here.
using VariableFinder = std::function<std::pair<llvm::Value *, const Type *>(const std::string &)>;

/// A truth value that is false only where `condition` is. It follows `&&`, `||` and comparisons of
/// sums and products of integers and work-item functions; anything else may be true.
llvm::Value *mayHold(const Expression &condition, llvm::IRBuilderBase &builder, Types &types,
                     const VariableFinder &find);

} // namespace kloupe::debug
