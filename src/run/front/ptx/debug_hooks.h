// The calls that tell a debugger where a thread is. The lifter leaves marks, and one pass turns
// them into hooks and moves each function's registers into memory.
#pragma once

#include "front/ptx/program.h"
#include "jit/lower/build.h"

namespace kloupe::engine {
struct SteppingPass;
}

namespace kloupe::engine::ptx {

class PtxDebuggee;

/// Before the statement with this index.
void markStatement(Builder &builder, const Routine &routine, uint32_t index);
/// For the alloca of a register or local variable, and for the global of any other variable.
void markStorage(llvm::Value &storage, const PtxVariable &variable, std::string_view name = {},
                 unsigned lane = 0);

void addDebugHooks(llvm::Module &module, const PtxDebuggee &debuggee, const SteppingPass &pass);

} // namespace kloupe::engine::ptx
