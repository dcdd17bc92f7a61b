// What a picture of control flow says about each block.
#include "formats/demangle.h"
#include "model/toolkit.h"
#include "render/graph/picture.h"
#include "render/graph/wording.h"
#include "render/source_texts.h"
#include "support/text.h"

#include <fmt/core.h>

#include <algorithm>

namespace kloupe::render {
namespace {

using analysis::BlockId;
using analysis::LoopId;
using analysis::Uniformity;
using model::Instruction;
using NodeKind = Picture::NodeKind;
using RowKind = Picture::RowKind;

/// Graphviz slows down sharply on boxes nested deeper than this.
constexpr uint32_t deepestBox = 8;
/// With more instructions than this in one picture, blocks are shortened further.
constexpr uint32_t linesPerPicture = 100;

RowKind kindOf(const analysis::FunctionAnalysis &function, const Instruction &instruction) {
  if (instruction.unit == model::Unit::Barrier)
    return RowKind::Barrier;
  if (instruction.flow == model::Flow::Call)
    return RowKind::Call;
  if (instruction.unit == model::Unit::Matrix)
    return RowKind::Matrix;
  if (maySpill(function, instruction))
    return RowKind::Spill;
  // Arguments and constants are read everywhere; marking them would hide the accesses that cost.
  bool marked = instruction.access != model::Access::None &&
                instruction.space != model::Space::Constant &&
                instruction.space != model::Space::None;
  return marked ? RowKind::Memory : RowKind::Code;
}

/// Which instructions of a long block to show: its two ends, the first of each marked kind,
/// then barriers, calls, spills, matrix instructions and memory accesses, then more of its start.
std::vector<bool> chooseLines(std::span<const RowKind> code, size_t most) {
  std::vector<bool> shown(code.size(), code.size() <= most + 2);
  size_t left = most;
  auto show = [&](size_t index) {
    if (left > 0 && !shown[index]) {
      shown[index] = true;
      --left;
    }
  };
  for (size_t index = 0; index < std::min(most / 6 + 1, code.size()); ++index) {
    show(code.size() - 1 - index);
    show(index);
  }
  for (RowKind kind : {RowKind::Barrier, RowKind::Call, RowKind::Spill, RowKind::Matrix})
    if (auto first = std::ranges::find(code, kind); first != code.end())
      show(first - code.begin());
  for (RowKind kind :
       {RowKind::Barrier, RowKind::Call, RowKind::Spill, RowKind::Matrix, RowKind::Memory}) {
    const size_t spared = kind == RowKind::Barrier || kind == RowKind::Call ? 0 : most / 4;
    for (size_t index = 0; index < code.size() && left > spared; ++index)
      if (code[index] == kind)
        show(index);
  }
  for (size_t index = 0; index < code.size(); ++index)
    show(index);
  for (size_t index = 1; index + 1 < code.size(); ++index)
    if (shown[index - 1] && shown[index + 1])
      shown[index] = true;
  return shown;
}

class FlowPainter {
public:
  FlowPainter(const analysis::FunctionAnalysis &analysed, SourceTexts &texts,
              const PictureOptions &chosen)
      : function(analysed), sources(texts), options(chosen), folded(fold(analysed, chosen.limits)) {
  }

  Picture paint() {
    picture.title = shortened(formats::demangle(function.function.name), 90);
    picture.captions = {describeKind(function) + ": " + describeSize(function)};
    for (const model::Property &statistic : describeStatistics(function))
      if (statistic.name != "mix" && statistic.name != "memory")
        picture.captions.push_back(statistic.name + ": " + statistic.value);
    picture.edges = folded.edges;
    fitLinesToPicture();
    for (const FoldedNode &node : folded.nodes)
      addNode(node);
    if (picture.nodes.empty())
      picture.nodes.push_back({.kind = NodeKind::Absent, .name = "empty", .title = "no code"});
    picture.folded = describeFolding(picture.nameUndrawnEdges(options.columns));
    return std::move(picture);
  }

private:
  void fitLinesToPicture() {
    constexpr uint32_t fewestLines = 4;
    const uint64_t budget = uint64_t{options.lines} * linesPerPicture;
    auto total = [&] {
      uint64_t lines = 0;
      for (const FoldedNode &node : folded.nodes)
        lines += std::min(function.graph.blocks[node.blocks[0]].size(), options.lines);
      return lines;
    };
    while (options.lines > fewestLines && total() > budget)
      --options.lines;
  }

