// Checks of GCN and RDNA code for faults that hang a card or give wrong results.
#pragma once

#include "analysis/flow_graph.h"
#include "model/module.h"
#include "model/problem.h"
#include "support/diagnostics.h"

namespace kloupe::analysis {

/// The problems in the reachable code of one function of `module`, by address.
/// `code` needs its operands. What could not be checked is said through `diagnostics`.
std::vector<model::Problem> checkCode(const model::Module &module, const model::Function &function,
                                      Code code, const Diagnostics &diagnostics);

} // namespace kloupe::analysis
