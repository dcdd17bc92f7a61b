// What takes the room in a binary: sections, then objects, then symbols.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace kloupe::model {

struct SizeNode {
  std::string name;
  uint64_t bytes = 0;             ///< The sum of the children's, if there are any.
  std::vector<SizeNode> children; ///< Largest first.
};

} // namespace kloupe::model
