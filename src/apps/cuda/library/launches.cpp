#include "cuda/library/launches.h"

#include "cuda/library/host_guard.h"
#include "cuda/library/link.h"
#include "cuda/library/memory.h"
#include "cuda/library/modules.h"

namespace kloupe::cuda {
namespace {

constexpr Size3 largestBlock{1024, 1024, 64};
constexpr Size3 largestGrid{INT32_MAX, 65535, 65535};
constexpr size_t mostParameterBytes = 32764;

uint64_t volumeOf(const Size3 &size) { return uint64_t{size[0]} * size[1] * size[2]; }

std::string spell(const Size3 &size) {
  return fmt::format("({}, {}, {})", size[0], size[1], size[2]);
}

void checkSides(const char *what, const Size3 &size, const Size3 &largest) {
  for (size_t axis = 0; axis < size.size(); ++axis)
    if (size[axis] == 0 || size[axis] > largest[axis])
      refuse(Status::InvalidValue, "the {} is {}; its sides must be from 1 to {}", what,
             spell(size), spell(largest));
}

void checkBlock(Function &function, const KernelFacts &facts, const Shape &shape) {
  checkSides("grid", shape.grid, largestGrid);
  checkSides("block", shape.block, largestBlock);
  const uint64_t threads = volumeOf(shape.block);
  if (threads > Gpu::threadsPerBlock)
    refuse(Status::InvalidValue, "a block has {} threads, and may have {}", threads,
           Gpu::threadsPerBlock);
  if (facts.requiredBlock && shape.block != *facts.requiredBlock)
    refuse(Status::InvalidValue, "the block is {}, and the kernel requires {}", spell(shape.block),
           spell(*facts.requiredBlock));
  if (facts.mostThreads != 0 && threads > facts.mostThreads)
    refuse(Status::InvalidValue, "a block has {} threads, and the kernel's launch bounds allow {}",
           threads, facts.mostThreads);
  if (const int most = attributeOf(function, mostThreadsAttribute); std::cmp_greater(threads, most))
    refuse(Status::LaunchOutOfResources,
           "a block has {} threads, and with {} registers each there is room for {}", threads,
           facts.registers, most);
  if (const int most = attributeOf(function, mostDynamicSharedAttribute);
      std::cmp_greater(shape.sharedBytes, most))
    refuse(Status::InvalidValue,
           "it asks for {} bytes of dynamic shared memory, and the kernel may have {}; "
           "cudaFuncSetAttribute can allow up to {}",
           shape.sharedBytes, most, gpu().mostSharedBytes() - facts.sharedBytes);
}

void settleCluster(Function &function, const KernelFacts &facts, Shape &shape) {
  if (facts.requiredCluster && shape.cluster != Size3{} && shape.cluster != *facts.requiredCluster)
    refuse(Status::InvalidClusterSize, "the cluster is {}, and the kernel requires {}",
           spell(shape.cluster), spell(*facts.requiredCluster));
  if (shape.cluster == Size3{})
    shape.cluster = facts.requiredCluster.value_or(Size3{1, 1, 1});
  if (shape.cluster == Size3{1, 1, 1})
    return;
  if (!gpu().hasClusters())
    refuse(Status::InvalidClusterSize, "{} has no clusters; give kloupe --arch sm_90", gpu().arch);
  const uint64_t most = attributeOf(function, largeClustersAttribute) != 0 ? 16 : 8;
  if (volumeOf(shape.cluster) - 1 >= most)
    refuse(Status::InvalidClusterSize, "a cluster has from 1 to {} blocks, not {}", most,
           spell(shape.cluster));
  for (size_t axis = 0; axis < shape.grid.size(); ++axis)
    if (shape.grid[axis] % shape.cluster[axis] != 0)
      refuse(Status::InvalidClusterSize, "the cluster {} does not divide the grid {}",
             spell(shape.cluster), spell(shape.grid));
}

std::vector<uint8_t> packArguments(const KernelFacts &facts, void **arguments, void **extra) {
  const auto &parameters = facts.parameters;
  std::vector<uint8_t> bytes(
      parameters.empty() ? 0 : parameters.back().offset + parameters.back().size);
  if (arguments && !(extra && *extra)) {
    for (size_t index = 0; index < parameters.size(); ++index)
      std::memcpy(&bytes[parameters[index].offset],
                  &given(static_cast<uint8_t *>(arguments[index])), parameters[index].size);
    return bytes;
  }
  std::span<const uint8_t> packed;
  for (; extra && *extra; extra += 2) {
    const bool isPointer = reinterpret_cast<uintptr_t>(*extra) == 1;
    packed = {isPointer ? static_cast<const uint8_t *>(extra[1]) : packed.data(),
              isPointer ? packed.size() : given(static_cast<const size_t *>(extra[1]))};
  }
  if (!bytes.empty() && (!packed.data() || packed.size() < bytes.size()))
    refuse(Status::InvalidValue, "the kernel takes {} bytes of arguments, and {} are given",
           bytes.size(), packed.size());
  std::copy_n(packed.begin(), bytes.size(), bytes.begin());
  return bytes;
}

/// Work in such a stream can race with a kernel that ran before the stream was made.
bool mayMakeNonBlockingStreams() {
  static const bool answer = importsAny({"cudaStreamCreateWith", "cuStreamCreate"});
  return answer;
}

template <typename Size>
void launchConfigured(const LaunchConfiguration<Size> *configuration, uint64_t function,
                      void **arguments, void **extra) {
  enqueue(streamOf(given(configuration).stream),
          describeLaunch(function, configuration->shape(), arguments, extra));
}

/// What the functions from before CUDA 4 collect for each kernel's next launch.
struct OldLaunch {
  Shape shape;
  std::vector<uint8_t> parameters;
};

OldLaunch &oldLaunchOf(Handle function) {
  return lasting<std::map<Handle, OldLaunch>>()[functionOf(function)->handle];
}

void setOldParameter(Handle function, unsigned offset, const void *value, unsigned size) {
  require(uint64_t{offset} + size <= mostParameterBytes && value, "the parameter does not fit");
  std::vector<uint8_t> &bytes = oldLaunchOf(function).parameters;
  bytes.resize(std::max<size_t>(bytes.size(), offset + size));
  std::memcpy(&bytes[offset], value, size);
}

void launchOld(Handle function, unsigned width, unsigned height, Handle stream) {
  OldLaunch &it = oldLaunchOf(function);
  it.shape.grid = {width, height, 1};
  size_t size = it.parameters.size();
  std::array<void *, 5> extra{pointerTo(1), it.parameters.data(), pointerTo(2), &size, nullptr};
  enqueue(streamOf(stream), describeLaunch(function, it.shape, nullptr, extra.data()));
}

} // namespace

void LaunchAttribute::applyTo(Shape &shape) const {
  constexpr int cooperative = 2;
  constexpr int cluster = 4;
  constexpr int programmaticEvent = 7;
  constexpr int completionEvent = 12;
  if (id == cooperative)
    shape.cooperative = value[0] != 0;
  else if (id == cluster)
    shape.cluster = {value[0], value[1], value[2]};
  else if (id == programmaticEvent || id == completionEvent)
    refuseUnsupported("with an event among its attributes");
}

KernelWork describeLaunch(uint64_t handle, Shape shape, void **arguments, void **extra) {
  const auto function = functionOf(handle);
  const KernelFacts &facts = function->load().facts;
  checkBlock(*function, facts, shape);
  settleCluster(*function, facts, shape);
  if (shape.cooperative) {
    const int most =
        gpu().multiprocessors *
        residentBlocks(*function, static_cast<int64_t>(volumeOf(shape.block)), shape.sharedBytes);
    if (std::cmp_greater(volumeOf(shape.grid), most))
      refuse(Status::CooperativeLaunchTooLarge, "the grid has {} blocks, and {} can run at once",
             volumeOf(shape.grid), most);
  }
  return {function, shape, packArguments(facts, arguments, extra)};
}

void perform(const KernelWork &work, Timeline &timeline) {
  Context &context = currentContext();
  if (context.fault != Status::Success)
    return;
  const Function::Loaded kernel = work.function->load();
  const Moment moment = timeline.advance();
  exposeRegistered(work.parameters, kernel.facts.followsPointers);
  const LaunchReply reply = ask(Launch{
      kernel.module.number, kernel.index, work.shape, work.parameters,
      hasSeveralTimelines() || mayMakeNonBlockingStreams(), moment, Call::current().origin()});
  takeBackRegistered(reply.changedCopies);
  if (kernel.facts.signalsHost)
    releaseGuards(timeline.clock);
  else
    guard(reply.guarded, moment.stamp);
  context.printed += reply.printed;
  context.fault = reply.fault;
}

KLOUPE_STREAM_ENTRY(cuLaunchKernel, [](Handle function, unsigned gridX, unsigned gridY,
                                       unsigned gridZ, unsigned blockX, unsigned blockY,
                                       unsigned blockZ, unsigned sharedBytes, Handle stream,
                                       void **arguments, void **extra) {
  const Shape shape{{gridX, gridY, gridZ}, {blockX, blockY, blockZ}, {}, sharedBytes};
  enqueue(streamOf(stream), describeLaunch(function, shape, arguments, extra));
});
KLOUPE_STREAM_ENTRY(cudaLaunchCooperativeKernel, [](uint64_t function, Size3 grid, Size3 block,
                                                    void **arguments, size_t sharedBytes,
                                                    Handle stream) {
  enqueue(streamOf(stream),
          describeLaunch(function, {grid, block, {}, sharedBytes, true}, arguments, nullptr));
});
KLOUPE_STREAM_ENTRY(cuLaunchCooperativeKernel, [](Handle function, unsigned gridX, unsigned gridY,
                                                  unsigned gridZ, unsigned blockX, unsigned blockY,
                                                  unsigned blockZ, unsigned sharedBytes,
                                                  Handle stream, void **arguments) {
  body_cudaLaunchCooperativeKernel(function, {gridX, gridY, gridZ}, {blockX, blockY, blockZ},
                                   arguments, sharedBytes, stream);
});
KLOUPE_STREAM_ENTRY(cuLaunchKernelEx, &launchConfigured<unsigned>);
KLOUPE_STREAM_ENTRY(cudaLaunchKernelExC, [](const LaunchConfiguration<size_t> *configuration,
                                            uint64_t function, void **arguments) {
  launchConfigured(configuration, function, arguments, nullptr);
});

KLOUPE_ENTRY(cuFuncSetBlockShape, Context, [](Handle function, unsigned x, unsigned y, unsigned z) {
  oldLaunchOf(function).shape.block = {x, y, z};
});
KLOUPE_ENTRY(cuFuncSetSharedSize, Context, [](Handle function, unsigned bytes) {
  oldLaunchOf(function).shape.sharedBytes = bytes;
});
KLOUPE_ENTRY(cuParamSetSize, Context, [](Handle function, unsigned size) {
  require(size <= mostParameterBytes, "the parameters are too large");
  oldLaunchOf(function).parameters.resize(size);
});
KLOUPE_ENTRY(cuParamSetv, Context, setOldParameter);
KLOUPE_ENTRY(cuParamSeti, Context, [](Handle function, unsigned offset, unsigned value) {
  setOldParameter(function, offset, &value, sizeof value);
});
KLOUPE_ENTRY(cuParamSetf, Context, [](Handle function, unsigned offset, float value) {
  setOldParameter(function, offset, &value, sizeof value);
});
KLOUPE_ENTRY(cuLaunchGridAsync, Context, launchOld);
KLOUPE_ENTRY(cuLaunchGrid, Context, [](Handle function, unsigned width, unsigned height) {
  launchOld(function, width, height, 0);
});
KLOUPE_ENTRY(cuLaunch, Context, [](Handle function) { launchOld(function, 1, 1, 0); });

} // namespace kloupe::cuda
