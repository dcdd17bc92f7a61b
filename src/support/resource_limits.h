// Bounds on this process while it runs a compiler or an assembler on a user's source, where a few
// lines can ask for any amount of memory and time. They bind every thread.
#pragma once

#include "support/child_tasks.h"

#include <chrono>
#include <cstdint>
#include <new>

namespace kloupe {

class ResourceLimits {
public:
  /// For a child task, which ends if it runs out of memory.
  ResourceLimits();
  explicit ResourceLimits(std::new_handler onExhausted);
  /// Puts the earlier limits back.
  ~ResourceLimits();
  ResourceLimits(const ResourceLimits &) = delete;
  ResourceLimits &operator=(const ResourceLimits &) = delete;

  /// Memory counts from construction, and time from the start of the process. None of these goes
  /// past a limit that was set before.
  void allowMemory(uint64_t bytes) const;
  void allowTime(std::chrono::nanoseconds processorTime) const;
  /// A longer file ends the process with SIGXFSZ.
  void allowFileSize(uint64_t bytes) const;

private:
  uint64_t inherited; ///< Bytes that were mapped already.
  uint64_t usersMemory;
  uint64_t usersFileSize;
  std::new_handler earlierHandler = nullptr;
  void *timer = nullptr;
};

bool ranOutOfMemory(const ChildResult &child);
bool ranOutOfTime(const ChildResult &child);

} // namespace kloupe
