#include "render/graph/wording.h"

#include "model/toolkit.h"
#include "render/resources.h"
#include "render/spill_lines.h"
#include "support/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace kloupe::render {
namespace {

using analysis::BlockId;
using analysis::FunctionAnalysis;
using analysis::Uniformity;

bool startsCharacter(char byte) { return (byte & 0xc0) != 0x80; }

std::string describeBranches(const FunctionAnalysis &function) {
  auto uniform = std::ranges::count(function.branches, Uniformity::Uniform);
  auto divergent = std::ranges::count(function.branches, Uniformity::Divergent);
  if (uniform + divergent == 0)
    return {};
  return fmt::format("{} uniform, {} may diverge", uniform, divergent);
}

std::string describePeaks(const FunctionAnalysis &function) {
  auto busiest = std::ranges::max_element(function.code, {}, &model::Instruction::liveRegisters);
  if (!function.code.empty() && busiest->liveRegisters > 0)
    return fmt::format("{} at {}", counted(busiest->liveRegisters, "register"),
                       placeOf(function, busiest - function.code.begin()));
  if (!function.liveness || function.code.empty())
    return {};
  const analysis::Liveness &live = *function.liveness;
  std::string text = fmt::format(
      "{} at {}, {} at {}", counted(live.peak.vgprs, "VGPR"), placeOf(function, live.vgprPeakAt),
      counted(live.peak.sgprs, "SGPR"), placeOf(function, live.sgprPeakAt));
  return live.peak.agprs > 0 ? text + ", " + counted(live.peak.agprs, "AGPR") : text;
}

} // namespace

size_t columnsOf(std::string_view text) { return std::ranges::count_if(text, startsCharacter); }

std::string shortened(std::string_view text, size_t columns) {
  if (columnsOf(text) <= columns)
    return std::string(text);
  size_t end = 0;
  for (size_t seen = 0; !startsCharacter(text[end]) || ++seen < columns;)
    ++end;
  return std::string(text.substr(0, end)) + "…";
}

bool maySpill(const FunctionAnalysis &function, const model::Instruction &instruction) {
  if (instruction.access == model::Access::None)
    return false;
  if (instruction.space == model::Space::Private)
    return true;
  // Compilers also reach AMD's scratch through a buffer, and a spill's place there is a constant.
  const auto vectors =
      std::ranges::count(instruction.reads, model::RegisterFile::Vgpr, &model::Registers::file);
  return function.function.resources.scratchBytes.value_or(0) > 0 &&
         instruction.mnemonic.starts_with("buffer_") &&
         vectors == (instruction.access == model::Access::Store ? 1 : 0);
}

std::string placeOf(const FunctionAnalysis &function, uint32_t instruction) {
  const model::Instruction &at = function.code[instruction];
  if (function.module.isa == model::Isa::Ptx)
    return fmt::format("line {}", at.textLine);
  return fmt::format("0x{:x}", at.address);
}

std::string placeOfBlock(const FunctionAnalysis &function, BlockId block) {
  uint32_t first = function.graph.blocks[block].first;
  return function.code[first].label.empty() ? placeOf(function, first) : function.code[first].label;
}

std::string operandsOf(const FunctionAnalysis &function, const model::Instruction &instruction) {
  if (instruction.flow == model::Flow::Branch && instruction.targetAt >= 0)
    if (auto target = analysis::instructionAt(function.code, instruction.targets.at(0)))
      return fmt::format("{}B{}", instruction.operands.substr(0, instruction.targetAt),
                         function.graph.blockOf(*target));
  return instruction.operands;
}

std::string textOf(const FunctionAnalysis &function, const model::Instruction &instruction) {
  return std::string(trim(fmt::format("{} {} {}", instruction.guard, instruction.mnemonic,
                                      operandsOf(function, instruction))));
}

