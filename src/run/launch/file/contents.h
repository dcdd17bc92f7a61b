// The keys of a launch file that say what a memory or a value holds.
#pragma once

#include "launch/file/loader.h"
#include "launch/launch.h"

namespace kloupe::launch {

/// `keys` and those that readContents understands.
std::vector<std::string> withContentKeys(std::vector<std::string> keys);

struct Contents {
  Memory memory;     ///< In an outline, its bytes and its output are empty.
  uint64_t size = 0; ///< In bytes.
};

/// Reads `data`, `fill`, `range` or `file`, and `written`, `packed` and `output`. Without a
/// `count`, the contents decide the size.
Contents readContents(const Node &node, ElementType type, std::optional<uint64_t> count,
                      Loader &loader);

/// Reads {"value": TYPE, "data": ...} or {"struct": [VALUE...]}.
ValueArgument readValue(const Node &node);

} // namespace kloupe::launch
