// Ranges of addresses, and the physical memory that a program maps into them.
//
// A reserved range is one allocation, so that a kernel may run from one mapping into the next, and
// the bytes belong to it. Only memory that another process has too needs bytes of its own. Each
// mapping of that is an allocation, and they take the range's place.
#include "cuda/library/link.h"
#include "cuda/library/memory.h"

#include <sys/mman.h>
#include <unistd.h>

namespace kloupe::cuda {
namespace {

constexpr size_t granularity = size_t{2} << 20;

/// CUmemAllocationProp.
using Properties = std::array<uint8_t, 32>;

struct PhysicalMemory {
  static constexpr const char *noun = "allocation handle";

  Handle handle = 0;
  size_t size = 0;
  Properties properties{};
  std::optional<Block> bytes; ///< Once it is mapped or shared.
  bool isShared = false;
};

struct Reservation {
  size_t size = 0;
  bool isUsed = false;  ///< Something is mapped onto its own bytes.
  bool isSplit = false; ///< Shared memory has taken its place.
};
using Reservations = std::map<Address, Reservation>;

Reservations::iterator reservationOf(Address address, size_t size) {
  auto &all = lasting<Reservations>();
  const auto above = all.upper_bound(address);
  const auto found = above == all.begin() ? all.end() : std::prev(above);
  require(found != all.end() && address - found->first < found->second.size &&
              size <= found->first + found->second.size - address,
          "the addresses are not reserved");
  return found;
}

void map(Address address, size_t size, size_t offset, Handle handle) {
  PhysicalMemory &memory = *handles<PhysicalMemory>().get(handle);
  auto &[start, range] = *reservationOf(address, size);
  require(offset == 0 && size <= memory.size, "the handle has fewer bytes");
  if (memory.isShared ? range.isUsed : range.isSplit)
    refuseUnsupported("of shared and private memory into one range");
  if (memory.isShared) {
    if (!std::exchange(range.isSplit, true))
      release(start, MemoryKind::Device);
    allocate(MemoryKind::Imported, {address, memory.bytes->offset, size});
    return;
  }
  if (memory.bytes)
    refuseUnsupported("with a handle that was mapped before");
  const Allocation *whole = allocationAt(address);
  require(whole != nullptr, "the range ended with its context");
  range.isUsed = true;
  memory.bytes = {address, whole->block.offset + (address - start), size};
}

void unmap(Address address, size_t size) {
  if (!reservationOf(address, size)->second.isSplit)
    return;
  for (Address at = address; at < address + size; at += granularity)
    if (const Allocation *mapping = allocationAt(at))
      release(mapping->block.address, MemoryKind::Imported);
}

void exportMemory(int *descriptor, Handle handle, int type) {
  PhysicalMemory &memory = *handles<PhysicalMemory>().get(handle);
  if (!memory.bytes) {
    const PrimaryIfNone context;
    memory.bytes = allocate(MemoryKind::Device, {.size = memory.size}).block;
    ask(Share{memory.bytes->address});
    // Shared bytes outlast their allocation, which the program could never free.
    release(memory.bytes->address, MemoryKind::Device);
  } else if (!memory.isShared) {
    ask(Share{memory.bytes->address});
  }
  memory.isShared = true;
  given(descriptor) = shareableHandleOf(*memory.bytes, type);
}

void requireFileDescriptors(int type) {
  if (type != 1)
    refuseUnsupported("with a handle that is no file descriptor");
}

} // namespace

int shareableHandleOf(const Block &block, int type) {
  requireFileDescriptors(type);
  const int descriptor = ::memfd_create("kloupe-cuda-handle", 0);
  if (descriptor < 0 || ::write(descriptor, &block, sizeof block) != sizeof block)
    failWithErrno("cannot make a shareable handle");
  return descriptor;
}

Block blockBehind(int descriptor, int type) {
  requireFileDescriptors(type);
  Block block;
  require(::pread(descriptor, &block, sizeof block, 0) == sizeof block,
          "that is no shareable handle");
  return block;
}

KLOUPE_ENTRY(cuMemGetAllocationGranularity, Driver,
             [](size_t *size) { given(size) = granularity; });
KLOUPE_ENTRY(cuMemAddressReserve, Driver, [](Address *result, size_t size) {
  require(size != 0, "the size is 0");
  const PrimaryIfNone context;
  given(result) = allocate(MemoryKind::Device, {.size = size}).block.address;
  lasting<Reservations>()[*result] = {size};
});
KLOUPE_ENTRY(cuMemAddressFree, Driver, [](Address address) {
  if (const auto range = lasting<Reservations>().extract(address);
      !range || !range.mapped().isSplit)
    release(address, MemoryKind::Device);
});
KLOUPE_ENTRY(cuMemCreate, Driver, [](Handle *made, size_t size, const Properties *properties) {
  require(size != 0 && size % granularity == 0, "the size is no multiple of 2 MiB");
  given(made) =
      handles<PhysicalMemory>().add({.size = size, .properties = given(properties)})->handle;
});
KLOUPE_ENTRY(cuMemGetAllocationPropertiesFromHandle, Driver,
             [](Properties *properties, Handle memory) {
               given(properties) = handles<PhysicalMemory>().get(memory)->properties;
             });
KLOUPE_ENTRY(cuMemRelease, Driver, [](Handle memory) { handles<PhysicalMemory>().remove(memory); });
KLOUPE_ENTRY(cuMemMap, Driver, [](Address address, size_t size, size_t offset, Handle memory) {
  const PrimaryIfNone context;
  map(address, size, offset, memory);
});
KLOUPE_ENTRY(cuMemUnmap, Driver, unmap);
KLOUPE_ENTRY(cuMemSetAccess, Driver,
             [](Address address, size_t size) { reservationOf(address, size); });
KLOUPE_ENTRY(cuMemExportToShareableHandle, Driver, exportMemory);
KLOUPE_ENTRY(cuMemImportFromShareableHandle, Driver, [](Handle *made, int descriptor, int type) {
  const Block block = blockBehind(descriptor, type);
  given(made) =
      handles<PhysicalMemory>().add({.size = block.size, .bytes = block, .isShared = true})->handle;
});

} // namespace kloupe::cuda
