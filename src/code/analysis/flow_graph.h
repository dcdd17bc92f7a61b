// Basic blocks and their edges, for every instruction set.
#pragma once

#include "model/instruction.h"

#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <vector>

namespace kloupe::analysis {

/// A function's instructions, as its decoder gives them: in address order, except on TeraScale.
using Code = std::span<const model::Instruction>;

using BlockId = uint32_t;
constexpr BlockId noBlock = std::numeric_limits<BlockId>::max();

struct Block {
  uint32_t first = 0; ///< Index of the first instruction.
  uint32_t end = 0;   ///< One past the last.
  /// Each once: a branch's targets in its own order, then the next block.
  std::vector<BlockId> successors;
  std::vector<BlockId> predecessors; ///< Each once, ascending.
  bool reachable = false;
  /// Control can leave the function here: by a return or a trap, guarded or not, by a branch to
  /// a place that is unknown or is no instruction of this function, or by running off the end.
  bool leaves = false;

  uint32_t last() const { return end - 1; }
  uint32_t size() const { return end - first; }
  /// Its instructions among those of its function.
  Code of(Code function) const { return function.subspan(first, size()); }
};

/// Blocks are in code order and the first is the entry. A block ends at a branch, return or trap,
/// or before a branch target; a call does not end it. There is no artificial exit block.
struct FlowGraph {
  explicit FlowGraph(Code code);

  BlockId size() const { return static_cast<BlockId>(blocks.size()); }
  /// The block that holds the instruction with this index.
  BlockId blockOf(uint32_t instruction) const;
  /// The block that a branch to `address` enters, if it stays in the function.
  std::optional<BlockId> blockAt(uint64_t address) const;

  std::vector<Block> blocks; ///< None for an empty function.
  /// The reachable blocks in reverse postorder: each before its successors, back edges aside.
  std::vector<BlockId> order;
  /// A reachable branch has unknown targets, so blocks that seem unreachable may not be.
  bool hasUnknownTargets = false;

private:
  std::vector<std::pair<uint64_t, BlockId>> entries; ///< The address of each block, ascending.
};

/// The index of the instruction that starts at `address`. Not for TeraScale code.
std::optional<uint32_t> instructionAt(Code code, uint64_t address);

/// Whether `instruction` is a branch, a return or a trap, guarded or not.
inline bool endsBlock(const model::Instruction &instruction) {
  return instruction.flow != model::Flow::Next && instruction.flow != model::Flow::Call;
}

/// Whether control can go on from `instruction` to the one after it.
inline bool fallsThrough(const model::Instruction &instruction) {
  return instruction.conditional || !endsBlock(instruction);
}

} // namespace kloupe::analysis