  uint32_t boxOf(LoopId loop) {
    const std::vector<analysis::Loop> &loops = function.loops.loops;
    for (; loop != analysis::noLoop && loops[loop].depth > deepestBox; loop = loops[loop].parent)
      hasUnboxedLoops = true;
    if (loop == analysis::noLoop)
      return Picture::noBox;
    if (!boxes.contains(loop)) {
      uint32_t parent = boxOf(loops[loop].parent);
      boxes[loop] = static_cast<uint32_t>(picture.boxes.size());
      picture.boxes.push_back({describeLoop(function.loops, loop), parent, loops[loop].depth,
                               loops[loop].irreducible()});
    }
    return boxes[loop];
  }

  void addRow(Picture::Node &node, RowKind kind, std::string_view text) const {
    node.rows.push_back({kind, shortened(text, options.columns)});
  }

  void addNode(const FoldedNode &source) {
    BlockId first = source.blocks.front();
    const analysis::Block &block = function.graph.blocks[first];
    Picture::Node node{.name = fmt::format("B{}", first),
                       .title = blockList(source.blocks, 1),
                       .box = boxOf(source.around),
                       .blocks = source.blocks};
    if (source.blocks.size() > 1 || source.loops > 0) {
      describeGroup(node, source);
    } else {
      node.kind = first == 0                 ? NodeKind::Entry
                  : block.successors.empty() ? NodeKind::Exit
                                             : NodeKind::Plain;
      node.remark = shortened(placeOfBlock(function, first), options.columns / 2);
      if (options.lines == 0)
        addSummary(node);
      else
        addInstructions(node, function.codeOf(first));
      addEnding(node, first);
    }
    if (!block.reachable) {
      node.kind = NodeKind::Absent;
      node.title += fmt::format(" ({})", whyUnreached(function, first));
    }
    picture.nodes.push_back(std::move(node));
  }

  void describeGroup(Picture::Node &node, const FoldedNode &source) {
    node.kind = NodeKind::Folded;
    node.remark = counted(source.blocks.size(), "block");
    if (source.isOneLoop)
      node.remark = "a loop of " + node.remark;
    else if (source.loops > 0)
      node.remark += ", " + counted(source.loops, "loop");
    addSummary(node);
    auto divergent = std::ranges::count_if(
        source.blocks, [&](BlockId id) { return function.branches[id] == Uniformity::Divergent; });
    if (divergent > 0)
      addRow(node, RowKind::Divergent,
             fmt::format("{} {} may diverge", divergent, divergent == 1 ? "branch" : "branches"));
    ++groups;
    groupedBlocks += source.blocks.size();
    groupedLoops += source.loops;
  }

  void addSourceRow(Picture::Node &node, const model::SourcePosition &position) {
    std::string_view text = trim(sources.line(position));
    std::string file = shortened(sources.fileName(position.file), options.columns / 2);
    addRow(node, RowKind::Source,
           text.empty() ? fmt::format("{}:{}", file, position.line)
                        : fmt::format("{}: {}", position.line, text));
  }

  void addMemoryRows(Picture::Node &node, RowKind kind, const analysis::Mix &accesses) const {
    if (std::string memory = accesses.describeMemory(function.isNvidia()); !memory.empty())
      for (std::string_view use : split(memory, ','))
        addRow(node, kind, trim(use));
  }

  void addSummary(Picture::Node &node) {
    analysis::Mix mix;
    analysis::Mix marked;
    analysis::Mix spills;
    size_t calls = 0;
    for (BlockId id : node.blocks) {
      mix.add(function.codeOf(id));
      for (const Instruction &instruction : function.codeOf(id)) {
        calls += kindOf(function, instruction) == RowKind::Call;
        if (kindOf(function, instruction) == RowKind::Memory)
          marked.add({&instruction, 1});
        if (maySpill(function, instruction))
          spills.add({&instruction, 1});
      }
    }
    if (auto position = mainPosition(function, function.codeOf(node.blocks.front())))
      addSourceRow(node, *position);
    addRow(node, RowKind::Note, counted(mix.instructions, "instruction"));
    addMemoryRows(node, RowKind::Memory, marked);
    addMemoryRows(node, RowKind::Spill, spills);
    if (mix.of(model::Unit::Matrix) > 0)
      addRow(node, RowKind::Matrix, counted(mix.of(model::Unit::Matrix), "matrix instruction"));
    if (mix.of(model::Unit::Barrier) > 0)
      addRow(node, RowKind::Barrier, counted(mix.of(model::Unit::Barrier), "barrier"));
    if (calls > 0)
      addRow(node, RowKind::Call, counted(calls, "call"));
  }

