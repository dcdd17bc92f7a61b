// The passes that turn Clang's unoptimized IR into one function without calls, in which every
// access of the source is still there and nothing is undefined. They use none of LLVM's
// simplifications, which assume that the kernel has no bugs.
#pragma once

#include "jit/lower/build.h"

namespace kloupe::engine {

/// Throws Unsupported if the kernel, as Clang made it, uses what cannot be run or checked, or if it
/// would be too large once it is flat.
void screenKernel(const Build &build, llvm::Function &body, uint64_t sourceBytes);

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

/// Adds the objects of the program's variables and of the kernel's parameters.
void describeObjects(Build &build, llvm::Function &body, const Signature &signature);

/// Marks where each variable begins its life, and names those that stay in memory.
void markVariables(Build &build, llvm::Function &function);
/// Lets a pointer variable that stays in memory only for the debugger keep its object and bounds.
void followPointerVariables(Build &build, llvm::Function &function);
/// Keeps in registers each scalar and vector whose address is not needed.
void promoteVariables(llvm::Function &function);

/// Narrows Clang's whole-vector accesses to the lanes that the source names.
void narrowVectorAccesses(llvm::Function &function);
/// Tags the subscripts whose result may be used beyond their own array.
void markFlatSubscripts(llvm::Function &function);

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

/// Turns the loads and stores that hand back a function's large struct into copies.
void copyLargeValuesInMemory(llvm::Function &function);

/// Replaces the builtins that touch memory or other work-items. Pure ones stay as calls.
void lowerBuiltins(Build &build);

/// Gives a fixed meaning to what LLVM leaves undefined, and reports division by zero.
void defineBehaviour(Build &build);

/// Tells each barrier the iteration that it is in, and lets the runtime stop each long loop.
void instrumentLoops(Build &build);

} // namespace kloupe::engine
