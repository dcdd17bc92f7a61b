// Running functions in forked copies of this process, so that one that crashes harms no other.
#pragma once

#include "support/process.h"

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace kloupe {

struct ChildResult {
  ExitStatus status;
  std::string lastMessage; ///< The last that the task sent whole.
  std::string errors;      ///< What it printed, on either stream.
};

/// Each message replaces the one before.
using SendToParent = std::function<void(std::string_view message)>;
using ChildTask = std::function<void(size_t index, const SendToParent &send)>;

/// Runs `task` for each index below `count`, at most `jobs` at a time (0: one on each core).
/// The caller must have no other threads. A task that throws ends with status 1.
std::vector<ChildResult> runChildTasks(size_t count, unsigned jobs, const ChildTask &task);

} // namespace kloupe
