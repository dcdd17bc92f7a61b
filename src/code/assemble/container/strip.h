// Takes forms of the program out of a Catalyst file.
#pragma once

#include "model/part.h"
#include "support/diagnostics.h"

#include <set>

namespace kloupe::assemble::container {

/// The file with only the forms in `keep`: "source", "llvmir", "amdil" and "exe". It is the same
/// file if there is nothing to take out.
std::string strip(const model::Part &file, const std::set<std::string> &keep,
                  const Diagnostics &diagnostics);

} // namespace kloupe::assemble::container
