// The allocations of the process, as far as the API's questions need them. kloupe has the rest.
#pragma once

#include "cuda/library/context.h"

namespace kloupe::cuda {

struct Allocation {
  Block block;
  MemoryKind kind = MemoryKind::Device;
  Handle context = 0;
  unsigned flags = 0;
  Handle pool = 0;
  uint64_t id = 0;
  /// A graph allocates it at each launch, so it outlives being freed.
  bool belongsToGraph = false;
  /// Registered memory that a kernel may have a pointer to.
  bool isExposed = false;

  bool isOnHost() const { return kind == MemoryKind::Pinned || kind == MemoryKind::Registered; }
  bool isManaged() const {
    return kind == MemoryKind::Managed || kind == MemoryKind::ManagedVariable;
  }
};

struct IpcHandle {
  Block block;
  std::array<uint8_t, 40> unused{};
};

Allocation &allocate(MemoryKind kind, Block wanted);
/// For what kloupe has allocated by itself, and frees by itself.
void remember(MemoryKind kind, const Block &block);
void forget(Address address);
void release(Address address, MemoryKind kind, std::optional<Moment> moment = {});
void freeMemoryOf(Context &context);

/// The live allocation that holds the address, or null.
Allocation *allocationAt(Address address);
uint64_t allocatedBytes(Handle pool = 0);
uint64_t graphBytes();

/// As cuIpcGetMemHandle and cuIpcOpenMemHandle.
void share(IpcHandle *shared, Address address);
Allocation &openShared(const IpcHandle &shared);
/// A file descriptor that leads another process to the block. `type` is a
/// CUmemAllocationHandleType.
int shareableHandleOf(const Block &block, int type);
Block blockBehind(int descriptor, int type);

/// Gives kernels the present bytes of registered memory that these parameters, or earlier calls,
/// let them reach. A kernel that follows stored pointers can reach all of it.
void exposeRegistered(std::span<const uint8_t> parameters, bool followsPointers);
void takeBackRegistered(const std::vector<Touched> &changed);

} // namespace kloupe::cuda
