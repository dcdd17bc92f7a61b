// A register varies if an instruction made it from %tid or the like, or from registers that vary.
// It also varies by control: where threads meet again after a divergent branch, they may disagree
// on every register that was written while they were apart.
//
// PTX reuses registers, so this is a forward data-flow problem: each block has the set of
// registers that may vary when it is entered. The sets only grow.
#include "analysis/uniformity.h"

#include "analysis/reconvergence.h"

#include <algorithm>
#include <set>

namespace kloupe::analysis {
namespace {

using model::Instruction;
using model::Variance;

/// Past these, the answer is that any branch may diverge.
constexpr uint64_t maxSetBits = uint64_t{1} << 31;
constexpr uint64_t maxSteps = uint64_t{1} << 25;
constexpr uint64_t maxLoopExits = uint64_t{1} << 21;

class Bits {
public:
  Bits() = default;
  explicit Bits(size_t count, bool value = false)
      : words((count + 63) / 64, value ? ~uint64_t{0} : 0) {}

  bool test(size_t index) const { return (words[index / 64] >> index % 64 & 1) != 0; }
  void set(size_t index, bool value = true) {
    uint64_t bit = uint64_t{1} << index % 64;
    words[index / 64] = value ? words[index / 64] | bit : words[index / 64] & ~bit;
  }
  /// Adds the bits of `other` that fit, and says whether any were new.
  bool add(const Bits &other) {
    uint64_t gained = 0;
    for (size_t at = 0, end = std::min(words.size(), other.words.size()); at < end; ++at) {
      gained |= other.words[at] & ~words[at];
      words[at] |= other.words[at];
    }
    return gained != 0;
  }
  /// Replaces the first bits with those of the shorter set `other`.
  void load(const Bits &other) { std::ranges::copy(other.words, words.begin()); }

private:
  std::vector<uint64_t> words;
};

bool chooses(Code code, const Block &block) {
  const Instruction &last = code[block.last()];
  return endsBlock(last) && (last.conditional || block.successors.size() > 1);
}

size_t idOf(const model::Registers &registers) {
  return registers.file == model::RegisterFile::Special ? 0 : size_t{registers.first} + 1;
}

class Solver {
public:
  Solver(Code instructions, const FlowGraph &flow, const LoopNest &loops)
      : code(instructions), graph(flow), nest(loops),
        reconvergence(flow, loops, [&](BlockId id) { return chooses(code, graph.blocks[id]); }),
        position(flow.size()), divergent(flow.size()) {
    for (uint32_t at = 0; at < graph.order.size(); ++at)
      position[graph.order[at]] = at;
    numberRegisters();
  }

  /// False if the function is too big.
  bool solve(bool kernel) {
    if (uint64_t{shared} * graph.size() > maxSetBits)
      return false;
    findWrites();
    atEntry.assign(graph.size(), Bits(shared));
    atEntry[0] = Bits(shared, !kernel);
    for (uint32_t at = 0; at < graph.order.size(); ++at)
      pending.insert(at);
    while (!pending.empty() && steps < maxSteps)
      visit(graph.order[pending.extract(pending.begin()).value()]);
    return pending.empty();
  }

  bool diverges(BlockId block) const { return divergent[block]; }

private:
  /// Only the registers that carry a value into some block need a place in the sets. They come
  /// first; the many temporaries follow, in `current` alone.
  void numberRegisters() {
    std::vector<BlockId> writtenIn;
    std::vector<bool> crosses;
    auto meet = [&](const model::Registers &registers) {
      size_t id = idOf(registers);
      if (id >= crosses.size()) {
        crosses.resize(2 * id + 1);
        writtenIn.resize(2 * id + 1, noBlock);
      }
      return id;
    };
    for (BlockId block : graph.order) {
      for (const Instruction &instruction : instructionsOf(block)) {
        for (const model::Registers &read : instruction.reads)
          if (size_t id = meet(read); writtenIn[id] != block)
            crosses[id] = true;
        for (const model::Registers &write : instruction.writes) {
          size_t id = meet(write);
          writtenIn[id] = block;
        }
      }
    }
    shared = std::ranges::count(crosses, true);
    uint32_t nextShared = 0;
    uint32_t nextTemporary = (shared + 63) / 64 * 64;
    for (bool isShared : crosses)
      slots.push_back(isShared ? nextShared++ : nextTemporary++);
    current = Bits(nextTemporary);
  }

