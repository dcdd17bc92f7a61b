// Source positions of a linked host file, through LLVM's symbolizer: DWARF in the file, debug
// files named by .gnu_debuglink or build ID, split DWARF, dSYM bundles and PDBs.
#pragma once

#include "formats/host/image.h"
#include "hostcode/where/answer.h"
#include "support/diagnostics.h"

#include <span>

namespace kloupe::hostcode {

struct DebugSource {
  const formats::host::Image &image;
  std::string path;
  std::vector<std::string> folders; ///< Where separate debug files are, beside the usual places.
  Diagnostics diagnostics;
};

/// One list for each address, innermost first. It is empty where debug information says nothing.
std::vector<std::vector<Frame>> readFrames(const DebugSource &source,
                                           std::span<const uint64_t> addresses);

} // namespace kloupe::hostcode
