// The builtins that only move bits: select, bitselect, shuffle and shuffle2.
#pragma once

namespace llvm {
class IRBuilderBase;
class StringRef;
class Type;
class Value;
template <typename> class ArrayRef;
} // namespace llvm

namespace kloupe::compile {

/// The builtin's result, of `type`, in plain instructions. Null if `name` is none of them.
llvm::Value *moveBits(llvm::IRBuilderBase &builder, llvm::StringRef name, llvm::Type *type,
                      llvm::ArrayRef<llvm::Value *> arguments);

} // namespace kloupe::compile
