// Checkpoints inside a group. A kernel's code is wrapped so that it runs one item at a time and may
// leave a long loop for a moment. All of the group's state is then in memory, and can be copied.
#pragma once

#include "device/events.h"
#include "device/group.h"

namespace kloupe::engine {

/// The rest of what a debugger hears. A Scheduler that has events has all of these.
struct SteppingEvents : DebugEvents {
  /// As `stored`, for each read, if the kernel's variant notes them.
  std::function<void(Pointer at, uint64_t size)> loaded;
  /// The running item has ended.
  std::function<void()> itemFinished;
  /// No item is in the middle of its code. With `isResumable`, the group may be saved now.
  std::function<void(bool isResumable)> paused;
};

/// It can only be put back into the Group that it was taken from.
class SavedGroup {
public:
  explicit SavedGroup(const Group &group);
  void putBack(Group &group) const;
  uint64_t size() const;

  const uint32_t item; ///< The next to run.

private:
  std::vector<std::vector<uint8_t>> planes;
  std::vector<decltype(RaceShadow::lists)> lists;
  Order order;
  uint64_t changes;
  std::map<const std::type_info *, std::any> serviceStates;
  std::vector<std::function<void()>> finishers;
};

class PausingCode final : public Code {
public:
  PausingCode(std::unique_ptr<Code> code, const KernelInfo &info, const SteppingEvents &receiver);

  void prepare(Binding &binding) const override { inner->prepare(binding); }
  void step(abi::Context &context, uint32_t begin, uint32_t end) const override;

  /// The next step, which must be the first of that group, goes on from here instead.
  mutable const SavedGroup *resumeFrom = nullptr;
  /// Cleared once the scheduler keeps something of its own about a group.
  mutable bool isResumable;

private:
  std::unique_ptr<Code> inner;
  const SteppingEvents &events;
};

} // namespace kloupe::engine
