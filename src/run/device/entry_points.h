// The functions that generated code calls.
#pragma once

#include <string>
#include <vector>

namespace kloupe::engine {

using Symbols = std::vector<std::pair<std::string, void *>>;

/// Each name of abi::entry, with its address.
Symbols entryPoints();

} // namespace kloupe::engine
