// The frame of a container: all of its bytes but the code, as directives.
#pragma once

#include "assemble/program.h"

namespace kloupe::assemble::container {

/// Where a function's code is left out.
struct Hole {
  std::string name;
  uint64_t size = 0;
};

struct Frame {
  Bytes bytes; ///< With s_endpgm in every hole.
  std::vector<std::pair<uint64_t, Hole>> holes;
};

/// `holes` and `headings`, which become comments, are by offset.
void writeFrame(const Bytes &file, const std::vector<std::pair<uint64_t, Hole>> &holes,
                const std::vector<std::pair<uint64_t, std::string>> &headings, SourceSink &sink);

/// The program must have a .container directive.
Frame readFrame(const Program &program);

} // namespace kloupe::assemble::container
