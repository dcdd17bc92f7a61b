// The engine as a debugger sees it: one launch that runs on the calling thread in a fixed order, so
// that every run of it takes the same steps.
//
// Groups run one after another. In a group, each work-item in turn runs until it ends or waits at a
// barrier or collective; when all have, the next round starts.
#pragma once

#include "device/events.h"
#include "engine/engine.h"

#include <span>

namespace kloupe::engine {

struct NamedObject {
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
  std::optional<NamedObject> allocationOf(Pointer pointer) const;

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
