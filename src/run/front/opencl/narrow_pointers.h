// A device with 32-bit addresses. Clang compiles for nvptx, and the module keeps that triple but
// gets the engine's data layout.
#pragma once

#include "jit/lower/build.h"

namespace kloupe::engine {

constexpr const char *narrowTriple = "nvptx-unknown-nvidiacl";
/// Tags an access that moves a pointer as 32 bits.
constexpr const char *movesPointer = "kloupe.moves_pointer";

inline bool hasNarrowPointers(const llvm::Module &module) {
  return module.getTargetTriple().isArch32Bit();
}
/// The kernel's size_t, which is as wide as a pointer in its memory.
inline llvm::IntegerType *sizeTypeOf(const llvm::Module &module) {
  return llvm::IntegerType::get(module.getContext(), hasNarrowPointers(module) ? 32 : 64);
}

/// For Clang's module: changes the data layout, and leaves each size and offset as it was.
void narrowLayout(llvm::Module &module);
/// For the flat kernel: each pointer that is kept in memory, compared or made a number has 32 bits.
void narrowPointers(Build &build);

} // namespace kloupe::engine
