// The classic backward analysis. A write ends the life of the old value although it may cover only
// the lanes in exec, and a call reads and writes only the registers that it names.
#include "analysis/liveness.h"

#include "analysis/register_set.h"

#include <algorithm>
#include <set>

namespace kloupe::analysis {
namespace {

void addAll(RegisterSet &set, const std::vector<model::Registers> &ranges) {
  forEachSlot(ranges, [&](uint32_t slot) { set.set(slot); });
}

void stepBack(RegisterSet &live, const model::Instruction &instruction) {
  forEachSlot(instruction.writes, [&](uint32_t slot) { live.reset(slot); });
  addAll(live, instruction.reads);
}

Pressure countByKind(const RegisterSet &set) {
  size_t vectors = (set >> slots::firstVgpr).count();
  size_t agprs = (set >> slots::firstAgpr).count();
  return {.vgprs = static_cast<uint16_t>(vectors - agprs),
          .sgprs = static_cast<uint16_t>(set.count() - vectors),
          .agprs = static_cast<uint16_t>(agprs)};
}

Pressure higher(Pressure left, Pressure right) {
  return {std::max(left.vgprs, right.vgprs), std::max(left.sgprs, right.sgprs),
          std::max(left.agprs, right.agprs)};
}

std::vector<RegisterSet> liveAtBlockEnds(Code code, const FlowGraph &graph) {
  std::vector<RegisterSet> liveOut(graph.size());
  std::set<BlockId, std::greater<>> pending;
  for (BlockId id = 0; id < graph.size(); ++id)
    pending.insert(id);
  while (!pending.empty()) {
    BlockId id = pending.extract(pending.begin()).value();
    const Block &block = graph.blocks[id];
    RegisterSet live = liveOut[id];
    for (uint32_t index = block.end; index-- > block.first;)
      stepBack(live, code[index]);
    for (BlockId predecessor : block.predecessors)
      if ((live & ~liveOut[predecessor]).any()) {
        liveOut[predecessor] |= live;
        pending.insert(predecessor);
      }
  }
  return liveOut;
}

} // namespace

Liveness::Liveness(Code code, const FlowGraph &graph) : pressure(code.size()) {
  std::vector<RegisterSet> liveOut = liveAtBlockEnds(code, graph);
  for (BlockId id = 0; id < graph.size(); ++id) {
    const Block &block = graph.blocks[id];
    RegisterSet &live = liveOut[id];
    for (uint32_t index = block.end; index-- > block.first;) {
      addAll(live, code[index].writes);
      Pressure after = countByKind(live);
      stepBack(live, code[index]);
      pressure[index] = higher(after, countByKind(live));
    }
    for (uint32_t index = block.first; block.reachable && index < block.end; ++index) {
      if (pressure[index].vgprs > peak.vgprs)
        vgprPeakAt = index;
      if (pressure[index].sgprs > peak.sgprs)
        sgprPeakAt = index;
      peak = higher(peak, pressure[index]);
    }
  }
}

} // namespace kloupe::analysis