std::optional<model::SourcePosition> mainPosition(const FunctionAnalysis &function,
                                                  analysis::Code code) {
  std::map<std::pair<uint32_t, uint32_t>, uint32_t> votes;
  std::optional<model::SourcePosition> best;
  uint32_t most = 0;
  for (const model::Instruction &instruction : code) {
    const model::LineRow *row = function.function.lines.find(instruction.address);
    if (!row)
      continue;
    const model::SourcePosition &position = usersPosition(*row, function.module.sourceFiles);
    if (++votes[{position.file, position.line}] > most) {
      ++most;
      best = position;
    }
  }
  return best;
}

std::string blockList(std::span<const BlockId> blocks, size_t mostRuns) {
  std::vector<std::string> runs;
  while (!blocks.empty() && runs.size() < mostRuns) {
    size_t length = 1;
    while (length < blocks.size() && blocks[length] == blocks[0] + length)
      ++length;
    length = length == 2 && mostRuns > 1 ? 1 : length;
    runs.push_back(length == 1 ? fmt::format("B{}", blocks[0])
                               : fmt::format("B{}–B{}", blocks[0], blocks[length - 1]));
    blocks = blocks.subspan(length);
  }
  return join(runs, ", ") + (blocks.empty() ? "" : fmt::format(" and {} more", blocks.size()));
}

std::string describeLoop(const analysis::LoopNest &nest, analysis::LoopId loop) {
  const analysis::Loop &found = nest.loops[loop];
  std::string text = fmt::format("loop {}: {}, {}", loop, counted(found.blocks, "block"),
                                 counted(found.instructions, "instruction"));
  if (!found.irreducible())
    return text;
  std::vector<BlockId> entries = found.entries;
  std::ranges::sort(entries);
  return fmt::format("{}; irreducible, entered at {}", text, blockList(entries, 4));
}

std::string_view whyUnreached(const FunctionAnalysis &function, BlockId block) {
  if (function.graph.blocks[block].reachable)
    return {};
  if (function.isAlignment(block))
    return "alignment";
  return function.graph.hasUnknownTargets ? "no known way in" : "unreachable";
}

std::string describeKind(const FunctionAnalysis &function) {
  std::string text = function.function.kernel ? "kernel" : "function";
  if (function.isNvidia())
    text += function.module.isa == model::Isa::Ptx ? ", PTX" : ", SASS";
  return function.module.arch.empty() ? text : text + ", " + function.module.arch;
}

std::string describeSize(const FunctionAnalysis &function) {
  const analysis::FlowGraph &graph = function.graph;
  std::string text =
      counted(function.code.size(), "instruction") + ", " + counted(graph.size(), "block");
  size_t unreached = 0;
  for (BlockId id = 0; id < graph.size(); ++id)
    unreached += !graph.blocks[id].reachable && !function.isAlignment(id);
  if (unreached > 0)
    text += fmt::format(" ({} {})", unreached,
                        graph.hasUnknownTargets ? "with no known way in" : "unreachable");
  if (!function.loops.loops.empty())
    text += ", " + counted(function.loops.loops.size(), "loop");
  if (auto count = std::ranges::count_if(function.loops.loops, &analysis::Loop::irreducible))
    text += fmt::format(" ({} irreducible)", count);
  return text;
}

model::Properties describeStatistics(const FunctionAnalysis &function) {
  model::Properties statistics{
      {"mix", function.mix.describeUnits()},
      {"memory", function.mix.describeMemory(function.isNvidia())},
      {"branches", describeBranches(function)},
      {"resources", describeResources(function.module, function.function.resources, Zeros::Hidden)},
      {"peak live", describePeaks(function)},
      {"occupancy", function.occupancy ? function.occupancy->describe() : ""},
      {"next step", function.occupancy ? function.occupancy->describeGain() : ""}};
  std::ranges::move(describeSpills(function), std::back_inserter(statistics));
  std::erase_if(statistics, [](const model::Property &item) { return item.value.empty(); });
  return statistics;
}

} // namespace kloupe::render
