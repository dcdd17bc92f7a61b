#include "render/spill_lines.h"

#include "render/source_texts.h"
#include "support/text.h"

#include <algorithm>
#include <map>

namespace kloupe::render {
namespace {

using analysis::FunctionAnalysis;
using Spill = analysis::Spills::Spill;

struct SpillLine {
  std::string file; ///< Empty, and the line 0, where there is no line table.
  uint32_t line = 0;
  uint64_t address = 0; ///< Of the first spill.
  uint32_t stores = 0;
  uint32_t reloads = 0;
  uint32_t mostLive = 0;
  uint32_t loopDepth = 0;
};

/// Compilers often give a spill no line. A store follows what made the value, and a reload comes
/// before what needs it. Code that was inlined from another file counts for the line of its call.
model::SourcePosition positionOf(const FunctionAnalysis &function, const Spill &spill) {
  constexpr uint32_t reach = 64;
  const model::LineRow *row = nullptr;
  for (uint32_t step = 0; step < reach && !row; ++step)
    if (uint32_t index = spill.isReload ? spill.instruction + step : spill.instruction - step;
        index < function.code.size())
      row = function.function.lines.find(function.code[index].address);
  if (!row)
    return {};
  model::SourcePosition position = row->position;
  for (const model::InlinedCall &call : row->inlinedAt)
    if (position.file != row->inlinedAt.back().site.file && isInSource(call))
      position = call.site;
  return position;
}

/// Those in the deepest loops first, then the largest. Without lines, there is one for each block.
std::vector<SpillLine> spillLines(const FunctionAnalysis &function) {
  std::map<std::pair<uint32_t, uint32_t>, SpillLine> byPlace;
  const std::vector<model::SourceFile> &files = function.module.sourceFiles;
  for (const Spill &spill : function.spills.all) {
    model::SourcePosition at = positionOf(function, spill);
    analysis::BlockId block = function.graph.blockOf(spill.instruction);
    bool hasLine = at.line != 0 && at.file < files.size();
    SpillLine &line =
        byPlace
            .try_emplace(hasLine ? std::pair(at.file, at.line) : std::pair(block, 0U),
                         SpillLine{hasLine ? files[at.file].path : "", hasLine ? at.line : 0,
                                   function.code[spill.instruction].address})
            .first->second;
    ++(spill.isReload ? line.reloads : line.stores);
    line.mostLive = std::max(line.mostLive, function.liveAt(spill.instruction));
    line.loopDepth = std::max(line.loopDepth, function.loops.depthOf(block));
  }
  std::vector<SpillLine> lines;
  for (auto &entry : byPlace)
    lines.push_back(std::move(entry.second));
  std::ranges::sort(lines, std::greater(), [](const SpillLine &line) {
    return std::tuple(line.loopDepth, line.stores + line.reloads, ~line.address);
  });
  return lines;
}

std::string describeCounts(uint64_t stores, uint64_t reloads) {
  return counted(stores, "store") + ", " + counted(reloads, "reload");
}

} // namespace

model::Properties describeSpills(const FunctionAnalysis &function) {
  constexpr size_t mostLines = 5;
  const analysis::Spills &spills = function.spills;
  model::Properties facts;
  if (!spills.all.empty()) {
    size_t reloads = std::ranges::count(spills.all, true, &Spill::isReload);
    size_t inLanes = std::ranges::count(spills.all, true, &Spill::toLane);
    facts.push_back({"spills", describeCounts(spills.all.size() - reloads, reloads)});
    if (inLanes > 0)
      facts.back().value += fmt::format("; {} of them move SGPRs to or from a VGPR", inLanes);
  }
  std::vector<SpillLine> lines = spillLines(function);
  for (const SpillLine &line : std::span(lines).first(std::min(lines.size(), mostLines))) {
    std::string text =
        fmt::format("{}: {}",
                    line.line != 0 ? fmt::format("{}:{}", baseName(line.file), line.line)
                                   : fmt::format("{:#x}", line.address),
                    describeCounts(line.stores, line.reloads));
    if (line.loopDepth > 0)
      text += line.loopDepth == 1 ? ", in a loop" : fmt::format(", in {} loops", line.loopDepth);
    if (line.mostLive > 0)
      text += fmt::format("; up to {} live",
                          counted(line.mostLive, function.isNvidia() ? "register" : "VGPR"));
    facts.push_back({"spills at", text});
  }
  if (lines.size() > mostLines)
    facts.push_back({"spills at", counted(lines.size() - mostLines, "more place") +
                                      "; 'kloupe cfg --json' lists all"});
  if (spills.arrayAccesses > 0)
    facts.push_back({"arrays", fmt::format("{} of private memory, for arrays or the stack",
                                           counted(spills.arrayAccesses, "use"))});
  return facts;
}

void writeSpillsField(Json &json, const FunctionAnalysis &function) {
  if (function.spills.all.empty() && function.spills.arrayAccesses == 0)
    return;
  json.object("spills", [&] {
    json.array("addresses", [&] {
      for (const Spill &spill : function.spills.all)
        json.value(function.code[spill.instruction].address);
    });
    json.field("array_accesses", function.spills.arrayAccesses);
    json.array("lines", [&] {
      for (const SpillLine &line : spillLines(function))
        json.object([&] {
          json.field("file", line.file);
          json.field("line", line.line);
          json.field("address", line.address);
          json.field("stores", line.stores);
          json.field("reloads", line.reloads);
          json.field("most_live", line.mostLive);
          json.field("loop_depth", line.loopDepth);
        });
    });
  });
}

} // namespace kloupe::render
