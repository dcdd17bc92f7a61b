// A forward dataflow analysis over the loads in flight. Each has the number of operations that have
// followed it, in the sense of wait_rules.h; where paths meet, the fewest.
#include "analysis/verify/waits.h"

#include "analysis/register_set.h"
#include "model/amd_operands.h"

#include <algorithm>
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
  Order order = Order::Any;
  bool sameLanes = true; ///< Nothing has written exec since the load.
  uint8_t later = 0;     ///< Operations that were issued after it and cannot finish before it.

  auto key() const { return std::tuple(slot, counter, order, sameLanes); }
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

/// As in v1.l or v1.h.
bool namesHalf(const Instruction &instruction) {
  const model::AmdOperands *operands = instruction.amd.get();
  auto isHalf = [](const model::AmdOperand &operand) {
    return operand.part != model::AmdPart::Whole;
  };
  return operands && !operands->sdwa &&
         (isHalf(operands->result) || std::ranges::any_of(operands->sources, isHalf));
}

class WaitAnalysis {
public:
  WaitAnalysis(Code instructions, const FlowGraph &flow, const WaitRules &gpu)
      : code(instructions), graph(flow), rules(gpu), atStart(flow.size()),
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

  void wait(State &state, const Instruction &instruction) const {
    std::erase_if(state, [&](const InFlight &load) {
      return load.later >=
             std::min<uint32_t>(instruction.waits[load.counter], rules.capacityOf(load.counter));
    });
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
    for (InFlight &load : state)
      if (rules.follows(instruction, load.order, load.counter))
        ++load.later;
    forEachTracked(instruction.writes, [&](uint32_t slot) {
      include(state, {index, static_cast<uint16_t>(slot), WaitRules::counterOfResult(instruction),
                      rules.orderOf(instruction)});
    });
  }

  /// The two sides of an if may fill different lanes of one register, and AMD's compiler does not
  /// wait between them.
  bool mayOverwrite(const Instruction &instruction, const InFlight &load) const {
    return !load.sameLanes || rules.landsAfter(instruction, code[load.load]);
  }

  /// Registers are tracked whole. A load of one half only passes the other half on, and a use of
  /// one half may not be of the half that is being loaded.
  bool concernsOtherHalf(const Instruction &instruction, const InFlight &load) const {
    bool isDestination = false;
    forEachSlot(instruction.writes, [&](uint32_t slot) { isDestination |= slot == load.slot; });
    if (isDestination && contains(instruction.mnemonic, "d16") && instruction.counters != 0 &&
        WaitRules::counterOfResult(instruction) == load.counter)
      return true;
    return contains(code[load.load].mnemonic, "d16") && namesHalf(instruction);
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
  const WaitRules &rules;
  std::vector<State> atStart; ///< By block.
  std::vector<bool> loadReported;
};

} // namespace

std::optional<std::vector<EarlyUse>> findEarlyUses(Code code, const FlowGraph &graph,
                                                   const WaitRules &rules) {
  return WaitAnalysis(code, graph, rules).run();
}

} // namespace kloupe::analysis
