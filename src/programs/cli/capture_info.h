// `info` on a capture, a captured launch or a launch file.
#pragma once

#include <string>

namespace kloupe::cli {

/// Lists the launches at `path` and returns true, or returns false if it is no such thing.
bool showCaptureInfo(const std::string &path, bool json, const std::string &outputPath);

} // namespace kloupe::cli