  void findWrites() {
    blockWrites.resize(graph.size());
    loopWrites.assign(nest.loops.size(), Bits(shared));
    for (BlockId block : graph.order) {
      for (const Instruction &instruction : instructionsOf(block))
        for (const model::Registers &write : instruction.writes)
          if (uint32_t slot = slots[idOf(write)]; slot < shared)
            blockWrites[block].push_back(slot);
      if (nest.innermost[block] != noLoop)
        for (uint32_t slot : blockWrites[block])
          loopWrites[nest.innermost[block]].set(slot);
    }
    for (LoopId loop = nest.loops.size(); loop-- > 0;)
      if (nest.loops[loop].parent != noLoop)
        loopWrites[nest.loops[loop].parent].add(loopWrites[loop]);
  }

  Code instructionsOf(BlockId block) const { return graph.blocks[block].of(code); }

  bool varies(const Instruction &instruction) const {
    if (instruction.variance != Variance::FollowsInputs)
      return instruction.variance == Variance::PerThread;
    return std::ranges::any_of(instruction.reads, [&](const model::Registers &read) {
      return current.test(slots[idOf(read)]);
    });
  }

  void flowInto(BlockId block, const Bits &varying) {
    steps += 1 + shared / 1024;
    if (atEntry[block].add(varying))
      pending.insert(position[block]);
  }

  void visit(BlockId id) {
    const Block &block = graph.blocks[id];
    steps += block.size();
    current.load(atEntry[id]);
    bool lastVaries = false;
    for (const Instruction &instruction : instructionsOf(id)) {
      lastVaries = varies(instruction);
      for (const model::Registers &write : instruction.writes)
        current.set(slots[idOf(write)], lastVaries);
    }
    for (BlockId successor : block.successors)
      flowInto(successor, current);
    if (lastVaries && !divergent[id] && chooses(code, block)) {
      divergent[id] = true;
      spreadByControl(id);
    }
  }

  void spreadByControl(BlockId branch) {
    Bits writtenApart(shared);
    Reconvergence::Visitor visitor;
    visitor.ranBlock = [&](BlockId block) {
      for (uint32_t slot : blockWrites[block])
        writtenApart.set(slot);
    };
    visitor.ranLoop = [&](LoopId loop) { writtenApart.add(loopWrites[loop]); };
    visitor.meet = [&](BlockId block) { flowInto(block, writtenApart); };
    uint64_t walked = reconvergence.follow(branch, visitor); // The visitor adds to `steps` too.
    steps += walked;
  }

  Code code;
  const FlowGraph &graph;
  const LoopNest &nest;
  Reconvergence reconvergence;
  std::vector<uint32_t> position; ///< By block: its place in graph.order.

  std::vector<uint32_t> slots; ///< By register: its bit.
  uint32_t shared = 0;
  std::vector<std::vector<uint32_t>> blockWrites;
  std::vector<Bits> loopWrites;

  std::vector<Bits> atEntry;
  Bits current;
  std::set<uint32_t> pending; ///< Positions of blocks.
  std::vector<bool> divergent;
  uint64_t steps = 0;
};

} // namespace

std::vector<Uniformity> findUniformity(Code code, const FlowGraph &graph, const LoopNest &nest,
                                       bool kernel) {
  std::vector<Uniformity> result(graph.size(), Uniformity::NotABranch);
  if (graph.blocks.empty())
    return result;
  std::optional<Solver> solver;
  bool solved = Reconvergence::loopExits(graph, nest, maxLoopExits) <= maxLoopExits &&
                solver.emplace(code, graph, nest).solve(kernel);
  for (BlockId id = 0; id < graph.size(); ++id) {
    const Block &block = graph.blocks[id];
    const Instruction &last = code[block.last()];
    if (!chooses(code, block))
      continue;
    bool shown = solved && block.reachable && !solver->diverges(id);
    result[id] =
        shown || last.variance == Variance::Uniform ? Uniformity::Uniform : Uniformity::Divergent;
  }
  return result;
}

} // namespace kloupe::analysis
