// The pure builtins of half, in terms of those of float. libclc has few of them for NVIDIA.
#pragma once

#include <string>

namespace llvm {
class Function;
class IRBuilderBase;
class StringRef;
class Value;
template <typename> class ArrayRef;
} // namespace llvm

namespace kloupe::compile {

/// Rounds floats or doubles to half, as the "_rtz", "_rtp" or "_rtn" in `name` says.
llvm::Value *roundToHalf(llvm::IRBuilderBase &builder, llvm::Value *value, llvm::StringRef name);

/// Whether a mangled builtin takes or gives halves, and no pointer, image or sampler.
bool isHalfFunction(const llvm::Function &builtin);

/// What such a builtin gives for these arguments. It may call the builtin's form for float.
llvm::Value *computeHalf(llvm::IRBuilderBase &builder, llvm::Function &builtin,
                         llvm::ArrayRef<llvm::Value *> arguments);

/// The symbol of the same builtin with float in place of half.
std::string withFloats(llvm::StringRef symbol);

} // namespace kloupe::compile
