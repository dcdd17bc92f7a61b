// The keys of a launch file that say what a memory or a value holds.
#pragma once

#include "launch/file/node.h"
#include "launch/launch.h"

namespace kloupe::launch {

/// A few characters of JSON can ask for any amount of memory, so a launch has an allowance for what
/// no file backs. KLOUPE_MAX_MEMORY_MIB changes it.
class MemoryAllowance {
public:
  MemoryAllowance();
  /// Takes `count` elements of `size` bytes from the allowance.
  void spend(const Node &node, uint64_t count, uint64_t size);

private:
  uint64_t limit;
  uint64_t spent = 0;
};

/// `keys` and those that readMemory understands.
std::vector<std::string> withContentKeys(std::vector<std::string> keys);

/// Reads `data`, `fill`, `range` or `file`, and `written`, `packed` and `output`. Without a
/// `count`, the contents decide the size.
Memory readMemory(const Node &node, ElementType type, std::optional<uint64_t> count,
                  MemoryAllowance &allowance);

/// Reads {"value": TYPE, "data": ...} or {"struct": [VALUE...]}.
ValueArgument readValue(const Node &node);

} // namespace kloupe::launch
