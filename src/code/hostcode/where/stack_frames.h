// The frames in a backtrace of gdb, glibc, gfortran or a sanitizer, or in a list of addresses.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace kloupe::hostcode {

struct StackFrame {
  enum class Kind : uint8_t {
    Exact,   ///< The instruction itself, or already moved back into the call.
    Return,  ///< Just after a call.
    Unknown, ///< glibc does not say which frame a signal interrupted.
  };

  size_t line = 0; ///< An index into the lines that were parsed.
  uint64_t address = 0;
  Kind kind = Kind::Exact;
  std::string_view module;
  std::string_view symbol;
  std::optional<uint64_t> offset; ///< From the symbol, or else the address in the module.
  bool ours = false;              ///< It may lie in the file that is asked about.
};

/// Lines that are no frame are passed over. `path` is the file that is asked about.
std::vector<StackFrame> parseFrames(std::span<const std::string_view> lines, std::string_view path);

} // namespace kloupe::hostcode
