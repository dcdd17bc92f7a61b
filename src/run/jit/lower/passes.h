// The passes that turn a front end's IR into one function without calls, in which every
// access of the source is still there and nothing is undefined. They use none of LLVM's
// simplifications, which assume that the kernel has no bugs.
#pragma once

#include "jit/lower/build.h"

namespace kloupe::engine {

/// The calls of the user's own functions.
std::vector<llvm::CallInst *> callsIn(llvm::Function &function);
/// The kernel's body, and then each function that it can reach.
std::vector<llvm::Function *> reachableFunctions(llvm::Function &body);
/// The same functions, callees first, with those that call each other together.
struct CallGroup {
  std::vector<llvm::Function *> functions;
  bool isRecursive = false;
};
std::vector<CallGroup> callGroups(llvm::Function &body);

/// Keeps in registers each scalar and vector whose address is not needed.
void promoteVariables(llvm::Function &function);

/// Rewrites calls of recursive functions as calls of loops with a stack of their own. Adds those to
/// `functions`.
void removeRecursion(Build &build, std::vector<llvm::Function *> &functions);

/// Copies the blocks of `source` to the end of `target`, and gives them in order. Source locations
/// become those of a call from `caller`.
std::vector<llvm::BasicBlock *> copyBody(llvm::Function &source, llvm::Function &target,
                                         llvm::ArrayRef<llvm::Value *> arguments,
                                         llvm::DILocation *caller);
/// Each check splits its block, at a cost that grows with the block's length.
void splitLongBlocks(llvm::Function &function);
/// Makes Build::item, with every call of the user's functions inlined.
void flatten(Build &build, llvm::Function &body, const Signature &signature);

/// The blocks of one call lie from `first` up to `after`.
struct InlinedCall {
  llvm::BasicBlock *first = nullptr;
  llvm::BasicBlock *after = nullptr;
  std::vector<llvm::AllocaInst *> variables;
};
/// Marks where each variable ends that a pointer could outlive.
void markLifetimes(Build &build, llvm::ArrayRef<InlinedCall> calls);

/// Turns integer addresses back into pointers, where it is plain which object they came from.
void recoverPointers(llvm::Function &function);

/// Lets the other work-items run in each loop that may be waiting for one of them.
void yieldInSpinLoops(Build &build);

/// Gives a fixed meaning to what LLVM leaves undefined, and reports division by zero.
void defineBehaviour(Build &build);

/// Tells each barrier the iteration that it is in, and lets the runtime stop each long loop.
void instrumentLoops(Build &build);

} // namespace kloupe::engine