  /// Optimized code goes back and forth between source lines; each is quoted once in a block.
  void addInstructions(Picture::Node &node, analysis::Code code) {
    std::vector<RowKind> kinds;
    for (const Instruction &instruction : code)
      kinds.push_back(kindOf(function, instruction));
    std::vector<bool> shown = chooseLines(kinds, options.lines);
    std::vector<std::pair<uint32_t, uint32_t>> quoted;
    for (size_t index = 0; index < code.size();) {
      size_t start = index;
      while (index < code.size() && !shown[index])
        ++index;
      if (index > start) {
        analysis::Mix hidden(code.subspan(start, index - start));
        addRow(node, RowKind::Note,
               fmt::format("⋯ {} more: {}", hidden.instructions, hidden.describeUnits()));
        if (auto spills = std::count(&kinds[start], kinds.data() + index, RowKind::Spill))
          addRow(node, RowKind::Spill, fmt::format("  of which {} spill or stack", spills));
        continue;
      }
      const Instruction &instruction = code[index++];
      if (const model::LineRow *row = function.function.lines.find(instruction.address)) {
        const model::SourcePosition &position = usersPosition(*row, function.module.sourceFiles);
        std::pair line(position.file, position.line);
        if (std::ranges::find(quoted, line) == quoted.end()) {
          quoted.push_back(line);
          addSourceRow(node, position);
        }
      }
      addRow(node, kinds[index - 1], textOf(function, instruction));
    }
    shortenedBlocks += std::ranges::count(shown, false) > 0;
  }

  void addEnding(Picture::Node &node, BlockId id) const {
    const Instruction &last = function.lastOf(id);
    const analysis::Block &block = function.graph.blocks[id];
    if (options.lines == 0 && analysis::endsBlock(last))
      addRow(node, RowKind::Code, textOf(function, last));
    if (last.flow == model::Flow::Branch && block.leaves)
      addRow(node, RowKind::Note,
             last.targets.empty() ? "→ targets unknown" : "→ out of the function");
    if (function.branches[id] == Uniformity::Uniform)
      addRow(node, RowKind::Uniform, "uniform");
    if (function.branches[id] == Uniformity::Divergent)
      addRow(node, RowKind::Divergent, "may diverge");
  }

  std::string describeFolding(const std::string &undrawnEdges) const {
    std::vector<std::string> pieces;
    if (groups > 0)
      pieces.push_back(fmt::format("{}{} into {}", counted(groupedBlocks, "block"),
                                   groupedLoops > 0 ? " with " + counted(groupedLoops, "loop") : "",
                                   counted(groups, "node")));
    if (shortenedBlocks > 0)
      pieces.push_back(counted(shortenedBlocks, "long block") + " shortened");
    if (!undrawnEdges.empty())
      pieces.push_back(undrawnEdges);
    if (hasUnboxedLoops)
      pieces.push_back(fmt::format("loops deeper than {} have no box", deepestBox));
    return join(pieces, "; ");
  }

  const analysis::FunctionAnalysis &function;
  SourceTexts &sources;
  PictureOptions options;
  FoldedGraph folded;
  Picture picture;
  std::map<LoopId, uint32_t> boxes;
  size_t groups = 0;
  size_t groupedBlocks = 0;
  size_t groupedLoops = 0;
  size_t shortenedBlocks = 0;
  bool hasUnboxedLoops = false;
};

} // namespace

Picture flowPicture(const analysis::FunctionAnalysis &function, SourceTexts &sources,
                    const PictureOptions &options) {
  return FlowPainter(function, sources, options).paint();
}

} // namespace kloupe::render
