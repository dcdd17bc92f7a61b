// Makes a kernel tell a profile what it does. A front end marks its code before anything is
// lowered, so that the counts are those of what the user wrote.
#pragma once

#include "jit/lower/build.h"
#include "kernel/counting_plan.h"

namespace kloupe::engine {

/// A line or an instruction begins at the builder's place.
void markCode(Builder &builder, const Operations &operations, std::string_view text = {});
/// A branch or switch is the user's own. Others only steer the lanes.
void markBranch(llvm::Instruction &terminator);
/// Marks the lines and branches of a function that Clang made of source.
void markSource(llvm::Function &function);

/// Makes Build::item leave the words that the plan describes.
CountingPlan addCounting(Build &build);
/// Last before the optimizer, which must then leave a row's lanes to part and meet as in the plan.
void pinCounting(llvm::Module &module);

} // namespace kloupe::engine
