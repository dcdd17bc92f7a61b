// What the device tells a debugger while a kernel runs.
#pragma once

#include "device/run.h"
#include "kernel/debug_pass.h"

namespace kloupe::engine {

/// Each is optional, is called on the running thread, and must not throw.
struct DebugEvents {
  std::function<void(uint64_t group)> groupStarted;
  /// A group that had started goes on, after others ran while it waited for them.
  std::function<void(uint64_t group)> groupResumed;
  /// The work-item with this linear local id starts, or goes on after a barrier.
  std::function<void(unsigned item)> itemResumed;
  /// Called each time, before the faulty access is dropped. A race comes at its second access, and
  /// divergence when the whole group waits, with a waiting work-item as the current one.
  std::function<void(const Finding &)> found;
  /// Called after each store, atomic and copy to memory, while watchStores is on.
  std::function<void(Pointer at, uint64_t size)> stored;
};

} // namespace kloupe::engine
