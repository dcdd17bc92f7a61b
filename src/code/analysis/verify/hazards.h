// Pairs of instructions that the hardware does not hold apart, so that the code must, with s_nop.
// `verify` and the running check both follow these rules. From gfx10 on there are no such pairs.
#pragma once

#include "analysis/flow_graph.h"

#include <string>

namespace kloupe::analysis {

struct Hazard {
  uint32_t first = 0; ///< Indices in the code.
  uint32_t second = 0;
  unsigned needed = 0;  ///< Wait states between the two.
  unsigned present = 0; ///< The fewest that a path has.
  /// What the second does, and then the first: "reads s4" and "wrote it".
  std::string use;
  std::string cause;

  /// One sentence with both instructions and the cure, and no full stop.
  std::string describe(Code code) const;
};

/// The wait states that the instruction puts between its neighbours.
unsigned waitStatesOf(const model::Instruction &instruction);

/// Every pair that some path leaves too close, by `first`. `code` needs its operands.
std::vector<Hazard> findHazards(Code code, const FlowGraph &graph, std::string_view arch);

} // namespace kloupe::analysis
