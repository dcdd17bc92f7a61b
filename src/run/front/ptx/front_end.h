// The front end that runs PTX: it lifts a kernel to LLVM's IR, for `jit` to check and compile.
#pragma once

#include "kernel/front_end.h"

namespace kloupe::engine::ptx {

/// Whether the program's binary is PTX, or has some inside it.
bool holdsPtx(const launch::Program &program);

/// Fails, with the line, if a module is damaged outside its instructions. Those are only looked at
/// when a kernel that can reach them is compiled.
std::unique_ptr<FrontEnd> loadPtx(const launch::Program &program);

} // namespace kloupe::engine::ptx
