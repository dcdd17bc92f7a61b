// The engine as a debugger sees it: one launch that runs on the calling thread in a fixed order, so
// that every run of it takes the same steps.
//
// Groups run one after another. In a group, each work-item in turn runs until it ends or waits at a
// barrier or collective; when all have, the next round starts. Only a cluster's groups, and groups
// that spin for one another, take turns.
#pragma once

#include "device/events.h"
#include "device/images/view.h"
#include "engine/engine.h"
#include "kernel/debuggee.h"

#include <span>

namespace kloupe::engine {

struct NamedObject {
  std::string name; ///< Of the argument or variable.
  Space space = Space::Private;
  Pointer start = 0;
  uint64_t size = 0;
};

enum class ItemState : uint8_t { NotStarted, Running, Waiting, Finished };

/// Null if the program is source.
const Debuggee *debuggeeOf(const Program &program);

/// A work-item is given by its linear local id, also where the device runs whole waves.
class DebugTarget {
public:
  /// Where `read` and `write` find the registers of code whose items are waves.
  static constexpr Pointer registerWindow = uint64_t{0xffff} << 48;

  /// All are required. `itemResumed` counts waves, if the kernel has them.
  struct Events : DebugEvents {
    std::function<void(Pointer at, uint64_t size)> loaded;
    std::function<void()> itemFinished;
    /// Comes before an item runs, and whenever one has left a loop because of the `pauseFlag`.
    std::function<void(bool maySave)> paused;
  };

  /// Compiles the launch's kernel with the pass applied; throws as Program::run does. `program` and
  /// `launch` must outlive this. Of `options`, the checks, the sub-group size, the shadow limit,
  /// the memory and `print` count. Events::loaded needs `notesReads`.
  DebugTarget(Program &program, launch::Launch &launch, RunOptions options,
              const SteppingPass &pass, bool notesReads);
  ~DebugTarget();
  DebugTarget(const DebugTarget &) = delete;
  DebugTarget &operator=(const DebugTarget &) = delete;

  /// Runs to the end of the launch: from its start, or from the checkpoint just restored.
  void run(const Events &events);

  struct Checkpoint;
  /// Call this before the first run(), from `groupStarted` while no others are resident, or from
  /// `paused` if that allows it.
  std::shared_ptr<const Checkpoint> save() const;
  /// Call this outside run().
  void restore(const std::shared_ptr<const Checkpoint> &checkpoint);
  static uint64_t sizeOf(const Checkpoint &checkpoint);
  /// False if the kernel allocates or frees memory, which no checkpoint undoes.
  bool canGoBack() const;

  /// The work-items that run as one.
  unsigned lanes() const;
  bool groupsMayOverlap() const;
  launch::Size3 localSize() const;
  launch::Size3 groupCounts() const;
  /// The ids of a work-item, from its linear group and local ids.
  WorkItem workItem(uint64_t group, unsigned item) const;
  /// What a pointer argument holds.
  Pointer argument(size_t index) const;
  /// Of one of KernelInfo::objects.
  Pointer addressOf(uint32_t id) const;
  std::optional<NamedObject> allocationOf(Pointer pointer) const;
  std::optional<ImageView> imageAt(Pointer handle) const;

  // The rest is for hooks and events. Global memory may also be read and written between runs.

  /// Ends run() once the hook or event has returned. No further event comes.
  void abort();
  /// Turns `stored` and `loaded` on or off.
  void watchAccesses(bool on);

  uint64_t currentGroup() const;
  /// Whether a group other than the current one has started and not finished.
  bool othersAreResident() const;
  bool isResident(uint64_t group) const;
  unsigned currentItem() const;
  /// False for a lane that its wave's mask leaves out.
  bool isActive(unsigned item) const;
  /// A work-item; the wave's first if none is active.
  unsigned firstActiveLane(unsigned wave) const;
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
