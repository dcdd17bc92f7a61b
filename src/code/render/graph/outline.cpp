#include "render/graph/outline.h"

#include "formats/demangle.h"
#include "render/graph/wording.h"
#include "render/source_texts.h"
#include "support/terminal.h"
#include "support/text.h"

#include <algorithm>

namespace kloupe::render {
namespace {

using analysis::BlockId;
using analysis::LoopId;
using analysis::Uniformity;
using model::Flow;

/// Deeper nests are still listed in order, but take no more room.
constexpr size_t deepestIndent = 16;

std::string repeated(std::string_view piece, size_t depth) {
  std::string text;
  for (size_t level = 0; level < std::min(depth, deepestIndent); ++level)
    text += piece;
  return text;
}

std::string padded(const std::string &text, size_t columns) {
  return text + std::string(columns - std::min(columns, columnsOf(text)), ' ');
}

class Outliner {
public:
  Outliner(Output &target, const analysis::FunctionAnalysis &analysed, const SourceTexts &texts)
      : output(target), function(analysed), sources(texts), colour(target.colour()) {}

  void write() {
    output.print("{}  {}\n  {}\n",
                 styled(printable(formats::demangle(function.function.name)), Style::Bold, colour),
                 printable("(" + describeKind(function) + ")"), describeSize(function));
    for (const model::Property &statistic : describeStatistics(function))
      output.print("  {} {}\n", styled(padded(statistic.name, 10), Style::Dim, colour),
                   printable(statistic.value));
    output.write("\n");
    collectLines();
    std::array<size_t, 4> widths{};
    for (const Line &line : lines)
      for (size_t column = 0; !line.isLoop && column < widths.size(); ++column)
        widths[column] =
            std::max(widths[column], std::min<size_t>(columnsOf(line.cells[column]), 40));
    for (const Line &line : lines)
      writeLine(line, widths);
  }

private:
  struct Line {
    std::array<std::string, 4> cells; ///< Block, place, source, exits.
    std::string remarks;
    uint32_t size = 0;
    bool isLoop = false;
  };

  void writeLine(const Line &line, const std::array<size_t, 4> &widths) {
    if (line.isLoop)
      return output.print("  {}\n", styled(line.cells[0], Style::Magenta, colour));
    std::string text =
        fmt::format("{}  {} {:>4}  ", padded(line.cells[0], widths[0]),
                    styled(padded(line.cells[1], widths[1]), Style::Dim, colour), line.size);
    if (widths[2] > 0)
      text += styled(padded(line.cells[2], widths[2]), Style::Green, colour) + "  ";
    if (line.remarks.empty())
      output.print("  {}{}\n", text, line.cells[3]);
    else
      output.print("  {}{}  {}\n", text, padded(line.cells[3], widths[3]), line.remarks);
  }

  /// Blocks come in code order, except that a loop's blocks stand together, its header first.
  void collectLines() {
    const analysis::LoopNest &nest = function.loops;
    const size_t top = nest.loops.size();
    std::vector<std::vector<BlockId>> members(top + 1);
    for (BlockId id = 0; id < function.graph.size(); ++id) {
      LoopId loop = nest.isHeader(id) ? nest.loops[nest.innermost[id]].parent : nest.innermost[id];
      members[std::min<size_t>(loop, top)].push_back(id);
    }
    std::vector<std::span<const BlockId>> open{members[top]};
    while (!open.empty()) {
      if (open.back().empty()) {
        open.pop_back();
        continue;
      }
      BlockId id = open.back().front();
      open.back() = open.back().subspan(1);
      if (nest.isHeader(id)) {
        lines.push_back({.cells = {repeated("│ ", open.size() - 1) + "┌ " +
                                   describeLoop(nest, nest.innermost[id])},
                         .isLoop = true});
        open.emplace_back(members[nest.innermost[id]]);
      }
      addBlock(id, open.size() - 1);
    }
  }

  void addBlock(BlockId id, size_t depth) {
    auto position = mainPosition(function, function.codeOf(id));
    lines.push_back({.cells = {fmt::format("{}B{}", repeated("│ ", depth), id),
                               printable(placeOfBlock(function, id)),
                               position ? printable(sources.location(*position)) : "", exits(id)},
                     .remarks = remarks(id),
                     .size = function.graph.blocks[id].size()});
  }

