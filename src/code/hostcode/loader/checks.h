// Why a loader would refuse a file that dump tools accept: PE, ELF and #! scripts.
#pragma once

#include "formats/walk.h"
#include "model/problem.h"

namespace kloupe::hostcode {

/// Nothing for a node of another format. Rules that loaders are known to bend give warnings.
std::vector<model::Problem> checkLoadable(const formats::Node &node,
                                          const Diagnostics &diagnostics);

} // namespace kloupe::hostcode
