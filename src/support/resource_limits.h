// Bounds on a forked child that runs a compiler or an assembler on a user's source, where a few
// lines can ask for any amount of memory and time.
#pragma once

#include "support/child_tasks.h"

#include <cstdint>

namespace kloupe {

class ResourceLimits {
public:
  /// For a child task only: from now on, running out of memory ends the process.
  ResourceLimits();

  /// Each counts from the start of the task. None goes past a limit that the user has set.
  void allowMemory(uint64_t bytes) const;
  void allowSeconds(uint64_t seconds) const;
  /// A longer file ends the process with SIGXFSZ.
  void allowFileSize(uint64_t bytes) const;

private:
  uint64_t inherited; ///< Bytes that the parent had mapped.
  uint64_t usersMemory;
  uint64_t usersSeconds;
  uint64_t usersFileSize;
};

bool ranOutOfMemory(const ChildResult &child);
bool ranOutOfTime(const ChildResult &child);

} // namespace kloupe
