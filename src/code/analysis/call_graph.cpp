#include "analysis/call_graph.h"

#include "analysis/depth_first.h"

namespace kloupe::analysis {

CallGraph::CallGraph(std::span<const model::Function> roots,
                     std::span<const model::Function> defined, const Decode &decode) {
  std::map<std::string_view, const model::Function *> bodies;
  for (const model::Function &function : defined)
    bodies.emplace(function.name, &function);
  for (const model::Function &root : roots)
    nodeOf(root.name);
  for (uint32_t index = 0; index < nodes.size(); ++index) {
    auto body = bodies.find(nodes[index].name);
    if (body == bodies.end())
      continue;
    nodes[index].defined = true;
    nodes[index].kernel = body->second->kernel;
    addCalls(index, decode(*body->second));
  }
  markRecursion();
}

uint32_t CallGraph::nodeOf(const std::string &name) {
  auto [entry, added] = byName.emplace(name, nodes.size());
  if (added)
    nodes.push_back({.name = name});
  return entry->second;
}

void CallGraph::addCalls(uint32_t caller, Code code) {
  std::vector<Call> calls;
  std::map<uint32_t, size_t> places;
  for (const model::Instruction &instruction : code) {
    if (instruction.flow == model::Flow::Call && instruction.callees.empty())
      ++nodes[caller].unknownCalls;
    for (const std::string &name : instruction.callees) {
      uint32_t callee = nodeOf(name);
      nodes[callee].called = true;
      auto [place, added] = places.emplace(callee, calls.size());
      if (added)
        calls.push_back({.callee = callee});
      ++calls[place->second].sites;
    }
  }
  nodes[caller].instructions = static_cast<uint32_t>(code.size());
  nodes[caller].calls = std::move(calls);
}

/// Kosaraju's strongly connected components: a search of the reversed graph, started from each
/// function in reverse postorder, gives one tree for each component.
void CallGraph::markRecursion() {
  const auto root = static_cast<uint32_t>(nodes.size());
  std::vector<std::vector<uint32_t>> callees(root + 1);
  std::vector<std::vector<uint32_t>> callers(root + 1);
  for (uint32_t caller = 0; caller < root; ++caller) {
    callees[root].push_back(caller);
    for (const Call &call : nodes[caller].calls) {
      callees[caller].push_back(call.callee);
      callers[call.callee].push_back(caller);
      nodes[caller].recursive |= call.callee == caller;
    }
  }
  DepthFirstSearch down(root + 1, root, [&](uint32_t node) -> auto & { return callees[node]; });
  callers[root].assign(down.postorder.rbegin() + 1, down.postorder.rend());
  DepthFirstSearch up(root + 1, root, [&](uint32_t node) -> auto & { return callers[node]; });
  for (uint32_t node = 0; node < root; ++node)
    if (up.parent[node] != root)
      nodes[node].recursive = nodes[up.parent[node]].recursive = true;
}

} // namespace kloupe::analysis
