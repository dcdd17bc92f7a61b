// Graphs of work. One that is instantiated is a copy, whose nodes remember their originals.
#pragma once

#include "cuda/library/streams.h"

namespace kloupe::cuda {

struct Node {
  static constexpr const char *noun = "graph node";

  Handle handle = 0;
  Graph *graph = nullptr;
  Work work;
  std::vector<Handle> after;
  Handle original = 0;
  bool isEnabled = true;
  std::vector<void *> argumentPointers; ///< For the program, when it asks for a kernel's.
};

/// Something of the program's that graphs keep alive.
struct UserObject {
  static constexpr const char *noun = "user object";

  Handle handle = 0;
  std::shared_ptr<void> data; ///< Its deleter is the program's destructor.
  unsigned references = 0;    ///< The program's.
};

/// What a conditional node tests. It lasts as long as a graph has it.
struct Condition {
  Condition(Address word, std::optional<uint32_t> value) : address(word), initial(value) {}
  Condition(const Condition &) = delete;
  Condition &operator=(const Condition &) = delete;
  ~Condition();

  /// For the start of a launch.
  void reset() const;

  Address address;
  std::optional<uint32_t> initial;
};

/// CUDA_CONDITIONAL_NODE_PARAMS and cudaConditionalNodeParams.
struct ConditionalDescription {
  Address condition;
  int type;
  unsigned size;
  const Handle *bodies;

  Work work();
};

struct Graph {
  static constexpr const char *noun = "graph";

  Graph() = default;
  Graph(Graph &&) = default;
  ~Graph();

  Handle handle = 0;
  std::vector<std::shared_ptr<Node>> nodes;
  bool isExecutable = false;
  uint64_t flags = 0;
  std::vector<std::shared_ptr<void>> userObjects;
  std::vector<std::shared_ptr<Condition>> conditions;

  Handle add(Work work, std::span<const Handle> after);
  /// Refuses a node of another graph.
  Node &node(Handle handle) const;
  /// The node that is a copy of `original`.
  Node &copyOf(Handle original) const;
  std::shared_ptr<Graph> clone() const;
  /// Each node after those that it depends on. Refuses a cycle.
  std::vector<Node *> inOrder() const;
};

Graph &graphOf(Handle handle);
Graph &executableOf(Handle handle);
Node &nodeOf(Handle handle);
/// CUgraphNodeType.
int typeOf(const Work &work);

} // namespace kloupe::cuda
