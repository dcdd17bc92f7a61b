// What OpenCL C needs done to Clang's unoptimized IR, before and after it is flattened.
#pragma once

#include "device/entry_points.h"
#include "jit/lower/passes.h"
#include "kernel/front_end.h"

namespace kloupe::engine {

std::vector<Signature> readSignatures(const llvm::Module &module);
/// Also tags each global with its object.
std::vector<ProgramVariable> readVariables(llvm::Module &module);

/// Throws Unsupported if the kernel, as Clang made it, uses what cannot be run or checked, or if it
/// would be too large once it is flat.
void screenKernel(const Build &build, llvm::Function &body, uint64_t sourceBytes);

/// Names the objects of the kernel's parameters.
void describeParameters(Build &build, llvm::Function &body, const Signature &signature);
/// Marks where each variable begins its life, and names those that stay in memory.
void markVariables(Build &build, llvm::Function &function);
/// Lets a pointer variable that stays in memory only for the debugger keep its object and bounds.
void followPointerVariables(Build &build, llvm::Function &function);
/// Narrows Clang's whole-vector accesses to the lanes that the source names.
void narrowVectorAccesses(llvm::Function &function);
/// Tags the subscripts whose result may be used beyond their own array.
void markFlatSubscripts(llvm::Function &function);

/// Turns the loads and stores that hand back a function's large struct into copies.
void copyLargeValuesInMemory(llvm::Function &function);

/// What is known of an image argument, apart from its size.
struct ImageForm {
  launch::ImageType type{};
  launch::ChannelOrder order{};
  launch::ChannelType channelType{};
  launch::Access access{};

  bool operator==(const ImageForm &) const = default;
};
/// For each argument, as far as the list goes.
using ImageForms = std::span<const std::optional<ImageForm>>;

/// Replaces the builtins that touch memory or other work-items. Pure ones stay as calls.
void lowerBuiltins(Build &build, ImageForms images);

/// Adds the warnings for incompatible types and for bases with too little alignment. `kernel` is
/// Clang's stub, whose parameters say what the host promises.
void watchDoubtfulAccesses(Build &build, const llvm::Function &kernel);

/// Defines the pure builtins that the module calls. Throws Unsupported for one that does not exist.
void linkLibrary(llvm::Module &module);
std::string libraryPath();
/// The host's functions that those call.
Symbols librarySymbols();

} // namespace kloupe::engine
