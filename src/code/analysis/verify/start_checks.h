// Follows what a kernel's registers hold at its start: nothing, or the address of its arguments.
#pragma once

#include "analysis/flow_graph.h"
#include "model/module.h"
#include "model/problem.h"

namespace kloupe::analysis {

/// Uses of registers that no path has set. Copying one is no use, nor is a part of a wide operand,
/// since compilers do both. `code` needs its operands.
std::vector<model::Problem> findUnsetUses(const model::Module &module,
                                          const model::Function &kernel, Code code,
                                          const FlowGraph &graph);

/// Scalar loads that start past the end of the kernel's arguments.
std::vector<model::Problem> findArgumentOverreads(const model::Module &module,
                                                  const model::Function &kernel, Code code,
                                                  const FlowGraph &graph);

} // namespace kloupe::analysis
