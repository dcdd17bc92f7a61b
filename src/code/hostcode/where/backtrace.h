// Explains the frames of a backtrace that lie in one program or library.
#pragma once

#include "hostcode/where/program.h"

namespace kloupe::hostcode {

struct TraceLine {
  std::string text;
  /// None for a line that is no frame, or is a frame of another file.
  std::optional<Answer> answer;
  /// Set on one frame: that which a signal interrupted, or else the first of this file.
  bool culprit = false;
};

/// Fails if no line holds an address.
std::vector<TraceLine> annotateBacktrace(Program &program, std::string_view text);

} // namespace kloupe::hostcode
