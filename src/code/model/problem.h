// Something wrong with a binary, as `kloupe verify` reports it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace kloupe::model {

struct Problem {
  std::string kind; ///< A stable name, such as "missing-wait". docs/guides/verify.md lists them.
  std::string function; ///< Empty if it concerns the container as a whole.
  /// In a function's code, the instruction's address; otherwise the offset of the field.
  std::optional<uint64_t> address;
  std::string reason; ///< One sentence with the values at fault, and no full stop.
};

} // namespace kloupe::model
