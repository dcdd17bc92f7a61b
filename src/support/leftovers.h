// Temporary files and folders, which must go even if the process ends without unwinding.
#pragma once

#include <string>

namespace kloupe::leftovers {

/// Thread-safe. A path belongs to the process that added it, not to a forked child.
void add(const std::string &path);
void forget(const std::string &path);

/// Removes each added path with everything in it. Safe in a signal handler.
void removeAll();
/// Has each signal that would now end the process call removeAll() first. For a program's edge.
void removeOnFatalSignals();

} // namespace kloupe::leftovers
