// Memory that is allocated in a stream's order, from pools or by graphs.
#include "cuda/library/capture.h"
#include "cuda/library/link.h"
#include "cuda/library/memory.h"

namespace kloupe::cuda {
namespace {

/// It keeps no memory back, so that a pointer that was freed stays known as such.
struct Pool {
  static constexpr const char *noun = "memory pool";

  Handle handle = 0;
  /// By CUmemPool_attribute. The first three are ints.
  std::array<uint64_t, 9> attributes{0, 1, 1, 1};
};

struct Pools {
  Handle standard = handles<Pool>().add({})->handle;
  Handle current = standard;
};

void allocateInOrder(Address *result, size_t size, Handle pool, Handle streamHandle) {
  Stream &stream = streamOf(streamHandle);
  auto &attributes = handles<Pool>().get(pool)->attributes;
  given(result) = 0;
  if (size == 0)
    return;
  Allocation &made = allocate(MemoryKind::Device, {.size = size});
  made.belongsToGraph = stream.place.capture != nullptr;
  made.pool = made.belongsToGraph ? 0 : pool;
  *result = made.block.address;
  attributes[5] = attributes[7] += size;
  attributes[6] = attributes[8] = std::max(attributes[8], attributes[7]);
  enqueue(stream, AllocateWork{made.block});
}

uint64_t &poolAttribute(Handle handle, int which) {
  require(which >= 1 && which <= 8, "there is no such attribute");
  auto &attributes = handles<Pool>().get(handle)->attributes;
  attributes[5] = attributes[7] = allocatedBytes(handle);
  return attributes[which];
}

size_t sizeOfAttribute(int which) { return which <= 3 ? sizeof(int) : sizeof(uint64_t); }

void markAllocatedAnew(const Block &block, Timeline &timeline) {
  ask(Transfer{.to = {block.address},
               .unsets = true,
               .extent = {block.size},
               .moment = timeline.advance(),
               .origin = Call::current().origin()});
}

} // namespace

void perform(const AllocateWork &work, Timeline &timeline) {
  markAllocatedAnew(work.block, timeline);
}

void perform(const FreeWork &work, Timeline &timeline) {
  const Allocation *known = allocationAt(work.address);
  if (known && known->belongsToGraph)
    return markAllocatedAnew(known->block, timeline);
  if (const auto pool = handles<Pool>().find(known ? known->pool : 0))
    pool->attributes[7] -= std::min(pool->attributes[7], known->block.size);
  release(work.address, known && known->pool != 0 ? known->kind : MemoryKind::Device,
          timeline.advance());
}

KLOUPE_STREAM_ENTRIES(cuMemAllocFromPoolAsync, cudaMallocFromPoolAsync, allocateInOrder);
KLOUPE_STREAM_ENTRIES(cuMemAllocAsync, cudaMallocAsync,
                      [](Address *result, size_t size, Handle stream) {
                        allocateInOrder(result, size, lasting<Pools>().current, stream);
                      });
KLOUPE_STREAM_ENTRIES(cuMemFreeAsync, cudaFreeAsync, [](Address address, Handle stream) {
  if (address != 0)
    enqueue(streamOf(stream), FreeWork{address});
});

KLOUPE_ENTRIES(cuDeviceGetDefaultMemPool, cudaDeviceGetDefaultMemPool, Driver,
               [](Handle *pool, int device) {
                 requireDevice(device);
                 given(pool) = lasting<Pools>().standard;
               });
KLOUPE_ENTRIES(cuDeviceGetMemPool, cudaDeviceGetMemPool, Driver, [](Handle *pool, int device) {
  requireDevice(device);
  given(pool) = lasting<Pools>().current;
});
KLOUPE_ENTRIES(cuDeviceSetMemPool, cudaDeviceSetMemPool, Driver, [](int device, Handle pool) {
  requireDevice(device);
  lasting<Pools>().current = handles<Pool>().get(pool)->handle;
});
KLOUPE_ENTRIES(cuMemPoolCreate, cudaMemPoolCreate, Driver,
               [](Handle *pool, const std::array<int, 4> *properties) {
                 const auto [allocationType, handleTypes, locationType, device] = given(properties);
                 if (allocationType != 1 || locationType != 1)
                   refuseUnsupported("for memory that is not the device's");
                 requireDevice(device);
                 given(pool) = handles<Pool>().add({})->handle;
               });
KLOUPE_ENTRIES(cuMemPoolDestroy, cudaMemPoolDestroy, Driver, [](Handle pool) {
  auto &pools = lasting<Pools>();
  require(pool != pools.standard, "the default pool cannot be destroyed");
  if (handles<Pool>().remove(pool)->handle == pools.current)
    pools.current = pools.standard;
});
KLOUPE_ENTRIES(cuMemPoolSetAttribute, cudaMemPoolSetAttribute, Driver,
               [](Handle pool, int which, const uint8_t *value) {
                 std::memcpy(&poolAttribute(pool, which), &given(value), sizeOfAttribute(which));
               });
KLOUPE_ENTRIES(cuMemPoolGetAttribute, cudaMemPoolGetAttribute, Driver,
               [](Handle pool, int which, uint8_t *value) {
                 std::memcpy(&given(value), &poolAttribute(pool, which), sizeOfAttribute(which));
               });
KLOUPE_ENTRIES(cuMemPoolTrimTo, cudaMemPoolTrimTo, Driver,
               [](Handle pool) { handles<Pool>().get(pool); });
KLOUPE_ENTRIES(cuMemPoolSetAccess, cudaMemPoolSetAccess, Driver, body_cuMemPoolTrimTo);
KLOUPE_ENTRIES(cuMemPoolGetAccess, cudaMemPoolGetAccess, Driver, [](int *access, Handle pool) {
  constexpr int readAndWrite = 3;
  handles<Pool>().get(pool);
  given(access) = readAndWrite;
});

KLOUPE_ENTRIES(cuDeviceGetGraphMemAttribute, cudaDeviceGetGraphMemAttribute, Driver,
               [](int device, int, uint64_t *bytes) {
                 requireDevice(device);
                 given(bytes) = graphBytes();
               });
KLOUPE_ENTRIES(cuDeviceSetGraphMemAttribute, cudaDeviceSetGraphMemAttribute, Driver, requireDevice);
KLOUPE_ENTRIES(cuDeviceGraphMemTrim, cudaDeviceGraphMemTrim, Driver, requireDevice);

// A pool holds nothing, so only its pointers have anything to share.
KLOUPE_ENTRIES(cuMemPoolExportToShareableHandle, cudaMemPoolExportToShareableHandle, Driver,
               [](int *descriptor, Handle pool, int type) {
                 handles<Pool>().get(pool);
                 given(descriptor) = shareableHandleOf({}, type);
               });
KLOUPE_ENTRIES(cuMemPoolImportFromShareableHandle, cudaMemPoolImportFromShareableHandle, Driver,
               [](Handle *pool, int descriptor, int type) {
                 blockBehind(descriptor, type);
                 given(pool) = handles<Pool>().add({})->handle;
               });
KLOUPE_ENTRIES(cuMemPoolExportPointer, cudaMemPoolExportPointer, Context, share);
KLOUPE_ENTRIES(cuMemPoolImportPointer, cudaMemPoolImportPointer, Context,
               [](Address *result, Handle pool, const IpcHandle *shared) {
                 handles<Pool>().get(pool);
                 Allocation &made = openShared(given(shared));
                 made.pool = pool;
                 given(result) = made.block.address;
               });

} // namespace kloupe::cuda
