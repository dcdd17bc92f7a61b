// The instructions that spill registers and reload them, told apart from uses of private arrays.
#pragma once

#include "analysis/flow_graph.h"
#include "model/module.h"

namespace kloupe::analysis {

struct Spills {
  /// AMD code must have been decoded with its operands if needsOperands() says so.
  Spills(const model::Module &module, const model::Function &function, Code code);

  /// Whether the module states that it has something to find, in code whose operands tell where.
  static bool needsOperands(const model::Module &module);

  struct Spill {
    uint32_t instruction = 0; ///< Its index in the code.
    bool isReload = false;
    bool toLane = false; ///< An SGPR that is kept in a lane of a VGPR, and not in memory.
  };

  bool includes(uint32_t instruction) const;

  std::vector<Spill> all;     ///< In code order.
  uint32_t arrayAccesses = 0; ///< The other loads and stores of private memory.
};

} // namespace kloupe::analysis
