#include "render/graph/flow_json.h"

#include "analysis/dominators.h"
#include "render/module_json.h"
#include "render/spill_lines.h"

#include <algorithm>
#include <set>

namespace kloupe::render {
namespace {

using analysis::BlockId;
using analysis::FunctionAnalysis;

/// A block or a loop; null for none.
void writeReference(Json &json, std::string_view name, uint32_t id) {
  if (id == analysis::noBlock)
    json.field(name, nullptr);
  else
    json.field(name, id);
}

void writeBlockFields(Json &json, const FunctionAnalysis &function, BlockId id) {
  const analysis::Block &block = function.graph.blocks[id];
  const model::Instruction &first = function.code[block.first];
  json.field("id", id);
  json.list("successors", block.successors);
  json.field("loop_depth", function.loops.depthOf(id));
  writeReference(json, "loop", function.loops.innermost[id]);
  json.field("address", first.address);
  if (!first.label.empty())
    json.field("label", first.label);
  if (first.textLine > 0)
    json.field("line", first.textLine);
  json.field("first_instruction", block.first);
  json.field("instruction_count", block.size());
  json.field("reachable", block.reachable);
  json.field("leaves", block.leaves);
  if (function.branches[id] != analysis::Uniformity::NotABranch)
    json.field("branch",
               function.branches[id] == analysis::Uniformity::Uniform ? "uniform" : "divergent");
}

void writeLoop(Json &json, const analysis::Loop &loop, size_t id) {
  json.object([&] {
    json.field("id", id);
    json.field("header", loop.header);
    json.list("entries", loop.entries);
    writeReference(json, "parent", loop.parent);
    json.field("depth", loop.depth);
    json.field("irreducible", loop.irreducible());
    json.field("block_count", loop.blocks);
    json.field("instruction_count", loop.instructions);
  });
}

void writeLiveness(Json &json, const FunctionAnalysis &function) {
  const analysis::Liveness &live = *function.liveness;
  auto writeKind = [&](std::string_view name, uint16_t analysis::Pressure::*kind) {
    json.object(name, [&] {
      json.field("peak", live.peak.*kind);
      json.array("by_instruction", [&] {
        for (const analysis::Pressure &pressure : live.pressure)
          json.value(pressure.*kind);
      });
    });
  };
  writeKind("live_vgprs", &analysis::Pressure::vgprs);
  writeKind("live_sgprs", &analysis::Pressure::sgprs);
  if (live.peak.agprs > 0)
    writeKind("live_agprs", &analysis::Pressure::agprs);
}

void writeLiveRegisters(Json &json, analysis::Code code) {
  json.object("live_registers", [&] {
    json.field("peak",
               std::ranges::max(code, {}, &model::Instruction::liveRegisters).liveRegisters);
    json.array("by_instruction", [&] {
      for (const model::Instruction &instruction : code)
        json.value(instruction.liveRegisters);
    });
  });
}

void writeStatistics(Json &json, const FunctionAnalysis &function) {
  json.field("instruction_count", function.mix.instructions);
  json.object("mix", [&] {
    for (model::Unit unit : analysis::allUnits)
      json.field(analysis::nameOf(unit), function.mix.of(unit));
  });
  json.array("memory", [&] {
    for (const analysis::MemoryUse &use : function.mix.memory)
      json.object([&] {
        json.field("space", analysis::nameOf(use.space));
        json.field("access", analysis::nameOf(use.access));
        json.field("count", use.count);
      });
  });
  if (function.liveness)
    writeLiveness(json, function);
  if (function.module.isa == model::Isa::Sass && !function.code.empty())
    writeLiveRegisters(json, function.code);
  if (function.occupancy)
    writeOccupancyField(json, *function.occupancy);
  writeSpillsField(json, function);
}

} // namespace

void writeFlowFields(Json &json, const FunctionAnalysis &function) {
  std::vector<BlockId> dominators = analysis::immediateDominators(function.graph);
  std::vector<BlockId> postDominators = analysis::immediatePostDominators(function.graph);
  json.array("blocks", [&] {
    for (BlockId id = 0; id < function.graph.size(); ++id)
      json.object([&] {
        writeBlockFields(json, function, id);
        writeReference(json, "dominator", dominators[id]);
        writeReference(json, "post_dominator", postDominators[id]);
      });
  });
  json.array("loops", [&] {
    for (size_t id = 0; id < function.loops.loops.size(); ++id)
      writeLoop(json, function.loops.loops[id], id);
  });
  json.array("calls", [&] {
    std::set<std::string_view> seen;
    for (const model::Instruction &instruction : function.code)
      for (const std::string &callee : instruction.callees)
        if (seen.insert(callee).second)
          json.value(callee);
  });
  json.object("statistics", [&] { writeStatistics(json, function); });
}

void writeCallGraphField(Json &json, const analysis::CallGraph &calls) {
  json.array("call_graph", [&] {
    for (const analysis::CallNode &node : calls.nodes)
      json.object([&] {
        json.field("name", node.name);
        json.field("defined", node.defined);
        json.field("kernel", node.kernel);
        json.field("recursive", node.recursive);
        json.field("indirect_calls", node.unknownCalls);
        json.array("calls", [&] {
          for (const analysis::Call &call : node.calls)
            json.object([&] {
              json.field("name", calls.nodes[call.callee].name);
              json.field("sites", call.sites);
            });
        });
      });
  });
}

} // namespace kloupe::render
