// A module's call graph as a picture.
#include "formats/demangle.h"
#include "render/graph/picture.h"
#include "render/graph/wording.h"
#include "support/error.h"
#include "support/text.h"

namespace kloupe::render {
namespace {

using NodeKind = Picture::NodeKind;
using RowKind = Picture::RowKind;

/// Call graphs are dense and have no structure to fold by, so a larger one is refused.
constexpr size_t mostEdges = 1000;
constexpr size_t mostNodes = 2000;

Picture::Node describe(const analysis::CallNode &function, size_t index) {
  Picture::Node node{.kind = !function.defined ? NodeKind::Absent
                             : function.kernel ? NodeKind::Entry
                                               : NodeKind::Plain,
                     .name = fmt::format("F{}", index),
                     .title = shortened(formats::demangle(function.name), 48),
                     .remark = !function.defined ? "external"
                               : function.kernel ? "kernel"
                                                 : ""};
  if (function.defined)
    node.rows.push_back({RowKind::Note, counted(function.instructions, "instruction")});
  if (function.recursive)
    node.rows.push_back({RowKind::Call, "recursive"});
  if (function.unknownCalls > 0)
    node.rows.push_back({RowKind::Call, counted(function.unknownCalls, "indirect call")});
  return node;
}

} // namespace

Picture callPicture(const analysis::CallGraph &calls, const model::Module &module) {
  Picture picture{.title = "Calls in " + shortened(module.name, 80)};
  for (uint32_t index = 0; index < calls.nodes.size(); ++index) {
    picture.nodes.push_back(describe(calls.nodes[index], index));
    for (const analysis::Call &call : calls.nodes[index].calls)
      picture.edges.push_back({index, call.callee});
  }
  if (picture.edges.size() > mostEdges || picture.nodes.size() > mostNodes)
    fail("{}: the call graph has {} and {}, too many to draw; choose its roots with --kernel",
         module.name, counted(picture.nodes.size(), "function"),
         counted(picture.edges.size(), "edge"));
  picture.captions = {counted(picture.nodes.size(), "function") +
                      (module.arch.empty() ? "" : ", " + module.arch)};
  if (picture.nodes.empty())
    picture.nodes.push_back({.kind = NodeKind::Absent, .name = "empty", .title = "no code"});
  return picture;
}

} // namespace kloupe::render