  std::string exits(BlockId id) const {
    constexpr size_t mostTargets = 12;
    const analysis::Block &block = function.graph.blocks[id];
    const model::Instruction &last = function.lastOf(id);
    std::vector<std::string> ways;
    if (last.flow == Flow::Return || last.flow == Flow::Stop)
      ways.push_back(printable(last.mnemonic));
    else if (last.flow == Flow::Branch && block.leaves)
      ways.emplace_back(last.targets.empty() ? "→ unknown" : "→ outside");
    for (BlockId successor :
         std::span(block.successors).first(std::min(block.successors.size(), mostTargets)))
      ways.push_back(
          fmt::format("{} B{}", function.loops.isBackEdge(id, successor) ? "↑" : "→", successor));
    if (block.successors.size() > mostTargets)
      ways.push_back(fmt::format("{} more", block.successors.size() - mostTargets));
    if (analysis::fallsThrough(last) && id + 1 == function.graph.size())
      ways.emplace_back("off the end");
    return join(ways, last.conditional && ways.size() == 2 ? " else " : ", ");
  }

  std::string remarks(BlockId id) const {
    std::vector<std::string> pieces;
    auto add = [&](std::string_view text, Style style) {
      if (!text.empty())
        pieces.push_back(styled(text, style, colour));
    };
    add(whyUnreached(function, id), Style::Dim);
    if (function.branches[id] == Uniformity::Uniform)
      add("uniform", Style::Green);
    if (function.branches[id] == Uniformity::Divergent)
      add("may diverge", Style::Red);
    analysis::Mix mix(function.codeOf(id));
    if (mix.of(model::Unit::Barrier) > 0)
      add(counted(mix.of(model::Unit::Barrier), "barrier"), Style::Yellow);
    add(mix.describeMemory(function.isNvidia()), Style::Blue);
    if (auto calls = std::ranges::count(function.codeOf(id), Flow::Call, &model::Instruction::flow))
      add(counted(calls, "call"), Style::Magenta);
    return join(pieces, "; ");
  }

  Output &output;
  const analysis::FunctionAnalysis &function;
  const SourceTexts &sources;
  bool colour;
  std::vector<Line> lines;
};

std::string remarksOnCall(const analysis::CallNode &node, uint32_t sites, bool listedBefore) {
  std::vector<std::string> remarks;
  if (sites > 1)
    remarks.push_back(counted(sites, "site"));
  if (node.kernel)
    remarks.emplace_back("kernel");
  remarks.push_back(node.defined ? counted(node.instructions, "instruction") : "external");
  if (node.recursive)
    remarks.emplace_back("recursive");
  if (node.unknownCalls > 0)
    remarks.push_back(counted(node.unknownCalls, "indirect call"));
  if (listedBefore && !node.calls.empty())
    remarks.emplace_back("see above");
  return "(" + join(remarks, ", ") + ")";
}

} // namespace

void writeOutline(Output &output, const analysis::FunctionAnalysis &function,
                  const SourceTexts &sources) {
  Outliner(output, function, sources).write();
}

void writeModuleHeading(Output &output, const model::Module &module) {
  std::string heading =
      fmt::format("{}: {}{}{}, {}", module.name, module.format, module.arch.empty() ? "" : " for ",
                  module.arch, counted(module.functions.size(), "function"));
  output.print("{}\n", styled(printable(heading), Style::Cyan, output.colour()));
}

void writeCallTree(Output &output, const analysis::CallGraph &calls) {
  std::vector<bool> listed(calls.nodes.size());
  auto writeTree = [&](uint32_t root) {
    std::vector<std::pair<analysis::Call, size_t>> pending{{{root, 1}, 0}};
    while (!pending.empty()) {
      auto [call, depth] = pending.back();
      pending.pop_back();
      const analysis::CallNode &node = calls.nodes[call.callee];
      output.print("{}{}{}  {}\n", repeated("  ", depth), depth > 0 ? "→ " : "",
                   printable(formats::demangle(node.name)),
                   styled(remarksOnCall(node, call.sites, listed[call.callee]), Style::Dim,
                          output.colour()));
      for (size_t index = node.calls.size(); !listed[call.callee] && index-- > 0;)
        pending.emplace_back(node.calls[index], depth + 1);
      listed[call.callee] = true;
    }
  };
  // The second round finds functions that only call each other.
  for (bool anyRoot : {false, true})
    for (uint32_t index = 0; index < calls.nodes.size(); ++index)
      if (!listed[index] && (anyRoot || !calls.nodes[index].called))
        writeTree(index);
}

} // namespace kloupe::render
