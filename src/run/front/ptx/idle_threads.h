// Kernels that work on tiles, as Triton's do, keep every thread running when a tile has no element
// for it. Such a thread loads and computes like the others, and a guard then drops its result.
#pragma once

#include "front/ptx/lifter.h"
#include "front/ptx/program.h"

namespace kloupe::engine::ptx {

/// Of a shuffle that exchanges between lanes whose numbers differ in just these bits.
constexpr const char *butterflyTag = "kloupe.butterfly";

/// Such compilers fix the block as one row of threads. Nothing for any other kernel.
std::optional<uint32_t> tileThreads(const Routine &kernel);

/// Whether it is such a kernel, and may divide an integer by zero.
bool defersDivisions(const LinkedProgram &program, const Routine &kernel);

/// An unset value to stand for the result of a division by zero, which is reported once it is used.
llvm::Value *missingQuotient(Lifter &lifter, llvm::Type *type);

/// A thread's load of global memory is in no race if the thread drops what it makes of the value.
void excuseIdleLoads(Build &build, uint32_t threads);

} // namespace kloupe::engine::ptx
