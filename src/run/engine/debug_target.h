// The engine as a debugger sees it: one launch that runs on the calling thread in a fixed order, so
// that every run of it takes the same steps.
//
// Groups run one after another. In a group, each work-item in turn runs until it ends or waits at a
// barrier or collective; when all have, the next round starts.
#pragma once

#include "engine/engine.h"

#include <span>

namespace kloupe::engine {

/// A pointer as the kernel sees it. Every work-item has the same pointer for a private variable.
using Pointer = uint64_t;

/// Loads and stores through pointers of this address space reach the host's memory, unchecked.
constexpr unsigned hostAddressSpace = 7;

/// The function attribute of a hook that never calls DebugTarget::abort, which makes it cheaper.
constexpr const char *neverAborts = "kloupe.never-aborts";
/// The metadata of a store for which DebugEvents::stored is never wanted.
constexpr const char *unwatched = "kloupe.unwatched";

/// The debugger's own changes to the kernel.
struct DebugPass {
  /// Runs once, on a copy of the module as Clang made it: unoptimized, with debug information.
  /// A kernel K has its body in the function __clang_ocl_kern_imp_K, which is where a run starts.
  std::function<void(llvm::Module &)> run;
  /// The host functions that the pass declares and calls. They take and return integers, and a
  /// `ptr` argument arrives as a Pointer. A variable whose address is passed stays in memory.
  /// They must not throw.
  std::vector<std::pair<std::string, void *>> hooks;
};

/// Each is optional, is called on the running thread, and must not throw.
struct DebugEvents {
  std::function<void(uint64_t group)> groupStarted;
  /// The work-item with this linear local id starts, or goes on after a barrier.
  std::function<void(unsigned item)> itemResumed;
  /// Called each time, before the faulty access is dropped. A race comes at its second access, and
  /// divergence when the whole group waits, with a waiting work-item as the current one.
  std::function<void(const Finding &)> found;
  /// Called after each store, atomic and copy to memory, while watchStores is on.
  std::function<void(Pointer at, uint64_t size)> stored;
};

struct Allocation {
  std::string name; ///< Of the argument or variable.
  Space space = Space::Private;
  Pointer start = 0;
  uint64_t size = 0;
};

enum class ItemState : uint8_t { NotStarted, Running, Waiting, Finished };

class DebugTarget {
public:
  /// Compiles the launch's kernel with the pass applied; throws as Program::run does. `program` and
  /// `launch` must outlive this. Of `options`, the checks, the sub-group size, the shadow limit and
  /// `print` count.
  DebugTarget(Program &program, launch::Launch &launch, RunOptions options, const DebugPass &pass);
  ~DebugTarget();
  DebugTarget(const DebugTarget &) = delete;
  DebugTarget &operator=(const DebugTarget &) = delete;

  /// Runs the groups from `begin` up to `end`, on memory as it is now. The outcome is Cancelled
  /// after abort(). Findings are those of this call; races with earlier calls' groups are seen.
  Result run(const DebugEvents &events, uint64_t begin = 0, uint64_t end = UINT64_MAX);

  /// The state of global memory and its shadows between two groups.
  struct Checkpoint;
  /// Call these outside run(); save() also from groupStarted. One taken before the first run()
  /// leads back to the start of the launch.
  std::shared_ptr<const Checkpoint> save() const;
  void restore(const Checkpoint &checkpoint);

  launch::Size3 localSize() const;
  launch::Size3 groupCounts() const;
  /// The ids of a work-item, from its linear group and local ids.
  WorkItem workItem(uint64_t group, unsigned item) const;
  /// What a pointer argument holds.
  Pointer argument(size_t index) const;
  std::optional<Allocation> allocationOf(Pointer pointer) const;

  // The rest is for hooks and events. Global memory may also be read and written between runs.

  /// Ends run() once the hook or event has returned. No further event comes.
  void abort();
  void watchStores(bool on);

  uint64_t currentGroup() const;
  unsigned currentItem() const;
  /// Smaller than the local size in the last groups of a non-uniform launch.
  unsigned itemsInGroup() const;
  ItemState stateOf(unsigned item) const;

  /// Reads memory as `item` of the current group sees it. Unless `unset` is empty it is as long as
  /// `bytes`, and gets a 1 for each bit that was never set. False if the range is in no allocation.
  bool read(Pointer at, unsigned item, std::span<uint8_t> bytes, std::span<uint8_t> unset) const;
  /// Writes memory and marks it as set.
  bool write(Pointer at, unsigned item, std::span<const uint8_t> bytes);

private:
  struct State;
  std::unique_ptr<State> state;
};

} // namespace kloupe::engine
