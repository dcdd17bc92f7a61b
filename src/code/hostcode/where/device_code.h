// Finds the GPU code that an address, or a line of compute-sanitizer's report, is about.
#pragma once

#include "hostcode/where/backtrace.h"
#include "hostcode/where/in_modules.h"

namespace kloupe::hostcode {

/// ptxas puts a callee that it does not inline inside the kernel's code, and CUDA's tools give a
/// fault there as an offset into the kernel. This gives a cubin, of which only some functions were
/// kept, their callees back.
void restoreCallees(model::Module &module);

/// If there is GPU machine code, drops all else: beside it, PTX is only what it was made from, and
/// a host function only its launcher. Returns whether there is.
bool preferMachineCode(std::vector<model::Module> &modules);

/// Whether a GPU kernel inside the host program has this name, as the stub that launches it does.
bool namesKernel(const model::Part &program, std::string_view name);

bool isSanitizerReport(std::string_view text);
/// Answers each place in device code that the report names. The first is the culprit.
std::vector<TraceLine> annotateSanitizerReport(const ModuleSearch &search, std::string_view text);

} // namespace kloupe::hostcode
