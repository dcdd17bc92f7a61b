// A module's call graph as a picture.
#include "analysis/depth_first.h"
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
constexpr uint64_t mostRanksCrossed = 1500;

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

/// Each function's place in reverse postorder: callers come before callees, recursion aside.
std::vector<uint32_t> placeFunctions(const Picture &picture) {
  const auto root = static_cast<uint32_t>(picture.nodes.size());
  std::vector<std::vector<uint32_t>> callees(root + 1);
  for (uint32_t node = 0; node < root; ++node)
    callees[root].push_back(node);
  for (const Edge &edge : picture.edges)
    callees[edge.from].push_back(edge.to);
  analysis::DepthFirstSearch search(root + 1, root,
                                    [&](uint32_t node) -> auto & { return callees[node]; });
  std::vector<uint32_t> places(root);
  for (uint32_t index = 0; index < root; ++index)
    places[search.postorder[index]] = root - index;
  return places;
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
  std::vector<uint32_t> places = placeFunctions(picture);
  markUpward(picture.edges, places);
  cutLongEdges(picture.edges, places, UINT32_MAX, mostRanksCrossed);
  for (Edge &edge : picture.edges)
    edge.upward = false; // So that DOT has every edge from the caller to the callee.
  picture.folded = picture.nameUndrawnEdges(PictureOptions().columns);
  picture.captions = {counted(picture.nodes.size(), "function") +
                      (module.arch.empty() ? "" : ", " + module.arch)};
  if (picture.nodes.empty())
    picture.nodes.push_back({.kind = NodeKind::Absent, .name = "empty", .title = "no code"});
  return picture;
}

} // namespace kloupe::render
