#include "render/report/page_data.h"

#include "formats/demangle.h"
#include "render/graph/wording.h"
#include "render/source_texts.h"
#include "support/text.h"

#include <algorithm>
#include <cmath>

namespace kloupe::render {
namespace {

using analysis::BlockId;
using analysis::FunctionAnalysis;

template <typename Value> void writePair(Json &json, std::string_view first, const Value &second) {
  json.array([&] {
    json.value(first);
    json.value(second);
  });
}

/// As describeStatistics words them, with a link for each place.
void writePeaks(Json &json, const FunctionAnalysis &function) {
  const analysis::Liveness &live = *function.liveness;
  json.value(counted(live.peak.vgprs, "VGPR") + " at ");
  writePair(json, placeOf(function, live.vgprPeakAt), live.vgprPeakAt);
  json.value(fmt::format(", {} at ", counted(live.peak.sgprs, "SGPR")));
  writePair(json, placeOf(function, live.sgprPeakAt), live.sgprPeakAt);
  if (live.peak.agprs > 0)
    json.value(", " + counted(live.peak.agprs, "AGPR"));
}

void writeFacts(Json &json, const model::Properties &facts,
                const FunctionAnalysis *function = nullptr) {
  json.array("facts", [&] {
    for (const model::Property &fact : facts) {
      if (fact.name == "mix" || fact.name == "memory")
        continue;
      json.array([&] {
        json.value(fact.name);
        if (function && fact.name == "peak live")
          writePeaks(json, *function);
        else
          json.value(fact.value);
      });
    }
  });
}

/// The page draws with these figures, in a monospaced font of 11 pixels.
Size sizeOf(const Picture::Node &node) {
  constexpr double characterWidth = 6.65;
  constexpr double titleHeight = 22;
  constexpr double rowHeight = 16;
  constexpr double padding = 8;
  size_t columns = columnsOf(node.title) + 2 + columnsOf(node.remark);
  for (const Picture::Row &row : node.rows)
    columns = std::max(columns, columnsOf(row.text));
  return {std::ceil(static_cast<double>(columns) * characterWidth) + 2 * padding,
          titleHeight + static_cast<double>(node.rows.size()) * rowHeight + padding / 2};
}

void writeBounds(Json &json, const Rectangle &bounds) {
  json.list("bounds", std::array{std::lround(bounds.corner.x), std::lround(bounds.corner.y),
                                 std::lround(bounds.size.width), std::lround(bounds.size.height)});
}

void writeNode(Json &json, const Picture::Node &node) {
  constexpr std::array nodeKinds{"plain", "entry", "exit", "folded", "absent"};
  constexpr std::array rowKinds{"code", "source",  "note",      "memory", "barrier",
                                "call", "uniform", "divergent", "matrix", "spill"};
  json.field("kind", nodeKinds.at(static_cast<size_t>(node.kind)));
  json.field("title", node.title);
  json.field("remark", node.remark);
  json.array("rows", [&] {
    for (const Picture::Row &row : node.rows)
      writePair(json, rowKinds.at(static_cast<size_t>(row.kind)), row.text);
  });
  json.list("blocks", node.blocks);
}

void writeEdge(Json &json, const Edge &edge, std::span<const Point> points) {
  constexpr std::array kinds{"plain", "taken", "fall-through", "back"};
  json.field("from", edge.from);
  json.field("to", edge.to);
  json.field("kind", kinds.at(static_cast<size_t>(edge.kind)));
  json.array("points", [&] {
    for (const Point &point : points) {
      json.value(std::lround(point.x));
      json.value(std::lround(point.y));
    }
  });
}

/// `calls` is the call graph that the picture shows, if it shows one.
void writeGraph(Json &json, const Picture &picture, const Geometry &geometry,
                const analysis::CallGraph *calls) {
  auto writeEach = [&](std::string_view name, size_t count, const auto &write) {
    json.array(name, [&] {
      for (size_t index = 0; index < count; ++index)
        write(index);
    });
  };
  json.field("width", std::lround(geometry.size.width));
  json.field("height", std::lround(geometry.size.height));
  json.field("folded", picture.folded);
  writeEach("nodes", picture.nodes.size(), [&](size_t index) {
    json.object([&] {
      writeBounds(json, geometry.nodes[index]);
      writeNode(json, picture.nodes[index]);
      if (calls)
        json.field("symbol", calls->nodes.at(index).name);
    });
  });
  writeEach("boxes", picture.boxes.size(), [&](size_t index) {
    json.object([&] {
      writeBounds(json, geometry.boxes[index]);
      json.field("title", picture.boxes[index].title);
      json.field("irreducible", picture.boxes[index].irreducible);
    });
  });
  writeEach("edges", picture.edges.size(), [&](size_t index) {
    if (picture.edges[index].drawn)
      json.object([&] { writeEdge(json, picture.edges[index], geometry.edges[index]); });
  });
}

void writeOrigins(Json &json, const model::LineRow &row, size_t fileCount) {
  auto write = [&](const model::SourcePosition &position, const std::string *callee) {
    if (position.line == 0 || position.file >= fileCount)
      return;
    json.object([&] {
      json.field("file", position.file);
      json.field("line", position.line);
      if (callee)
        json.field("callee", formats::demangle(*callee));
    });
  };
  json.array("origins", [&] {
    write(row.position, nullptr);
    for (const model::InlinedCall &call : row.inlinedAt)
      if (isInSource(call))
        write(call.site, &call.callee);
  });
}

void writeJumps(Json &json, const FunctionAnalysis &function,
                const model::Instruction &instruction) {
  if (instruction.flow == model::Flow::Branch)
    json.array("targets", [&] {
      for (uint64_t target : instruction.targets)
        if (std::optional<BlockId> found = function.graph.blockAt(target))
          json.value(*found);
    });
  if (!instruction.callees.empty())
    json.list("callees", instruction.callees);
}

void writeInstruction(Json &json, const FunctionAnalysis &function, size_t index) {
  const model::Instruction &instruction = function.code[index];
  json.field("place", function.module.isa == model::Isa::Ptx
                          ? std::to_string(instruction.textLine)
                          : fmt::format("{:04x}", instruction.address));
  if (!instruction.guard.empty())
    json.field("guard", instruction.guard);
  json.field("mnemonic", instruction.mnemonic);
  // The page puts a link where the number of a target stood.
  bool linked = operandsOf(function, instruction) != instruction.operands;
  json.field(
      "operands",
      trim(std::string_view(instruction.operands).substr(0, linked ? instruction.targetAt : -1)));
  json.field("unit", analysis::nameOf(instruction.unit));
  if (maySpill(function, instruction))
    json.field("spill", true);
  writeJumps(json, function, instruction);
  if (const model::LineRow *row = function.function.lines.find(instruction.address))
    writeOrigins(json, *row, function.module.sourceFiles.size());
  if (function.liveness) {
    const analysis::Pressure &live = function.liveness->pressure[index];
    std::array<uint32_t, 3> counts{live.vgprs, live.sgprs, live.agprs};
    json.list("live", std::span(counts).first(function.liveness->peak.agprs > 0 ? 3 : 2));
  }
}

void writeBlock(Json &json, const FunctionAnalysis &function, BlockId id) {
  const analysis::Block &block = function.graph.blocks[id];
  json.field("first", block.first);
  json.field("end", block.end);
  json.field("label", function.code[block.first].label);
  json.field("depth", function.loops.depthOf(id));
  json.list("predecessors", block.predecessors);
  json.field("unreached", whyUnreached(function, id));
  if (function.loops.isHeader(id))
    json.field("loop", describeLoop(function.loops, function.loops.innermost[id]));
  if (function.branches[id] != analysis::Uniformity::NotABranch)
    json.field("branch",
               function.branches[id] == analysis::Uniformity::Uniform ? "uniform" : "divergent");
}

void writeSizes(Json &json, const model::SizeNode &node) {
  json.field("name", node.name);
  json.field("bytes", node.bytes);
  json.array("children", [&] {
    for (const model::SizeNode &child : node.children)
      json.object([&] { writeSizes(json, child); });
  });
}

} // namespace

Geometry layOutForPage(const Picture &picture) {
  std::vector<Size> sizes;
  for (const Picture::Node &node : picture.nodes)
    sizes.push_back(sizeOf(node));
  return layOut(picture, sizes);
}

void writeFunctionDetails(Json &json, const FunctionAnalysis &function, SourceTexts &sources) {
  Picture picture =
      flowPicture(function, sources, {.limits = {.nodes = 300}, .lines = 0, .columns = 32});
  model::Properties facts = describeStatistics(function);
  facts.insert(facts.begin(), {"size", describeSize(function)});
  json.object([&] {
    writeFacts(json, facts, &function);
    json.field("memory", function.mix.describeMemory(function.isNvidia()));
    json.array("mix", [&] {
      for (model::Unit unit : analysis::allUnits)
        if (function.mix.of(unit) > 0)
          writePair(json, analysis::nameOf(unit), function.mix.of(unit));
    });
    json.array("code", [&] {
      for (size_t index = 0; index < function.code.size(); ++index)
        json.object([&] { writeInstruction(json, function, index); });
    });
    json.array("blocks", [&] {
      for (BlockId id = 0; id < function.graph.size(); ++id)
        json.object([&] { writeBlock(json, function, id); });
    });
    json.object("graph", [&] { writeGraph(json, picture, layOutForPage(picture), nullptr); });
  });
}

void writeCallGraphDetails(Json &json, const analysis::CallGraph &calls, const Picture &picture,
                           const Geometry &geometry) {
  json.object([&] {
    writeFacts(json, {{"size", picture.captions.front()}});
    json.object("graph", [&] { writeGraph(json, picture, geometry, &calls); });
  });
}

void writeSizeDetails(Json &json, const model::SizeNode &sizes) {
  json.object([&] {
    writeFacts(json, {{"size", counted(sizes.bytes, "byte")}});
    json.object("sizes", [&] { writeSizes(json, sizes); });
  });
}

} // namespace kloupe::render
