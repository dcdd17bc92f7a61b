// One function with all that is shown of it: blocks, loops and statistics.
#pragma once

#include "analysis/liveness.h"
#include "analysis/loops.h"
#include "analysis/mix.h"
#include "analysis/occupancy.h"
#include "analysis/spills.h"
#include "analysis/uniformity.h"

namespace kloupe::analysis {

/// `code` without the filler that follows its last real instruction.
Code withoutPadding(Code code);

struct FunctionAnalysis {
  /// The first three arguments must outlive this.
  FunctionAnalysis(const model::Module &owner, const model::Function &analysed, Code instructions,
                   const LaunchShape &shape = {});

  Code codeOf(BlockId id) const { return graph.blocks[id].of(code); }
  const model::Instruction &lastOf(BlockId id) const { return code[graph.blocks[id].last()]; }
  /// Whether the block is only filler that aligns the next one, and that nothing runs.
  bool isAlignment(BlockId id) const;
  bool isNvidia() const { return module.isa == model::Isa::Ptx || module.isa == model::Isa::Sass; }
  /// The VGPRs, or NVIDIA's registers, in use at the instruction with this index; 0 if not known.
  uint32_t liveAt(uint32_t index) const {
    return liveness ? liveness->pressure[index].vgprs : code[index].liveRegisters;
  }

  const model::Module &module;
  const model::Function &function;
  Code code; ///< Without padding.
  FlowGraph graph;
  LoopNest loops;
  Mix mix;
  Spills spills;
  std::vector<Uniformity> branches;   ///< By block. NotABranch throughout, except for PTX.
  std::optional<Liveness> liveness;   ///< For GCN and RDNA.
  std::optional<Occupancy> occupancy; ///< For their kernels, and for those of cubins.
};

} // namespace kloupe::analysis
