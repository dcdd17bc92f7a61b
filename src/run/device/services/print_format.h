// OpenCL C's printf: C's, with vectors ("%v4f") and the length "hl".
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kloupe::engine {

struct PrintArgument {
  unsigned laneSize = 0;       ///< In bytes.
  std::vector<uint64_t> lanes; ///< The bits of each, zero-extended.
  bool isFloat = false;
};

struct Printed {
  std::string text;
  /// Each conversion had an argument to match. One that has none is printed as it stands.
  bool valid = true;
  std::string fault; ///< The first thing in the call that OpenCL leaves undefined, if any.
};

/// Stops once the text is longer than `room`. `stringAt` reads what a pointer for %s leads to.
Printed formatPrint(std::string_view format, std::span<const PrintArgument> arguments,
                    const std::function<std::string(uint64_t)> &stringAt, uint64_t room,
                    unsigned addressSize = sizeof(uint64_t));

} // namespace kloupe::engine
