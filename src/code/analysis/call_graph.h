// Who calls whom within one module.
#pragma once

#include "analysis/flow_graph.h"
#include "model/module.h"

#include <map>
#include <string>

namespace kloupe::analysis {

struct Call {
  uint32_t callee = 0; ///< Index in CallGraph::nodes.
  uint32_t sites = 0;
};

struct CallNode {
  std::string name;
  bool defined = false; ///< The module has its body.
  bool kernel = false;
  bool called = false;
  bool recursive = false; ///< It can reach itself.
  uint32_t instructions = 0;
  uint32_t unknownCalls = 0; ///< Sites of indirect calls with no list of candidates.
  std::vector<Call> calls;   ///< In the order of their first sites.
};

class CallGraph {
public:
  /// The graph of `roots` and of all that they call. `decode` is called once for each of those
  /// that is among `defined`.
  using Decode = std::function<std::vector<model::Instruction>(const model::Function &)>;
  CallGraph(std::span<const model::Function> roots, std::span<const model::Function> defined,
            const Decode &decode);

  std::vector<CallNode> nodes; ///< The roots first.

private:
  uint32_t nodeOf(const std::string &name);
  void addCalls(uint32_t caller, Code code);
  void markRecursion();

  std::map<std::string, uint32_t> byName;
};

} // namespace kloupe::analysis
