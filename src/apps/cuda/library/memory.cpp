// Allocating and freeing memory of every kind, and questions about pointers.
#include "cuda/library/memory.h"

#include "cuda/library/capture.h"
#include "cuda/library/host_guard.h"
#include "cuda/library/link.h"

#include <set>

namespace kloupe::cuda {
namespace {

constexpr uint64_t pitchAlignment = 512;

struct Table {
  std::map<Address, Allocation> byAddress;
  std::set<Address> registered;
  uint64_t deviceBytes = 0;
  uint64_t made = 0;
};

Table &table() { return lasting<Table>(); }

bool takesDeviceMemory(MemoryKind kind) {
  return kind == MemoryKind::Device || kind == MemoryKind::Array;
}

bool isInHostView(const Block &block) { return block.address - hostView() < arenaBytes; }

void allocateInto(Address *result, size_t size, MemoryKind kind, unsigned flags = 0) {
  forbidUnsafeCall();
  given(result) = 0;
  if (size == 0) {
    require(Call::current().isRuntime() || kind == MemoryKind::Pinned, "the size is 0");
    return;
  }
  Allocation &made = allocate(kind, {.size = size});
  made.flags = flags;
  *result = made.block.address;
}

void allocatePitched(Address *result, size_t *pitch, size_t width, size_t height) {
  size_t size = 0;
  given(pitch) = (width + pitchAlignment - 1) / pitchAlignment * pitchAlignment;
  if (*pitch < width || __builtin_mul_overflow(*pitch, height, &size))
    refuse(Status::OutOfMemory, "{} rows of {} bytes are too many", height, width);
  allocateInto(result, size, MemoryKind::Device);
}

/// NVIDIA's driver waits for the device first.
void freeAndWait(Address address, MemoryKind kind) {
  if (address == 0)
    return;
  forbidUnsafeCall();
  synchronize(currentContext());
  const Allocation *known = allocationAt(address);
  if (!known || !known->belongsToGraph)
    release(address, known && known->pool != 0 && kind == MemoryKind::Device ? known->kind : kind);
}

void registerHost(Address address, size_t size, unsigned flags) {
  require(address != 0 && size != 0, "the range is empty");
  const auto next = table().byAddress.lower_bound(address);
  if (allocationAt(address) || (next != table().byAddress.end() && next->first - address < size))
    refuse(Status::HostMemoryAlreadyRegistered, "some of the range is registered already");
  allocate(MemoryKind::Registered, {.address = address, .size = size}).flags = flags;
}

Allocation &hostAllocationAt(Address address) {
  Allocation *found = allocationAt(address);
  require(found && (found->isOnHost() || found->isManaged()), "the memory is not pinned");
  return *found;
}

void requireManaged(Address address, size_t size) {
  const Allocation *found = allocationAt(address);
  require(found && found->isManaged() && size <= found->block.address + found->block.size - address,
          "the range is not managed memory");
}

template <typename T> void store(void *to, T value) { std::memcpy(to, &value, sizeof value); }

/// By CUpointer_attribute.
void describePointer(void *result, int attribute, Address address, Allocation *found) {
  const Allocation it = found ? *found : Allocation{};
  const bool hostReachesIt = it.isOnHost() || it.isManaged();
  require(result != nullptr, "there is no room for the result");
  switch (attribute) {
  case 1:
    return store(result, it.context);
  case 2:
    return store(result, !found ? 0 : (it.isOnHost() ? 1 : 2));
  case 3:
    if (found)
      found->isExposed = true;
    return store(result, found ? address : 0);
  case 4:
    return store(result, hostReachesIt || !found ? address : 0);
  case 6:
  case 15:
    return store(result, false);
  case 7:
  case 20:
    return store(result, it.id);
  case 8:
    return store(result, it.isManaged());
  case 9:
    return store(result, found ? 0 : -2);
  case 10:
    return store(result, found && it.kind == MemoryKind::Device);
  case 11:
  case 19:
    return store(result, it.block.address);
  case 12:
  case 18:
    return store(result, it.block.size);
  case 13:
    return store(result, found != nullptr);
  case 16:
    return store(result, found ? 3 : 0);
  case 17:
    return store(result, it.pool);
  default:
    refuseUnsupported(fmt::format("with attribute {}", attribute));
  }
}

struct PointerAttributes {
  enum Type : int { Unregistered, Host, Device, Managed }; // NOLINT(performance-enum-size)
  Type type = Unregistered;
  int device = -2;
  Address onDevice = 0;
  Address onHost = 0;
};

PointerAttributes attributesOf(Address address) {
  Allocation *found = allocationAt(address);
  if (!found)
    return {.onHost = address};
  found->isExposed = true;
  if (found->isManaged() || found->isOnHost())
    return {found->isOnHost() ? PointerAttributes::Host : PointerAttributes::Managed, 0, address,
            address};
  return {PointerAttributes::Device, 0, address, 0};
}

} // namespace

Allocation &allocate(MemoryKind kind, Block wanted) {
  const uint64_t free = gpu().memoryBytes() - table().deviceBytes;
  const Block block = takesDeviceMemory(kind) && wanted.size > free
                          ? Block{}
                          : ask(Allocate{kind, wanted, Call::current().origin()});
  if (block.address == 0)
    refuse(Status::OutOfMemory, "it asks for {} bytes, and {} are free", wanted.size, free);
  remember(kind, block);
  return *allocationAt(block.address);
}

void remember(MemoryKind kind, const Block &block) {
  if (isInHostView(block))
    unguard(block);
  if (kind == MemoryKind::Registered)
    table().registered.insert(block.address);
  table().deviceBytes += takesDeviceMemory(kind) ? block.size : 0;
  table().byAddress[block.address] = {
      .block = block, .kind = kind, .context = currentContext().handle, .id = ++table().made};
}

void forget(Address address) {
  const auto entry = table().byAddress.extract(address);
  if (!entry)
    return;
  const Allocation &it = entry.mapped();
  table().registered.erase(address);
  table().deviceBytes -= takesDeviceMemory(it.kind) ? it.block.size : 0;
  if (isInHostView(it.block))
    guardFreed(it.block);
}

void release(Address address, MemoryKind kind, std::optional<Moment> moment) {
  const Status status =
      ask(Free{address, kind, false, std::move(moment), Call::current().origin()});
  if (status != Status::Success)
    refuseQuietly(status);
  forget(address);
}

void freeMemoryOf(Context &context) {
  std::vector<Allocation> owned;
  for (const auto &[address, allocation] : table().byAddress)
    if (allocation.context == context.handle)
      owned.push_back(allocation);
  for (const Allocation &it : owned) {
    ask(Free{it.block.address, it.kind, true, {}, Call::current().origin()});
    forget(it.block.address);
  }
}

Allocation *allocationAt(Address address) {
  auto found = table().byAddress.upper_bound(address);
  if (found == table().byAddress.begin())
    return nullptr;
  Allocation &below = (--found)->second;
  return address - below.block.address < below.block.size ? &below : nullptr;
}

uint64_t allocatedBytes(Handle pool) {
  if (pool == 0)
    return table().deviceBytes;
  uint64_t total = 0;
  for (const auto &[address, allocation] : table().byAddress)
    total += allocation.pool == pool ? allocation.block.size : 0;
  return total;
}

uint64_t graphBytes() {
  uint64_t total = 0;
  for (const auto &[address, allocation] : table().byAddress)
    total += allocation.belongsToGraph ? allocation.block.size : 0;
  return total;
}

void share(IpcHandle *shared, Address address) {
  const Allocation *found = allocationAt(address);
  require(found && found->kind == MemoryKind::Device, "that is no device memory");
  given(shared) = {found->block};
  ask(Share{found->block.address});
}

Allocation &openShared(const IpcHandle &shared) {
  require(shared.block.size != 0, "the handle is empty");
  return allocate(MemoryKind::Imported, {0, shared.block.offset, shared.block.size});
}

void exposeRegistered(std::span<const uint8_t> parameters, bool followsPointers) {
  if (table().registered.empty())
    return;
  for (size_t at = 0; at + sizeof(Address) <= parameters.size(); at += sizeof(Address)) {
    Address word = 0;
    std::memcpy(&word, &parameters[at], sizeof word);
    if (Allocation *found = allocationAt(word))
      found->isExposed = true;
  }
  for (const Address address : table().registered)
    if (const Allocation &it = table().byAddress.at(address); it.isExposed || followsPointers)
      std::memcpy(arenaAt(it.block.offset), pointerTo(address), it.block.size);
}

void takeBackRegistered(const std::vector<Touched> &changed) {
  for (const Touched &range : changed) {
    const Block &block = allocationAt(range.address)->block;
    std::memcpy(pointerTo(range.address), arenaAt(block.offset + range.address - block.address),
                range.size);
  }
}

KLOUPE_ENTRIES(cuMemAlloc_v2, cudaMalloc, Context, [](Address *result, size_t size) {
  allocateInto(result, size, MemoryKind::Device);
});
KLOUPE_ENTRIES(cuMemAllocPitch_v2, cudaMallocPitch, Context, allocatePitched);
KLOUPE_ENTRY(cudaMalloc3D, Context, [](std::array<uint64_t, 4> *pitched, Extent extent) {
  require(extent.height >> 32 == 0 && extent.depth >> 32 == 0, "the extent is too large");
  auto &[address, pitch, width, height] = given(pitched);
  allocatePitched(&address, &pitch, extent.width, extent.height * extent.depth);
  width = extent.width;
  height = extent.height;
});
KLOUPE_ENTRIES(cuMemAllocManaged, cudaMallocManaged, Context,
               [](Address *result, size_t size, unsigned flags) {
                 require(flags == 1 || flags == 2,
                         "the flags attach neither globally nor to the host");
                 allocateInto(result, size, MemoryKind::Managed);
               });
KLOUPE_ENTRIES(cuMemHostAlloc, cudaHostAlloc, Context,
               [](Address *result, size_t size, unsigned flags) {
                 allocateInto(result, size, MemoryKind::Pinned, flags);
               });
KLOUPE_ENTRIES(cuMemAllocHost_v2, cudaMallocHost, Context, [](Address *result, size_t size) {
  allocateInto(result, size, MemoryKind::Pinned);
});
KLOUPE_ENTRIES(cuMemFree_v2, cudaFree, Context,
               [](Address address) { freeAndWait(address, MemoryKind::Device); });
KLOUPE_ENTRIES(cuMemFreeHost, cudaFreeHost, Context,
               [](Address address) { freeAndWait(address, MemoryKind::Pinned); });
KLOUPE_ENTRIES(cuMemHostRegister_v2, cudaHostRegister, Context, registerHost);
KLOUPE_ENTRY(cuMemHostRegister, Context, registerHost);
KLOUPE_ENTRIES(cuMemHostUnregister, cudaHostUnregister, Context, [](Address address) {
  if (table().registered.count(address) == 0)
    refuse(Status::HostMemoryNotRegistered, "no registered range starts at {:#x}", address);
  freeAndWait(address, MemoryKind::Registered);
});
KLOUPE_ENTRIES(cuMemHostGetDevicePointer_v2, cudaHostGetDevicePointer, Context,
               [](Address *result, Address address) {
                 hostAllocationAt(address).isExposed = true;
                 given(result) = address;
               });
KLOUPE_ENTRIES(cuMemHostGetFlags, cudaHostGetFlags, Context, [](unsigned *flags, Address address) {
  constexpr unsigned mapped = 2;
  given(flags) = hostAllocationAt(address).flags | mapped;
});

KLOUPE_ENTRIES(cuMemGetInfo_v2, cudaMemGetInfo, Context, [](size_t *free, size_t *total) {
  offer(free, gpu().memoryBytes() - allocatedBytes());
  offer(total, gpu().memoryBytes());
});
KLOUPE_ENTRY(cuMemGetAddressRange_v2, Context, [](Address *base, size_t *size, Address address) {
  const Allocation *found = allocationAt(address);
  if (!found)
    refuseQuietly(Status::NotFound);
  offer(base, found->block.address);
  offer(size, found->block.size);
});
KLOUPE_ENTRY(cuPointerGetAttribute, Driver, [](void *result, int attribute, Address address) {
  Allocation *found = allocationAt(address);
  if (!found || (attribute == 4 && !found->isOnHost() && !found->isManaged()))
    refuseQuietly(Status::InvalidValue);
  describePointer(result, attribute, address, found);
});
KLOUPE_ENTRY(cuPointerGetAttributes, Driver,
             [](unsigned count, const int *attributes, void **results, Address address) {
               for (unsigned index = 0; index < count; ++index)
                 describePointer(results[index], attributes[index], address, allocationAt(address));
             });
KLOUPE_ENTRY(cudaPointerGetAttributes, Driver, [](PointerAttributes *result, Address address) {
  given(result) = attributesOf(address);
});

// Managed memory never moves here, so advice only has to be valid.
KLOUPE_ENTRIES(cuMemAdvise, cudaMemAdvise, Context, requireManaged);
KLOUPE_ENTRIES(cuMemAdvise_v2, cudaMemAdvise_v2, Context, requireManaged);
KLOUPE_STREAM_ENTRIES(cuMemPrefetchAsync, cudaMemPrefetchAsync, requireManaged);
KLOUPE_STREAM_ENTRIES(cuMemPrefetchAsync_v2, cudaMemPrefetchAsync_v2, requireManaged);
KLOUPE_STREAM_ENTRIES(cuStreamAttachMemAsync, cudaStreamAttachMemAsync,
                      [](Handle stream, Address address, size_t size) {
                        streamOf(stream);
                        requireManaged(address, size);
                      });

KLOUPE_ENTRIES(cuIpcGetMemHandle, cudaIpcGetMemHandle, Context, share);
KLOUPE_ENTRIES(cuIpcOpenMemHandle_v2, cudaIpcOpenMemHandle, Context,
               [](Address *result, IpcHandle shared) {
                 given(result) = openShared(shared).block.address;
               });
KLOUPE_ENTRY(cuIpcOpenMemHandle, Context, body_cuIpcOpenMemHandle_v2);
KLOUPE_ENTRIES(cuIpcCloseMemHandle, cudaIpcCloseMemHandle, Context,
               [](Address address) { freeAndWait(address, MemoryKind::Imported); });

} // namespace kloupe::cuda
