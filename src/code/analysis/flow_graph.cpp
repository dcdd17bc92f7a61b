#include "analysis/flow_graph.h"

#include "analysis/depth_first.h"

#include <algorithm>

namespace kloupe::analysis {
namespace {

using model::Flow;

std::vector<Block> splitIntoBlocks(Code code) {
  std::vector<bool> starts(code.size() + 1);
  starts.front() = true;
  std::vector<uint64_t> targets;
  for (size_t index = 0; index < code.size(); ++index) {
    if (endsBlock(code[index]))
      starts[index + 1] = true;
    if (code[index].flow == Flow::Branch)
      targets.insert(targets.end(), code[index].targets.begin(), code[index].targets.end());
  }
  std::ranges::sort(targets);
  std::vector<Block> blocks;
  for (uint32_t index = 0; index < code.size(); ++index) {
    if (starts[index] || std::ranges::binary_search(targets, code[index].address))
      blocks.push_back({.first = index});
    blocks.back().end = index + 1;
  }
  return blocks;
}

/// Blocks must be connected in ascending order.
void connect(FlowGraph &graph, Code code, BlockId from) {
  Block &block = graph.blocks[from];
  auto addEdge = [&](BlockId to) {
    std::vector<BlockId> &predecessors = graph.blocks[to].predecessors;
    if (!predecessors.empty() && predecessors.back() == from)
      return;
    predecessors.push_back(from);
    block.successors.push_back(to);
  };
  const model::Instruction &last = code[block.last()];
  block.leaves = last.flow == Flow::Return || last.flow == Flow::Stop;
  if (last.flow == Flow::Branch) {
    block.leaves = last.targets.empty();
    for (uint64_t target : last.targets) {
      if (std::optional<BlockId> found = graph.blockAt(target))
        addEdge(*found);
      else
        block.leaves = true;
    }
  }
  if (!fallsThrough(last))
    return;
  if (from + 1 < graph.size())
    addEdge(from + 1);
  else
    block.leaves = true;
}

} // namespace

FlowGraph::FlowGraph(Code code) : blocks(splitIntoBlocks(code)) {
  for (BlockId id = 0; id < size(); ++id)
    entries.emplace_back(code[blocks[id].first].address, id);
  std::ranges::sort(entries);
  for (BlockId id = 0; id < size(); ++id)
    connect(*this, code, id);
  order = searchFromEntry(*this).postorder;
  std::ranges::reverse(order);
  for (BlockId id : order) {
    blocks[id].reachable = true;
    const model::Instruction &last = code[blocks[id].last()];
    hasUnknownTargets |= last.flow == Flow::Branch && last.targets.empty();
  }
}

BlockId FlowGraph::blockOf(uint32_t instruction) const {
  return static_cast<BlockId>(std::ranges::upper_bound(blocks, instruction, {}, &Block::end) -
                              blocks.begin());
}

std::optional<BlockId> FlowGraph::blockAt(uint64_t address) const {
  auto found = std::ranges::lower_bound(entries, std::pair(address, BlockId{0}));
  if (found == entries.end() || found->first != address)
    return std::nullopt;
  return found->second;
}

std::optional<uint32_t> instructionAt(Code code, uint64_t address) {
  auto found = std::ranges::lower_bound(code, address, {}, &model::Instruction::address);
  if (found == code.end() || found->address != address)
    return std::nullopt;
  return static_cast<uint32_t>(found - code.begin());
}

} // namespace kloupe::analysis
