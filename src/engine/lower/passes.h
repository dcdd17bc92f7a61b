// The passes that turn Clang's unoptimized IR into one function without calls, in which every
// access of the source is still there and nothing is undefined. They use none of LLVM's
// simplifications, which assume that the kernel has no bugs.
#pragma once

#include "engine/lower/build.h"

namespace kloupe::engine {

/// The kernel's body and each function that it can reach.
std::vector<llvm::Function *> reachableFunctions(Build &build, llvm::Function &body);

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
/// Makes Build::item, with every call of the user's functions inlined.
void flatten(Build &build, llvm::Function &body, const Signature &signature);

/// Replaces the builtins that touch memory or other work-items. Pure ones stay as calls.
void lowerBuiltins(Build &build);

/// Gives a fixed meaning to what LLVM leaves undefined, and reports division by zero.
void defineBehaviour(Build &build);

/// Tells each barrier the iteration that it is in, and lets the runtime stop each long loop.
void instrumentLoops(Build &build);

} // namespace kloupe::engine
