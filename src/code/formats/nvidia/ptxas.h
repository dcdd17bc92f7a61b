// Turning PTX into a cubin, through NVIDIA's ptxas.
#pragma once

#include "support/bytes.h"
#include "support/diagnostics.h"

namespace kloupe::formats::nvidia {

struct PtxasOptions {
  std::string name = "input.ptx"; ///< What messages call the PTX.
  std::string arch;               ///< If empty, the PTX's own .target.
  std::vector<std::string> extra; ///< More arguments for ptxas, such as -lineinfo.
  Diagnostics diagnostics;        ///< Receives the warnings of ptxas.
};

bool havePtxas();

/// Fails with the messages of ptxas, or by saying how to get it.
Bytes assemblePtx(std::string_view contents, const PtxasOptions &options);

} // namespace kloupe::formats::nvidia
