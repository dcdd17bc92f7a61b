// Which of the user's functions call which.
#include "jit/lower/passes.h"

#include <llvm/ADT/SCCIterator.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/CallGraph.h>

namespace kloupe::engine {

using namespace llvm;

std::vector<CallInst *> callsIn(Function &function) {
  std::vector<CallInst *> calls;
  for (Instruction *instruction : instructionsOf(function))
    if (definedCallee(*instruction))
      calls.push_back(cast<CallInst>(instruction));
  return calls;
}

std::vector<Function *> reachableFunctions(Function &body) {
  SetVector<Function *, std::vector<Function *>> functions;
  functions.insert(&body);
  for (size_t next = 0; next < functions.size(); ++next)
    for (const CallInst *call : callsIn(*functions[next]))
      functions.insert(call->getCalledFunction());
  return functions.takeVector();
}

std::vector<CallGroup> callGroups(Function &body) {
  CallGraph graph(*body.getParent());
  std::vector<CallGroup> groups;
  for (auto nodes = scc_begin(graph[&body]); !nodes.isAtEnd(); ++nodes) {
    CallGroup group{.isRecursive = nodes.hasCycle()};
    for (const CallGraphNode *node : *nodes)
      if (Function *function = node->getFunction(); function && !function->isDeclaration())
        group.functions.push_back(function);
    if (!group.functions.empty())
      groups.push_back(std::move(group));
  }
  return groups;
}

} // namespace kloupe::engine
