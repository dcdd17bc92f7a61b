// What the nodes of a graph do: adding them, and reading and changing their parameters.
#include "cuda/library/copies.h"
#include "cuda/library/graphs.h"
#include "cuda/library/launches.h"
#include "cuda/library/link.h"
#include "cuda/library/memory.h"
#include "cuda/library/modules.h"

namespace kloupe::cuda {
namespace {

/// cudaKernelNodeParams, and the start of CUDA_KERNEL_NODE_PARAMS.
struct KernelDescription {
  uint64_t function;
  Size3 grid;
  Size3 block;
  unsigned sharedBytes;
  void **arguments;
  void **extra;

  Work work() const {
    // The driver's second version may name a CUkernel instead, in the member that follows.
    Handle kernel = function;
    if (kernel == 0 && !Call::current().isRuntime())
      std::memcpy(&kernel, this + 1, sizeof kernel);
    return describeLaunch(kernel, {grid, block, {}, sharedBytes}, arguments, extra);
  }
};

struct HostDescription {
  HostWork call;

  Work work() const {
    require(call.function != nullptr, "the function is null");
    return call;
  }
};

/// CUDA_MEM_ALLOC_NODE_PARAMS.
struct AllocationDescription {
  std::array<uint64_t, 13> poolAndAccess;
  size_t size;
  Address address;

  Work work() {
    require(size != 0, "the size is 0");
    Allocation &made = allocate(MemoryKind::Device, {.size = size});
    made.belongsToGraph = true;
    address = made.block.address;
    return AllocateWork{made.block};
  }
};

template <typename Description> Work described(Description *description) {
  return given(description).work();
}
Work childGraph(Handle graph) { return GraphWork{graphOf(graph).clone()}; }
Work waiting(Handle event) { return WaitWork{handles<Event>().get(event)}; }
Work recording(Handle event) { return RecordWork{handles<Event>().get(event)}; }
Work nothing() { return {}; }

Work freeing(Address address) {
  const Allocation *found = allocationAt(address);
  require(found && found->belongsToGraph && found->block.address == address,
          "no graph allocates that address");
  return FreeWork{address};
}

/// CUgraphNodeParams and cudaGraphNodeParams.
struct AnyDescription {
  int type;
  std::array<int, 3> reserved;
  std::array<uint64_t, 29> choice;

