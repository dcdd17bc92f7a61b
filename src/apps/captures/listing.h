// What `kloupe info` prints for a capture, a captured launch or a launch file.
#pragma once

#include "support/diagnostics.h"

#include <string>

namespace kloupe::captures {

/// Lists the launches at `path` and returns true, or returns false if it is no such thing.
bool list(const std::string &path, bool json, const std::string &outputPath,
          const Diagnostics &diagnostics);

} // namespace kloupe::captures
