// The front end for AMD machine code: binaries of every container, and assembly text.
#pragma once

#include "kernel/front_end.h"

namespace kloupe::engine {

/// Null if the program's binary holds no AMD code. Throws BuildFailure or Unsupported. For assembly
/// text, the caller must have no other threads.
std::unique_ptr<FrontEnd> loadAmd(const launch::Program &program);

/// Whether the file is AMD assembly, or a binary with code for an AMD GPU.
bool holdsAmdCode(const Bytes &file);

struct AmdWork {
  std::string arch;
  uint64_t instructions = 0; ///< That the waves of the last launch ran.
};

/// Nothing if the front end is another.
std::optional<AmdWork> amdWorkOf(const FrontEnd &frontEnd, const Signature &kernel);

} // namespace kloupe::engine
