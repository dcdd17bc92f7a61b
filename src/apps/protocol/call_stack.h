// Where an application was when it called OpenCL.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace kloupe::protocol {

/// A frame of native code has `module` and `address`; one of Python has the rest.
struct HostFrame {
  std::string module;   ///< The path of the program or shared library.
  uint64_t address = 0; ///< Inside the call instruction, as the module's file numbers it.
  std::string function;
  std::string file;
  unsigned line = 0;

  auto operator<=>(const HostFrame &) const = default;
};

/// Innermost first, starting at the caller of OpenCL.
using HostStack = std::vector<HostFrame>;

} // namespace kloupe::protocol
