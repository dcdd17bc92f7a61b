// The shape of graphs, and launching them.
#include "cuda/library/graphs.h"

#include "support/files.h"

#include <set>

namespace kloupe::cuda {
namespace {

struct NodeType {
  int number;
  const char *name;
};

/// In the order of Work.
constexpr NodeType nodeTypes[] = {{5, "empty"},      {0, "kernel"},       {1, "copy"},
                                  {2, "fill"},       {3, "host"},         {4, "graph"},
                                  {6, "event wait"}, {7, "event record"}, {10, "allocation"},
                                  {11, "free"},      {13, "conditional"}};

/// With no list, gives the count. Otherwise fills the list, with nulls beyond the count.
void giveList(const std::vector<Handle> &all, Handle *list, size_t *count) {
  size_t &room = given(count);
  if (list)
    for (size_t index = 0; index < room; ++index)
      list[index] = index < all.size() ? all[index] : 0;
  room = list ? std::min(room, all.size()) : all.size();
}

template <typename Predicate> std::vector<Handle> nodesWhere(const Graph &graph, Predicate holds) {
  std::vector<Handle> found;
  for (const auto &node : graph.nodes)
    if (holds(*node))
      found.push_back(node->handle);
  return found;
}

/// Each edge's data says that it is a plain one.
void clearEdgeData(uint64_t *data, const size_t *count) {
  if (data)
    std::fill_n(data, *count, 0);
}

void listEdges(Handle graph, Handle *from, Handle *to, size_t *count) {
  std::vector<Handle> sources;
  std::vector<Handle> targets;
  for (const auto &node : graphOf(graph).nodes) {
    sources.insert(sources.end(), node->after.begin(), node->after.end());
    targets.resize(sources.size(), node->handle);
  }
  size_t room = given(count);
  giveList(sources, from, &room);
  giveList(targets, to, count);
}

void listDependencies(Handle node, Handle *list, size_t *count) {
  giveList(nodeOf(node).after, list, count);
}

void listDependents(Handle node, Handle *list, size_t *count) {
  giveList(nodesWhere(*nodeOf(node).graph,
                      [&](const Node &it) { return std::ranges::count(it.after, node) != 0; }),
           list, count);
}

template <bool adds>
void changeEdges(Handle handle, const Handle *from, const Handle *to, size_t count) {
  const Graph &graph = graphOf(handle);
  require(count == 0 || (from && to), "a list is null");
  for (size_t index = 0; index < count; ++index) {
    std::vector<Handle> &after = graph.node(to[index]).after;
    const bool isThere = std::ranges::count(after, graph.node(from[index]).handle) != 0;
    require(isThere != adds, adds ? "the edge is there already" : "there is no such edge");
    if (adds)
      after.push_back(from[index]);
    else
      std::erase(after, from[index]);
  }
}

template <bool adds>
void changeEdgesWithData(Handle graph, const Handle *from, const Handle *to, const void *,
                         size_t count) {
  changeEdges<adds>(graph, from, to, count);
}

void destroyNode(Handle handle) {
  Graph &graph = *nodeOf(handle).graph;
  std::erase_if(graph.nodes, [&](const auto &node) { return node->handle == handle; });
  for (const auto &node : graph.nodes)
    std::erase(node->after, handle);
  handles<Node>().remove(handle);
}

void instantiate(Handle *made, Handle graph, uint64_t flags) {
  constexpr uint64_t forDeviceLaunch = 4;
  if ((flags & forDeviceLaunch) != 0)
    refuseUnsupported("for launches from the device");
  Handle &result = given(made);
  graphOf(graph).inOrder();
  const auto executable = graphOf(graph).clone();
  executable->isExecutable = true;
  executable->flags = flags;
  result = executable->handle;
}

/// CUgraphExecUpdateResultInfo.
struct UpdateResult {
  int result = 0;
  Handle node = 0;
  Handle fromNode = 0;
};

/// Nodes are paired in the order in which they were made.
UpdateResult findMismatch(const Graph &executable, const Graph &graph) {
  constexpr int shapeChanged = 2;
  constexpr int typeChanged = 3;
  if (executable.nodes.size() != graph.nodes.size())
    return {shapeChanged};
  std::map<Handle, Handle> twins;
  for (size_t index = 0; index < graph.nodes.size(); ++index)
    twins[graph.nodes[index]->handle] = executable.nodes[index]->handle;
  for (size_t index = 0; index < graph.nodes.size(); ++index) {
    const Node &theirs = *graph.nodes[index];
    const Node &ours = *executable.nodes[index];
    if (!std::ranges::equal(theirs.after, ours.after, {}, [&](Handle it) { return twins[it]; }))
      return {shapeChanged, theirs.handle};
    if (theirs.work.index() != ours.work.index())
      return {typeChanged, theirs.handle};
  }
  return {};
}

std::span<std::shared_ptr<Graph>> childrenOf(Work &work) {
  if (auto *child = std::get_if<GraphWork>(&work))
    return {&child->graph, 1};
  auto *conditional = std::get_if<ConditionalWork>(&work);
  return conditional ? conditional->bodies : std::span<std::shared_ptr<Graph>>();
}

Work copied(Work work) {
  for (std::shared_ptr<Graph> &child : childrenOf(work))
    child = child->clone();
  return work;
}

void update(Handle executableHandle, Handle graphHandle, UpdateResult *result) {
  Graph &executable = executableOf(executableHandle);
  const Graph &graph = graphOf(graphHandle);
  given(result) = findMismatch(executable, graph);
  if (result->result != 0)
    refuseQuietly(Status::GraphUpdateFailure);
  for (size_t index = 0; index < graph.nodes.size(); ++index)
    executable.nodes[index]->work = copied(graph.nodes[index]->work);
  executable.userObjects = graph.userObjects;
  executable.conditions = graph.conditions;
}

void writeDot(Handle graph, const char *path) {
  std::string text = "digraph {\n";
  for (const auto &node : graphOf(graph).nodes) {
    text += fmt::format("  {} [label=\"{}\"];\n", node->handle, nodeTypes[node->work.index()].name);
    for (const Handle earlier : node->after)
      text += fmt::format("  {} -> {};\n", earlier, node->handle);
  }
  writeFile(&given(path), text + "}\n");
}

void releaseUserObject(Handle handle, unsigned count) {
  const auto object = handles<UserObject>().get(handle);
  require(count <= object->references, "the program holds fewer references");
  if ((object->references -= count) == 0)
    handles<UserObject>().remove(handle);
}

} // namespace

Graph::~Graph() {
  for (const auto &node : nodes) {
    handles<Node>().all.erase(node->handle);
    for (const std::shared_ptr<Graph> &child : childrenOf(node->work))
      handles<Graph>().all.erase(child->handle);
  }
}

Handle Graph::add(Work work, std::span<const Handle> after) {
  require(after.empty() || after.data(), "the list of dependencies is null");
  for (const Handle earlier : after)
    node(earlier);
  return nodes
      .emplace_back(handles<Node>().add(
          {.graph = this, .work = std::move(work), .after = {after.begin(), after.end()}}))
      ->handle;
}

Node &Graph::node(Handle wanted) const {
  require(nodeOf(wanted).graph == this, "the node belongs to another graph");
  return nodeOf(wanted);
}

Node &Graph::copyOf(Handle original) const {
  const auto found = std::ranges::find(nodes, original, &Node::original);
  require(found != nodes.end(), "the graph was not made from that node");
  return **found;
}

std::shared_ptr<Graph> Graph::clone() const {
  const auto result = handles<Graph>().add({});
  result->userObjects = userObjects;
  result->conditions = conditions;
  std::map<Handle, Handle> twins;
  for (const auto &it : nodes)
    twins[it->handle] = result->add(copied(it->work), {});
  for (size_t index = 0; index < nodes.size(); ++index) {
    Node &twin = *result->nodes[index];
    twin.original = nodes[index]->handle;
    for (const Handle earlier : nodes[index]->after)
      twin.after.push_back(twins.at(earlier));
  }
  return result;
}

std::vector<Node *> Graph::inOrder() const {
  std::map<Handle, size_t> awaited;
  std::multimap<Handle, Handle> dependents;
  std::set<Handle> ready;
  for (const auto &it : nodes) {
    if ((awaited[it->handle] = it->after.size()) == 0)
      ready.insert(it->handle);
    for (const Handle earlier : it->after)
      dependents.emplace(earlier, it->handle);
  }
  std::vector<Node *> order;
  while (!ready.empty()) {
    const Handle next = ready.extract(ready.begin()).value();
    order.push_back(&nodeOf(next));
    for (auto [edge, end] = dependents.equal_range(next); edge != end; ++edge)
      if (--awaited[edge->second] == 0)
        ready.insert(edge->second);
  }
  require(order.size() == nodes.size(), "the graph has a cycle");
  return order;
}

Graph &graphOf(Handle handle) {
  Graph &graph = *handles<Graph>().get(handle, Status::InvalidValue);
  require(!graph.isExecutable, "the graph is an instantiated one");
  return graph;
}

Graph &executableOf(Handle handle) {
  Graph &graph = *handles<Graph>().get(handle, Status::InvalidValue);
  require(graph.isExecutable, "the graph is not instantiated");
  return graph;
}

Node &nodeOf(Handle handle) { return *handles<Node>().get(handle, Status::InvalidValue); }

int typeOf(const Work &work) { return nodeTypes[work.index()].number; }

/// A node goes on with the branch of a node before it, if no other has, and otherwise starts one.
void perform(const GraphWork &work, Timeline &timeline) {
  uint64_t branches = 0;
  uint64_t &branchCount = timeline.branchCount ? *timeline.branchCount : branches;
  std::map<Handle, Timeline> finished;
  std::set<Handle> continued;
  Clock all = timeline.clock;
  for (const auto &condition : work.graph->conditions)
    condition->reset();
  for (const Node *node : work.graph->inOrder()) {
    Timeline own = timeline;
    own.branchCount = &branchCount;
    const auto open =
        std::ranges::find_if(node->after, [&](Handle it) { return !continued.contains(it); });
    if (open != node->after.end()) {
      continued.insert(*open);
      own.branch = finished.at(*open).branch;
    } else if (!finished.empty()) {
      own.branch = ++branchCount;
    }
    for (const Handle earlier : node->after)
      own.clock.join(finished.at(earlier).clock);
    if (node->isEnabled)
      performAny(node->work, own);
    all.join(own.clock);
    finished.emplace(node->handle, std::move(own));
  }
  timeline.clock = std::move(all);
}

KLOUPE_ENTRIES(cuGraphCreate, cudaGraphCreate, Driver,
               [](Handle *made) { given(made) = handles<Graph>().add({})->handle; });
KLOUPE_ENTRIES(cuGraphDestroy, cudaGraphDestroy, Driver,
               [](Handle graph) { handles<Graph>().remove(graphOf(graph).handle); });
KLOUPE_ENTRIES(cuGraphExecDestroy, cudaGraphExecDestroy, Driver,
               [](Handle graph) { handles<Graph>().remove(executableOf(graph).handle); });
KLOUPE_ENTRIES(cuGraphClone, cudaGraphClone, Driver,
               [](Handle *made, Handle graph) { given(made) = graphOf(graph).clone()->handle; });
KLOUPE_ENTRIES(cuGraphNodeFindInClone, cudaGraphNodeFindInClone, Driver,
               [](Handle *found, Handle original, Handle clone) {
                 given(found) = graphOf(clone).copyOf(original).handle;
               });
KLOUPE_ENTRIES(cuGraphDestroyNode, cudaGraphDestroyNode, Driver, destroyNode);
KLOUPE_ENTRIES(cuGraphDebugDotPrint, cudaGraphDebugDotPrint, Driver, writeDot);
KLOUPE_ENTRIES(cuGraphNodeGetType, cudaGraphNodeGetType, Driver,
               [](Handle node, int *type) { given(type) = typeOf(nodeOf(node).work); });
KLOUPE_ENTRIES(cuGraphGetNodes, cudaGraphGetNodes, Driver,
               [](Handle graph, Handle *list, size_t *count) {
                 giveList(nodesWhere(graphOf(graph), [](const Node &) { return true; }), list,
                          count);
               });
KLOUPE_ENTRIES(cuGraphGetRootNodes, cudaGraphGetRootNodes, Driver,
               [](Handle graph, Handle *list, size_t *count) {
                 giveList(
                     nodesWhere(graphOf(graph), [](const Node &it) { return it.after.empty(); }),
                     list, count);
               });

// The driver's second versions take the data of edges. So do the runtime's, which in version 13
// have the plain names.
#define KLOUPE_EDGE_ENTRIES(name, plain, ...)                                                      \
  KLOUPE_ENTRIES(cu##name, cuda##name##_in12, Driver, plain);                                      \
  KLOUPE_ENTRIES(cu##name##_v2, cuda##name##_v2, Driver, __VA_ARGS__);                             \
  KLOUPE_ENTRY(cuda##name, Driver, body_cu##name##_v2)

KLOUPE_EDGE_ENTRIES(GraphAddDependencies, &changeEdges<true>, &changeEdgesWithData<true>);
KLOUPE_EDGE_ENTRIES(GraphRemoveDependencies, &changeEdges<false>, &changeEdgesWithData<false>);
KLOUPE_EDGE_ENTRIES(GraphGetEdges, listEdges,
                    [](Handle graph, Handle *from, Handle *to, uint64_t *data, size_t *count) {
                      listEdges(graph, from, to, count);
                      clearEdgeData(data, count);
                    });
KLOUPE_EDGE_ENTRIES(GraphNodeGetDependencies, listDependencies,
                    [](Handle node, Handle *list, uint64_t *data, size_t *count) {
                      listDependencies(node, list, count);
                      clearEdgeData(data, count);
                    });
KLOUPE_EDGE_ENTRIES(GraphNodeGetDependentNodes, listDependents,
                    [](Handle node, Handle *list, uint64_t *data, size_t *count) {
                      listDependents(node, list, count);
                      clearEdgeData(data, count);
                    });

KLOUPE_ENTRIES(cuGraphInstantiateWithFlags, cudaGraphInstantiateWithFlags, Context, instantiate);
KLOUPE_ENTRY(cudaGraphInstantiate, Context, instantiate);
KLOUPE_ENTRIES(cuGraphInstantiate, cuGraphInstantiate_v2, Context,
               [](Handle *made, Handle graph) { instantiate(made, graph, 0); });
KLOUPE_STREAM_ENTRIES(cuGraphInstantiateWithParams, cudaGraphInstantiateWithParams,
                      [](Handle *made, Handle graph, std::array<uint64_t, 4> *parameters) {
                        auto &[flags, uploadStream, wrongNode, failed] = given(parameters);
                        wrongNode = 0;
                        failed = 1;
                        instantiate(made, graph, flags);
                        failed = 0;
                      });
KLOUPE_ENTRIES(cuGraphExecGetFlags, cudaGraphExecGetFlags, Driver,
               [](Handle graph, uint64_t *flags) { given(flags) = executableOf(graph).flags; });
KLOUPE_ENTRIES(cuGraphExecUpdate_v2, cudaGraphExecUpdate, Driver, update);
KLOUPE_ENTRIES(cuGraphNodeSetEnabled, cudaGraphNodeSetEnabled, Driver,
               [](Handle graph, Handle node, unsigned enabled) {
                 executableOf(graph).copyOf(node).isEnabled = enabled != 0;
               });
KLOUPE_ENTRIES(cuGraphNodeGetEnabled, cudaGraphNodeGetEnabled, Driver,
               [](Handle graph, Handle node, unsigned *enabled) {
                 given(enabled) = executableOf(graph).copyOf(node).isEnabled ? 1 : 0;
               });
KLOUPE_STREAM_ENTRIES(cuGraphUpload, cudaGraphUpload, [](Handle graph) { executableOf(graph); });
KLOUPE_STREAM_ENTRIES(cuGraphLaunch, cudaGraphLaunch, [](Handle graph, Handle streamHandle) {
  Stream &stream = streamOf(streamHandle);
  const Graph &executable = executableOf(graph);
  enqueue(stream,
          GraphWork{stream.place.capture ? executable.clone() : handles<Graph>().get(graph)});
});

KLOUPE_ENTRIES(
    cuUserObjectCreate, cudaUserObjectCreate, Driver,
    [](Handle *made, void *data, void (*destroy)(void *), unsigned references) {
      require(destroy && references > 0, "it needs a destructor and a reference");
      given(made) =
          handles<UserObject>().add({.data = {data, destroy}, .references = references})->handle;
    });
KLOUPE_ENTRIES(cuUserObjectRetain, cudaUserObjectRetain, Driver, [](Handle object, unsigned count) {
  handles<UserObject>().get(object)->references += count;
});
KLOUPE_ENTRIES(cuUserObjectRelease, cudaUserObjectRelease, Driver, releaseUserObject);
KLOUPE_ENTRIES(cuGraphRetainUserObject, cudaGraphRetainUserObject, Driver,
               [](Handle graph, Handle object, unsigned count, unsigned moves) {
                 graphOf(graph).userObjects.push_back(handles<UserObject>().get(object)->data);
                 if (moves != 0)
                   releaseUserObject(object, count);
               });

} // namespace kloupe::cuda
