// A forward dataflow analysis over the loads in flight.
//
// A wait for a count of N says that at most N operations are unfinished. Operations of one counter
// finish in order, so a load is done if at least N others were issued after it; where paths meet,
// the fewest such count. Scalar loads finish in any order: only a wait for 0 settles them, and
// they are no evidence about the others.
#include "analysis/verify/waits.h"

#include "analysis/register_set.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <set>
#include <tuple>
#include <utility>

namespace kloupe::analysis {
namespace {

using model::Counter;
using model::Instruction;

struct InFlight {
  uint32_t load = 0;
  uint16_t slot = 0;
  Counter counter = Counter::VectorLoad;
  bool inOrder = true;
  bool sameLanes = true; ///< Nothing has written exec since the load.
  uint8_t later = 0;     ///< Operations that were issued after it and cannot finish before it.

  auto key() const { return std::tuple(slot, counter, inOrder, sameLanes); }
};

/// Sorted by key, each once.
using State = std::vector<InFlight>;

/// Returns whether `state` has changed.
bool include(State &state, const InFlight &added) {
  auto place = std::ranges::lower_bound(state, added.key(), {}, &InFlight::key);
  if (place == state.end() || place->key() != added.key())
    state.insert(place, added);
  else if (added.later < place->later)
    *place = added;
  else
    return false;
  return true;
}

/// With vcc, which a scalar load may also fill.
template <typename Visit>
void forEachTracked(const std::vector<model::Registers> &ranges, const Visit &visit) {
  forEachSlot(ranges, visit);
  for (const model::Registers &range : ranges)
    for (uint32_t slot : {slots::vccLow, slots::vccHigh})
      if (range.file == model::RegisterFile::Special && slot - range.first < range.count)
        visit(slot);
}

bool contains(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }

bool changesLanes(const Instruction &instruction) {
  constexpr uint32_t execLow = 126;
  return contains(instruction.mnemonic, "exec_b") || instruction.mnemonic.starts_with("v_cmpx") ||
         std::ranges::any_of(instruction.writes, [](const model::Registers &range) {
           return range.file == model::RegisterFile::Special && range.first == execLow;
         });
}

class WaitAnalysis {
public:
  WaitAnalysis(Code instructions, const FlowGraph &flow, unsigned gfx)
      : code(instructions), graph(flow), generation(gfx), atStart(flow.size()),
        loadReported(instructions.size()) {}

  std::optional<std::vector<EarlyUse>> run() {
    if (!solve())
      return std::nullopt;
    std::vector<EarlyUse> uses;
    for (BlockId id : graph.order) {
      State state = std::move(atStart[id]);
      for (uint32_t index = graph.blocks[id].first; index < graph.blocks[id].end; ++index) {
        wait(state, code[index]);
        if (std::optional<EarlyUse> use = findUse(state, index))
          uses.push_back(*use);
        issue(state, index);
      }
    }
    return uses;
  }

private:
  /// False if it gives up.
  bool solve() {
    const uint64_t mostKept = (uint64_t{1} << 19) + 16 * code.size();
    const uint64_t mostSteps = (uint64_t{1} << 24) + 256 * code.size();
    uint64_t kept = 0, steps = 0;
    std::set<BlockId> pending(graph.order.begin(), graph.order.end());
    for (BlockId id = 0; !pending.empty();) {
      auto next = pending.upper_bound(id);
      id = pending.extract(next == pending.end() ? pending.begin() : next).value();
      State state = atStart[id];
      for (uint32_t index = graph.blocks[id].first; index < graph.blocks[id].end; ++index) {
        wait(state, code[index]);
        issue(state, index);
        steps += state.size();
        if (steps > mostSteps || kept > mostKept)
          return false;
      }
      for (BlockId successor : graph.blocks[id].successors) {
        kept -= atStart[successor].size();
        for (const InFlight &load : state)
          if (include(atStart[successor], load))
            pending.insert(successor);
        kept += atStart[successor].size();
      }
    }
    return true;
  }

  /// The hardware holds an operation back rather than let its counter overflow.
  uint32_t capacityOf(Counter counter) const {
    if (counter == Counter::Local)
      return generation >= 10 ? 63 : 15;
    return generation >= 9 ? 63 : 15;
  }

