// What a program can ask about a kernel: its attributes, and how many blocks of it fit.
#include "cuda/library/launches.h"
#include "cuda/library/link.h"
#include "cuda/library/modules.h"

namespace kloupe::cuda {
namespace {

constexpr int carveoutAttribute = 9;
constexpr int lastAttribute = 15;

template <typename Number> Number roundUp(Number value, Number unit) {
  return (value + unit - 1) / unit * unit;
}

/// A multiprocessor has four register files, and gives a warp its registers in units of 256.
int warpsByRegisters(const KernelFacts &facts) {
  const int perWarp = roundUp(static_cast<int>(facts.registers) * Gpu::warpSize, 256);
  return Gpu::registersPerBlock / 4 / std::max(perWarp, 256) * 4;
}

void setAttribute(uint64_t handle, int attribute, int value) {
  const auto function = functionOf(handle);
  const uint64_t room = gpu().mostSharedBytes() - function->load().facts.sharedBytes;
  require(attribute >= mostDynamicSharedAttribute && attribute <= lastAttribute,
          "that attribute cannot be set");
  if (attribute == mostDynamicSharedAttribute && (value < 0 || std::cmp_greater(value, room)))
    refuse(Status::InvalidValue, "it asks for {} bytes of dynamic shared memory, and {} has {}",
           value, gpu().arch, room);
  require(attribute != carveoutAttribute || (value >= -1 && value <= 100),
          "the carve-out is a percentage");
  function->attributes[attribute] = value;
}

/// The start of cudaFuncAttributes.
struct FunctionAttributes {
  std::array<size_t, 3> sizes;
  std::array<int, 13> rest;
};

void describeFunction(FunctionAttributes *result, uint64_t handle) {
  const auto function = functionOf(handle);
  FunctionAttributes &all = given(result);
  for (int index = 0; index < 3; ++index)
    all.sizes[index] = attributeOf(*function, index + 1);
  std::ranges::transform(std::array{0, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 15, 14}, all.rest.begin(),
                         [&](int attribute) { return attributeOf(*function, attribute); });
}

void describeParameter(uint64_t function, size_t index, size_t *offset, size_t *size) {
  const auto &parameters = functionOf(function)->load().facts.parameters;
  if (index >= parameters.size())
    refuseQuietly(Status::InvalidValue);
  offer(offset, parameters[index].offset);
  offer(size, parameters[index].size);
}

void countResident(int *blocks, uint64_t function, int threads, size_t sharedBytes) {
  require(threads > 0, "a block has no threads");
  given(blocks) = residentBlocks(*functionOf(function), threads, sharedBytes);
}

void suggestBlock(int *grid, int *block, Handle handle, size_t (*sharedFor)(int),
                  size_t sharedBytes, int limit) {
  const auto function = functionOf(handle);
  const int most = attributeOf(*function, mostThreadsAttribute);
  int mostResident = 0;
  given(grid) = given(block) = 0;
  for (int threads = limit > 0 ? std::min(limit, most) : most; threads > 0;
       threads = roundUp(threads, Gpu::warpSize) - Gpu::warpSize) {
    if (sharedFor)
      Call::current().runUnlocked([&] { sharedBytes = sharedFor(threads); });
    const int blocks = residentBlocks(*function, threads, sharedBytes);
    if (blocks * threads > mostResident) {
      mostResident = blocks * threads;
      *block = threads;
      *grid = blocks * gpu().multiprocessors;
    }
  }
}

void findSharedRoom(size_t *bytes, uint64_t handle, int blocks, int threads) {
  const auto function = functionOf(handle);
  require(blocks > 0 && threads > 0 && residentBlocks(*function, threads, 0) >= blocks,
          "so many blocks do not fit");
  const int share = (gpu().sharedKibPerMultiprocessor << 10) / blocks / 128 * 128;
  given(bytes) =
      std::min<size_t>(attributeOf(*function, mostDynamicSharedAttribute),
                       share - gpu().reservedSharedBytes() - function->load().facts.sharedBytes);
}

template <typename Size>
void countClusters(int *clusters, uint64_t handle, const LaunchConfiguration<Size> *configuration) {
  const auto function = functionOf(handle);
  const Shape shape = given(configuration).shape();
  const Size3 cluster = function->load().facts.requiredCluster.value_or(shape.cluster);
  if (!gpu().hasClusters() || cluster[0] * cluster[1] * cluster[2] == 0)
    refuse(Status::InvalidClusterSize, "the launch has no clusters");
  const int64_t threads = int64_t{shape.block[0]} * shape.block[1] * shape.block[2];
  given(clusters) = gpu().multiprocessors * residentBlocks(*function, threads, shape.sharedBytes) /
                    static_cast<int>(cluster[0] * cluster[1] * cluster[2]);
}

} // namespace

int attributeOf(Function &function, int attribute) {
  require(attribute >= 0 && attribute <= lastAttribute, "there is no such attribute");
  if (const auto set = function.attributes.find(attribute); set != function.attributes.end())
    return set->second;
  const Function::Loaded kernel = function.load();
  const KernelFacts &facts = kernel.facts;
  const Size3 cluster = facts.requiredCluster.value_or(Size3{});
  const std::array<int64_t, lastAttribute + 1> values{
      std::min<int64_t>({facts.mostThreads == 0 ? Gpu::threadsPerBlock : facts.mostThreads,
                         Gpu::threadsPerBlock, int64_t{warpsByRegisters(facts)} * Gpu::warpSize}),
      static_cast<int64_t>(facts.sharedBytes),
      static_cast<int64_t>(kernel.module.constantBytes),
      static_cast<int64_t>(facts.localBytes),
      facts.registers,
      facts.ptxTarget,
      gpu().capability,
      0,
      std::max<int64_t>(Gpu::plainSharedBytes - static_cast<int64_t>(facts.sharedBytes), 0),
      -1,
      facts.requiredCluster ? 1 : 0,
      cluster[0],
      cluster[1],
      cluster[2]};
  return static_cast<int>(values[attribute]);
}

int residentBlocks(Function &function, int64_t threads, uint64_t dynamicSharedBytes) {
  const KernelFacts &facts = function.load().facts;
  if (threads < 1 || threads > attributeOf(function, mostThreadsAttribute) ||
      std::cmp_greater(dynamicSharedBytes, attributeOf(function, mostDynamicSharedAttribute)))
    return 0;
  const int warps = roundUp(static_cast<int>(threads), Gpu::warpSize) / Gpu::warpSize;
  const int shared = roundUp(
      static_cast<int>(facts.sharedBytes + dynamicSharedBytes) + gpu().reservedSharedBytes(), 128);
  return std::min({gpu().blocksPerMultiprocessor,
                   gpu().threadsPerMultiprocessor / Gpu::warpSize / warps,
                   warpsByRegisters(facts) / warps,
                   (gpu().sharedKibPerMultiprocessor << 10) / std::max(shared, 1)});
}

KLOUPE_ENTRY(cuFuncGetAttribute, Context, [](int *value, int attribute, Handle function) {
  given(value) = attributeOf(*functionOf(function), attribute);
});
KLOUPE_ENTRY(cuKernelGetAttribute, Driver, [](int *value, int attribute, Handle kernel) {
  const PrimaryIfNone context;
  body_cuFuncGetAttribute(value, attribute, kernel);
});
KLOUPE_ENTRY(cudaFuncGetAttributes, Context, describeFunction);
KLOUPE_ENTRIES(cuFuncSetAttribute, cudaFuncSetAttribute, Context, setAttribute);
KLOUPE_ENTRY(cudaKernelSetAttributeForDevice, Context, setAttribute);
KLOUPE_ENTRY(cuKernelSetAttribute, Driver, [](int attribute, int value, Handle kernel) {
  const PrimaryIfNone context;
  setAttribute(kernel, attribute, value);
});
KLOUPE_ENTRIES(cuFuncGetParamInfo, cudaFuncGetParamInfo, Context, describeParameter);
KLOUPE_ENTRY(cuKernelGetParamInfo, Context, describeParameter);
KLOUPE_ENTRIES(cuFuncGetName, cudaFuncGetName, Driver, [](const char **name, uint64_t function) {
  given(name) = functionOf(function)->name.c_str();
});
KLOUPE_ENTRY(cuKernelGetName, Driver, body_cuFuncGetName);
KLOUPE_ENTRIES(cuFuncGetModule, cuKernelGetLibrary, Driver, [](Handle *library, Handle function) {
  given(library) = functionOf(function)->library;
});
KLOUPE_ENTRY(cuKernelGetFunction, Context,
             [](Handle *function, Handle kernel) { given(function) = functionOf(kernel)->handle; });
KLOUPE_ENTRY(cuFuncLoad, Context, [](uint64_t function) { functionOf(function)->load(); });
KLOUPE_ENTRY(cuFuncIsLoaded, Context, [](int *state, Handle function) {
  body_cuFuncLoad(function);
  given(state) = 1;
});
// These steer only speed.
KLOUPE_ENTRIES(cuFuncSetCacheConfig, cudaFuncSetCacheConfig, Context, body_cuFuncLoad);
KLOUPE_ENTRIES(cuFuncSetSharedMemConfig, cudaFuncSetSharedMemConfig, Context, body_cuFuncLoad);
KLOUPE_ENTRY(cuKernelSetCacheConfig, Driver, [](Handle kernel) { functionOf(kernel); });

KLOUPE_ENTRIES(cuOccupancyMaxActiveBlocksPerMultiprocessor,
               cudaOccupancyMaxActiveBlocksPerMultiprocessor, Context, countResident);
KLOUPE_ENTRIES(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
               cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, Context, countResident);
KLOUPE_ENTRIES(cuOccupancyMaxPotentialBlockSize, cuOccupancyMaxPotentialBlockSizeWithFlags, Context,
               suggestBlock);
KLOUPE_ENTRIES(cuOccupancyAvailableDynamicSMemPerBlock, cudaOccupancyAvailableDynamicSMemPerBlock,
               Context, findSharedRoom);
KLOUPE_ENTRY(cuOccupancyMaxActiveClusters, Context, &countClusters<unsigned>);
KLOUPE_ENTRY(cudaOccupancyMaxActiveClusters, Context, &countClusters<size_t>);
KLOUPE_ENTRIES(cuOccupancyMaxPotentialClusterSize, cudaOccupancyMaxPotentialClusterSize, Context,
               [](int *blocks, uint64_t function) {
                 const bool large = attributeOf(*functionOf(function), largeClustersAttribute) != 0;
                 given(blocks) = !gpu().hasClusters() ? 1 : (large ? 16 : 8);
               });

} // namespace kloupe::cuda
