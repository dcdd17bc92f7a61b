#include "render/report/page_data.h"

#include "render/graph/graphviz.h"
#include "render/graph/wording.h"

#include <algorithm>
#include <cmath>

namespace kloupe::render {
namespace {

using analysis::BlockId;
using analysis::FunctionAnalysis;

template <typename Range>
void writeList(PageJson &json, llvm::StringRef name, const Range &numbers) {
  json.attributeArray(name, [&] {
    for (auto number : numbers)
      json.value(number);
  });
}

void writePair(PageJson &json, std::string_view first, const llvm::json::Value &second) {
  json.array([&] {
    json.value(validUtf8(first));
    json.value(second);
  });
}

void writeFacts(PageJson &json, const model::Properties &facts) {
  json.attributeArray("facts", [&] {
    for (const model::Property &fact : facts)
      if (fact.name != "mix" && fact.name != "memory")
        writePair(json, fact.name, validUtf8(fact.value));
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

void writeBounds(PageJson &json, const Rectangle &bounds) {
  writeList(json, "bounds",
            std::array{std::lround(bounds.corner.x), std::lround(bounds.corner.y),
                       std::lround(bounds.size.width), std::lround(bounds.size.height)});
}

void writeNode(PageJson &json, const Picture::Node &node) {
  constexpr std::array nodeKinds{"plain", "entry", "exit", "folded", "absent"};
  constexpr std::array rowKinds{"code",    "source", "note",    "memory",
                                "barrier", "call",   "uniform", "divergent"};
  json.attribute("kind", nodeKinds.at(static_cast<size_t>(node.kind)));
  writeText(json, "title", node.title);
  writeText(json, "remark", node.remark);
  json.attributeArray("rows", [&] {
    for (const Picture::Row &row : node.rows)
      writePair(json, rowKinds.at(static_cast<size_t>(row.kind)), validUtf8(row.text));
  });
  writeList(json, "blocks", node.blocks);
}

void writeEdge(PageJson &json, const FoldedEdge &edge, std::span<const Point> points) {
  constexpr std::array kinds{"plain", "taken", "fall-through", "back"};
  json.attribute("from", edge.from);
  json.attribute("to", edge.to);
  json.attribute("kind", kinds.at(static_cast<size_t>(edge.kind)));
  json.attributeArray("points", [&] {
    for (const Point &point : points) {
      json.value(std::lround(point.x));
      json.value(std::lround(point.y));
    }
  });
}

Geometry geometryOf(const Picture &picture) {
  std::vector<Size> sizes;
  for (const Picture::Node &node : picture.nodes)
    sizes.push_back(sizeOf(node));
  return layOut(picture, sizes);
}

/// `calls` is the call graph that the picture shows, if it shows one.
void writeGraph(PageJson &json, const Picture &picture, const Geometry &geometry,
                const analysis::CallGraph *calls) {
  auto writeEach = [&](llvm::StringRef name, size_t count, llvm::function_ref<void(size_t)> write) {
    json.attributeArray(name, [&] {
      for (size_t index = 0; index < count; ++index)
        write(index);
    });
  };
  json.attribute("width", std::lround(geometry.size.width));
  json.attribute("height", std::lround(geometry.size.height));
  writeText(json, "folded", picture.folded);
  writeEach("nodes", picture.nodes.size(), [&](size_t index) {
    json.object([&] {
      writeBounds(json, geometry.nodes[index]);
      writeNode(json, picture.nodes[index]);
      if (calls)
        writeText(json, "symbol", calls->nodes.at(index).name);
    });
  });
  writeEach("boxes", picture.boxes.size(), [&](size_t index) {
    json.object([&] {
      writeBounds(json, geometry.boxes[index]);
      writeText(json, "title", picture.boxes[index].title);
      json.attribute("irreducible", picture.boxes[index].irreducible);
    });
  });
  writeEach("edges", picture.edges.size(), [&](size_t index) {
    if (picture.edges[index].drawn)
      json.object([&] { writeEdge(json, picture.edges[index], geometry.edges[index]); });
  });
}

void writeOrigins(PageJson &json, const model::LineRow &row, size_t fileCount) {
  auto write = [&](const model::SourcePosition &position, const std::string *callee) {
    if (position.line == 0 || position.file >= fileCount)
      return;
    json.object([&] {
      json.attribute("file", position.file);
      json.attribute("line", position.line);
      if (callee)
        writeText(json, "callee", displayName(*callee));
    });
  };
  json.attributeArray("origins", [&] {
    write(row.position, nullptr);
    // Clang wraps the body of an OpenCL kernel in a function that the source does not have.
    for (const model::InlinedCall &call : row.inlinedAt)
      if (!call.callee.starts_with("__clang_ocl_kern_imp_"))
        write(call.site, &call.callee);
  });
}

void writeJumps(PageJson &json, const FunctionAnalysis &function,
                const model::Instruction &instruction) {
  if (instruction.flow == model::Flow::Branch)
    json.attributeArray("targets", [&] {
      for (uint64_t target : instruction.targets)
        if (std::optional<uint32_t> found = analysis::instructionAt(function.code, target))
          json.value(function.graph.blockOf(*found));
    });
  if (!instruction.callees.empty())
    json.attributeArray("callees", [&] {
      for (const std::string &callee : instruction.callees)
        json.value(validUtf8(callee));
    });
}

void writeInstruction(PageJson &json, const FunctionAnalysis &function, size_t index) {
  const model::Instruction &instruction = function.code[index];
  json.attribute("place", function.module.isa == model::Isa::Ptx
                              ? std::to_string(instruction.textLine)
                              : fmt::format("{:04x}", instruction.address));
  if (!instruction.guard.empty())
    writeText(json, "guard", instruction.guard);
  writeText(json, "mnemonic", instruction.mnemonic);
  // The page puts a link where the number of a target stood.
  bool linked = operandsOf(function, instruction) != instruction.operands;
  writeText(
      json, "operands",
      trim(std::string_view(instruction.operands).substr(0, linked ? instruction.targetAt : -1)));
  writeText(json, "unit", analysis::nameOf(instruction.unit));
  writeJumps(json, function, instruction);
  if (const model::LineRow *row = function.function.lines.find(instruction.address))
    writeOrigins(json, *row, function.module.sourceFiles.size());
  if (function.liveness) {
    const analysis::Pressure &live = function.liveness->pressure[index];
    std::array<uint32_t, 3> counts{live.vgprs, live.sgprs, live.agprs};
    writeList(json, "live", std::span(counts).first(function.liveness->peak.agprs > 0 ? 3 : 2));
  }
}

void writeBlock(PageJson &json, const FunctionAnalysis &function, BlockId id) {
  const analysis::Block &block = function.graph.blocks[id];
  json.attribute("first", block.first);
  json.attribute("end", block.end);
  writeText(json, "label", function.code[block.first].label);
  json.attribute("depth", function.loops.depthOf(id));
  writeList(json, "predecessors", block.predecessors);
  writeText(json, "unreached", whyUnreached(function, id));
  if (function.loops.isHeader(id))
    json.attribute("loop", describeLoop(function.loops, function.loops.innermost[id]));
  if (function.branches[id] != analysis::Uniformity::NotABranch)
    json.attribute("branch", function.branches[id] == analysis::Uniformity::Uniform ? "uniform"
                                                                                    : "divergent");
}

void writeSizes(PageJson &json, const model::SizeNode &node) {
  writeText(json, "name", node.name);
  json.attribute("bytes", node.bytes);
  json.attributeArray("children", [&] {
    for (const model::SizeNode &child : node.children)
      json.object([&] { writeSizes(json, child); });
  });
}

} // namespace

std::string pageJson(llvm::function_ref<void(PageJson &)> write) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  PageJson json(stream);
  write(json);
  return text;
}

std::string functionDetails(const FunctionAnalysis &function, SourceTexts &sources) {
  Picture picture =
      flowPicture(function, sources, {.limits = {.nodes = 300}, .lines = 0, .columns = 32});
  Geometry geometry = geometryOf(picture);
  model::Properties facts = describeStatistics(function);
  facts.insert(facts.begin(), {"size", describeSize(function)});
  return pageJson([&](PageJson &json) {
    json.object([&] {
      writeFacts(json, facts);
      writeText(json, "memory", function.mix.describeMemory(function.isNvidia()));
      json.attributeArray("mix", [&] {
        for (model::Unit unit : analysis::allUnits)
          if (function.mix.of(unit) > 0)
            writePair(json, analysis::nameOf(unit), function.mix.of(unit));
      });
      json.attributeArray("code", [&] {
        for (size_t index = 0; index < function.code.size(); ++index)
          json.object([&] { writeInstruction(json, function, index); });
      });
      json.attributeArray("blocks", [&] {
        for (BlockId id = 0; id < function.graph.size(); ++id)
          json.object([&] { writeBlock(json, function, id); });
      });
      json.attributeObject("graph", [&] { writeGraph(json, picture, geometry, nullptr); });
    });
  });
}

std::string callGraphDetails(const analysis::CallGraph &calls, const model::Module &module) {
  Picture picture = callPicture(calls, module);
  Geometry geometry = geometryOf(picture);
  return pageJson([&](PageJson &json) {
    json.object([&] {
      writeFacts(json, {{"size", picture.captions.front()}});
      json.attributeObject("graph", [&] { writeGraph(json, picture, geometry, &calls); });
    });
  });
}

std::string sizeDetails(const model::SizeNode &sizes) {
  return pageJson([&](PageJson &json) {
    json.object([&] {
      writeFacts(json, {{"size", counted(sizes.bytes, "byte")}});
      json.attributeObject("sizes", [&] { writeSizes(json, sizes); });
    });
  });
}

} // namespace kloupe::render