  void wait(State &state, const Instruction &instruction) const {
    std::erase_if(state, [&](const InFlight &load) {
      return load.later >=
             std::min<uint32_t>(instruction.waits[load.counter], capacityOf(load.counter));
    });
  }

  /// A flat access raises two counters, but compilers wait for the vector one alone when they know
  /// that the address is not in LDS. The code does not show that, so no more is asked for.
  static Counter counterOfResult(const Instruction &instruction) {
    return static_cast<Counter>(std::countr_zero(instruction.counters));
  }

  void issue(State &state, uint32_t index) const {
    const Instruction &instruction = code[index];
    if (instruction.flow == model::Flow::Call)
      state.clear(); // A callee starts by waiting for everything.
    if (!state.empty() && changesLanes(instruction))
      for (InFlight load : std::exchange(state, {})) {
        load.sameLanes = load.slot < slots::firstVgpr;
        include(state, load);
      }
    if (instruction.counters == 0)
      return;
    bool inOrder = !instruction.mnemonic.starts_with("s_");
    for (InFlight &load : state)
      if (inOrder && load.inOrder && (instruction.counters & model::counterBit(load.counter)))
        ++load.later;
    forEachTracked(instruction.writes, [&](uint32_t slot) {
      include(state, {index, static_cast<uint16_t>(slot), counterOfResult(instruction), inOrder});
    });
  }

  /// Loads of one counter land in order, so the later may go to the same register.
  static bool landsAfter(const Instruction &instruction, const InFlight &load) {
    return instruction.counters != 0 && load.inOrder &&
           counterOfResult(instruction) == load.counter;
  }

  /// The two sides of an if may fill different lanes of one register, and AMD's compiler does not
  /// wait between them.
  static bool mayOverwrite(const Instruction &instruction, const InFlight &load) {
    return !load.sameLanes || landsAfter(instruction, load);
  }

  /// Registers are tracked whole. A load of one half only passes the other half on, and a use of
  /// one half may not be of the half that is being loaded.
  bool concernsOtherHalf(const Instruction &instruction, const InFlight &load) const {
    bool isDestination = false;
    forEachSlot(instruction.writes, [&](uint32_t slot) { isDestination |= slot == load.slot; });
    if (isDestination && contains(instruction.mnemonic, "d16") && landsAfter(instruction, load))
      return true;
    return contains(code[load.load].mnemonic, "d16") &&
           (contains(instruction.operands, ".l") || contains(instruction.operands, ".h"));
  }

  std::optional<EarlyUse> findUse(const State &state, uint32_t index) {
    const Instruction &instruction = code[index];
    std::optional<EarlyUse> found;
    auto consider = [&](uint32_t slot, bool overwrites) {
      for (const InFlight &load : std::ranges::equal_range(state, slot, {}, &InFlight::slot)) {
        if (loadReported[load.load] || (overwrites && mayOverwrite(instruction, load)) ||
            concernsOtherHalf(instruction, load))
          continue;
        loadReported[load.load] = true;
        if (!found || (found->counter == load.counter && load.later < found->enough))
          found = EarlyUse{index, load.load, slot, overwrites, load.counter, load.later};
      }
    };
    forEachTracked(instruction.reads, [&](uint32_t slot) { consider(slot, false); });
    forEachTracked(instruction.writes, [&](uint32_t slot) { consider(slot, true); });
    return found;
  }

  Code code;
  const FlowGraph &graph;
  unsigned generation;
  std::vector<State> atStart; ///< By block.
  std::vector<bool> loadReported;
};

} // namespace

std::optional<std::vector<EarlyUse>> findEarlyUses(Code code, const FlowGraph &graph,
                                                   unsigned generation) {
  return WaitAnalysis(code, graph, generation).run();
}

std::string spellWait(Counter counter, uint32_t count, unsigned generation) {
  using Names = std::array<std::string_view, model::counterCount>;
  constexpr Names combined{"vm", "vs", "vm", "vm", "lgkm", "lgkm", "exp"};
  constexpr Names separate{"load", "store", "sample", "bvh", "ds", "km", "exp"};
  auto index = static_cast<size_t>(counter);
  return generation >= 12 ? fmt::format("s_wait_{}cnt {}", separate.at(index), count)
                          : fmt::format("s_waitcnt {}cnt({})", combined.at(index), count);
}

} // namespace kloupe::analysis