  template <typename Description> Description *as(size_t word = 0) {
    return reinterpret_cast<Description *>(&choice[word]);
  }
  Work work();
};

Work AnyDescription::work() {
  switch (type) {
  case 0:
    return described(as<KernelDescription>());
  case 1:
    return Call::current().isRuntime() ? described(as<RuntimeCopy>(2))
                                       : described(as<DriverCopy>(2));
  case 2:
    return described(as<FillDescription>());
  case 3:
    return described(as<HostDescription>());
  case 4:
    return childGraph(choice[0]);
  case 5:
    return {};
  case 6:
    return waiting(choice[0]);
  case 7:
    return recording(choice[0]);
  case 10:
    return described(as<AllocationDescription>());
  case 11:
    return freeing(choice[0]);
  case 13:
    return described(as<ConditionalDescription>());
  default:
    refuseUnsupported(fmt::format("of type {}", type));
  }
}

void replace(Node &node, Work work) {
  require(work.index() == node.work.index(), "the node is of another type");
  if (auto *kernel = std::get_if<KernelWork>(&work))
    kernel->shape.cooperative = std::get<KernelWork>(node.work).shape.cooperative;
  node.work = std::move(work);
}

/// The three functions of the API that take what `describe` takes.
template <auto describe> struct Forms;
template <typename Result, typename... Args, Result (*describe)(Args...)> struct Forms<describe> {
  static void add(Handle *made, Handle graph, const Handle *after, size_t count, Args... args) {
    Handle &result = given(made);
    result = graphOf(graph).add(describe(args...), {after, count});
  }
  static void set(Handle node, Args... args) { replace(nodeOf(node), describe(args...)); }
  static void setInExecutable(Handle graph, Handle node, Args... args) {
    replace(executableOf(graph).copyOf(node), describe(args...));
  }
};

template <typename Kind> Kind &workOf(Handle node) {
  auto *work = std::get_if<Kind>(&nodeOf(node).work);
  require(work != nullptr, "the node is of another type");
  return *work;
}

void readKernel(Handle handle, KernelDescription *result) {
  auto &work = workOf<KernelWork>(handle);
  std::vector<void *> &pointers = nodeOf(handle).argumentPointers;
  pointers.clear();
  for (const KernelFacts::Parameter &parameter : work.function->load().facts.parameters)
    pointers.push_back(&work.parameters[parameter.offset]);
  const bool byStub = Call::current().isRuntime() && work.function->stub != 0;
  given(result) = {
      byStub ? work.function->stub : work.function->handle, work.shape.grid, work.shape.block,
      static_cast<unsigned>(work.shape.sharedBytes),        pointers.data(), nullptr};
}

uint64_t rowsOf(const End &end) { return end.pitch == 0 ? 0 : end.slicePitch / end.pitch; }

void readRuntimeCopy(Handle node, RuntimeCopy *result) {
  const auto &work = workOf<CopyWork>(node);
  const auto endOf = [&](const End &end) {
    return RuntimeEnd{.pointer = {end.address, end.pitch, work.extent.width, rowsOf(end)}};
  };
  const int direction =
      work.to.claim == Claim::Any
          ? 4
          : (work.to.claim == Claim::Device ? 1 : 0) + (work.from.claim == Claim::Device ? 2 : 0);
  given(result) = {endOf(work.from), endOf(work.to), work.extent, direction};
}

void readDriverCopy(Handle node, DriverCopy *result) {
  const auto &work = workOf<CopyWork>(node);
  const auto endOf = [](const End &end) {
    return DriverEnd{.type = end.claim == Claim::Any ? 4 : static_cast<int>(end.claim),
                     .onHost = end.address,
                     .onDevice = end.address,
                     .pitch = end.pitch,
                     .height = rowsOf(end)};
  };
  given(result) = {endOf(work.from), endOf(work.to), work.extent};
}

void setKernelAttribute(Handle node, int id, const std::array<uint32_t, 16> *value) {
  auto &work = workOf<KernelWork>(node);
  Shape shape = work.shape;
  LaunchAttribute{id, given(value)}.applyTo(shape);
  size_t size = work.parameters.size();
  std::array<void *, 5> extra{pointerTo(1), work.parameters.data(), pointerTo(2), &size, nullptr};
  work = describeLaunch(work.function->handle, shape, nullptr, extra.data());
}

} // namespace

#define KLOUPE_NODE_ENTRIES(addName, setName, setInExecutableName, ...)                            \
  KLOUPE_ENTRY(addName, Context, &Forms<__VA_ARGS__>::add);                                        \
  KLOUPE_ENTRY(setName, Context, &Forms<__VA_ARGS__>::set);                                        \
  KLOUPE_ENTRY(setInExecutableName, Context, &Forms<__VA_ARGS__>::setInExecutable)
#define KLOUPE_NODE(api, kind, suffix, ...)                                                        \
  KLOUPE_NODE_ENTRIES(api##GraphAdd##kind##Node##suffix, api##Graph##kind##NodeSetParams##suffix,  \
                      api##GraphExec##kind##NodeSetParams##suffix, __VA_ARGS__)
#define KLOUPE_EVENT_NODE(api, kind, ...)                                                          \
  KLOUPE_NODE_ENTRIES(api##GraphAdd##kind##Node, api##Graph##kind##NodeSetEvent,                   \
                      api##GraphExec##kind##NodeSetEvent, __VA_ARGS__)

KLOUPE_NODE(cu, Kernel, , described<const KernelDescription>);
KLOUPE_NODE(cu, Kernel, _v2, described<const KernelDescription>);
KLOUPE_NODE(cuda, Kernel, , described<const KernelDescription>);
KLOUPE_NODE(cu, Memcpy, , described<const DriverCopy>);
KLOUPE_NODE(cuda, Memcpy, , described<const RuntimeCopy>);
KLOUPE_NODE(cuda, Memcpy, 1D, plainCopy);
KLOUPE_NODE(cuda, Memcpy, ToSymbol, copyToSymbol);
KLOUPE_NODE(cuda, Memcpy, FromSymbol, copyFromSymbol);
KLOUPE_NODE(cu, Memset, , described<const FillDescription>);
KLOUPE_NODE(cuda, Memset, , described<const FillDescription>);
KLOUPE_NODE(cu, Host, , described<const HostDescription>);
KLOUPE_NODE(cuda, Host, , described<const HostDescription>);
KLOUPE_EVENT_NODE(cu, EventRecord, recording);
KLOUPE_EVENT_NODE(cuda, EventRecord, recording);
KLOUPE_EVENT_NODE(cu, EventWait, waiting);
KLOUPE_EVENT_NODE(cuda, EventWait, waiting);

KLOUPE_ENTRIES(cuGraphAddEmptyNode, cudaGraphAddEmptyNode, Driver, &Forms<nothing>::add);
KLOUPE_ENTRIES(cuGraphAddChildGraphNode, cudaGraphAddChildGraphNode, Driver,
               &Forms<childGraph>::add);
KLOUPE_ENTRIES(cuGraphExecChildGraphNodeSetParams, cudaGraphExecChildGraphNodeSetParams, Driver,
               &Forms<childGraph>::setInExecutable);
KLOUPE_ENTRIES(cuGraphAddMemAllocNode, cudaGraphAddMemAllocNode, Context,
               &Forms<described<AllocationDescription>>::add);
KLOUPE_ENTRIES(cuGraphAddMemFreeNode, cudaGraphAddMemFreeNode, Context, &Forms<freeing>::add);

using AnyForms = Forms<described<AnyDescription>>;
KLOUPE_ENTRIES(cuGraphAddNode, cudaGraphAddNode_in12, Context, &AnyForms::add);
KLOUPE_ENTRIES(cuGraphAddNode_v2, cudaGraphAddNode_v2, Context,
               [](Handle *made, Handle graph, const Handle *after, const void *, size_t count,
                  AnyDescription *description) {
                 AnyForms::add(made, graph, after, count, description);
               });
KLOUPE_ENTRY(cudaGraphAddNode, Context, body_cuGraphAddNode_v2);
KLOUPE_ENTRIES(cuGraphNodeSetParams, cudaGraphNodeSetParams, Context, &AnyForms::set);
KLOUPE_ENTRIES(cuGraphExecNodeSetParams, cudaGraphExecNodeSetParams, Context,
               &AnyForms::setInExecutable);
KLOUPE_ENTRIES(cuGraphKernelNodeSetAttribute, cudaGraphKernelNodeSetAttribute, Context,
               setKernelAttribute);

KLOUPE_ENTRIES(cuGraphKernelNodeGetParams, cudaGraphKernelNodeGetParams, Context, readKernel);
KLOUPE_ENTRY(cuGraphKernelNodeGetParams_v2, Context, readKernel);
KLOUPE_ENTRY(cuGraphMemcpyNodeGetParams, Driver, readDriverCopy);
KLOUPE_ENTRY(cudaGraphMemcpyNodeGetParams, Driver, readRuntimeCopy);
KLOUPE_ENTRIES(cuGraphMemsetNodeGetParams, cudaGraphMemsetNodeGetParams, Driver,
               [](Handle node, FillDescription *result) {
                 const auto &it = workOf<FillWork>(node);
                 given(result) = {it.to.address,
                                  it.to.pitch,
                                  it.value,
                                  it.elementSize,
                                  it.extent.width / it.elementSize,
                                  it.extent.height};
               });
KLOUPE_ENTRIES(cuGraphHostNodeGetParams, cudaGraphHostNodeGetParams, Driver,
               [](Handle node, HostWork *result) { given(result) = workOf<HostWork>(node); });
KLOUPE_ENTRIES(cuGraphChildGraphNodeGetGraph, cudaGraphChildGraphNodeGetGraph, Driver,
               [](Handle node, Handle *graph) {
                 given(graph) = workOf<GraphWork>(node).graph->handle;
               });
KLOUPE_ENTRIES(cuGraphEventRecordNodeGetEvent, cudaGraphEventRecordNodeGetEvent, Driver,
               [](Handle node, Handle *event) {
                 given(event) = workOf<RecordWork>(node).event->handle;
               });
KLOUPE_ENTRIES(cuGraphEventWaitNodeGetEvent, cudaGraphEventWaitNodeGetEvent, Driver,
               [](Handle node, Handle *event) {
                 given(event) = workOf<WaitWork>(node).event->handle;
               });
KLOUPE_ENTRIES(cuGraphMemAllocNodeGetParams, cudaGraphMemAllocNodeGetParams, Driver,
               [](Handle node, AllocationDescription *result) {
                 const Block &block = workOf<AllocateWork>(node).block;
                 given(result) = {{}, block.size, block.address};
               });
KLOUPE_ENTRIES(cuGraphMemFreeNodeGetParams, cudaGraphMemFreeNodeGetParams, Driver,
               [](Handle node, Address *address) {
                 given(address) = workOf<FreeWork>(node).address;
               });

} // namespace kloupe::cuda
