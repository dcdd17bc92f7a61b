// Register pressure of GCN and RDNA code.
#pragma once

#include "analysis/flow_graph.h"

namespace kloupe::analysis {

struct Pressure {
  uint16_t vgprs = 0;
  uint16_t sgprs = 0; ///< Without vcc, exec and the other special registers.
  uint16_t agprs = 0;
};

struct Liveness {
  Liveness(Code code, const FlowGraph &graph);

  /// By instruction: the registers that hold a value before it or after it, whichever are more.
  /// What it writes counts even if nothing reads it.
  std::vector<Pressure> pressure;
  Pressure peak;           ///< Of each kind by itself, over reachable code.
  uint32_t vgprPeakAt = 0; ///< The index of the first instruction with the most live VGPRs.
  uint32_t sgprPeakAt = 0;
};

} // namespace kloupe::analysis
