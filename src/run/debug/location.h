// A place in the source as the user names it, and the sites that it means in one program.
#pragma once

#include "debug/program.h"

namespace kloupe::debug {

/// With no line, function or address, the start of any kernel.
struct Location {
  std::string file; ///< If empty, a line is one of the file that has the kernels.
  uint32_t line = 0;
  std::string function;            ///< A name or a glob, or a label of compiled code.
  std::optional<uint64_t> address; ///< Of an instruction; after a function, counted from its start.

  /// "12", "blur.cl:12", "blur", "blur.cl:blur", "*0x1c" or "*blur+8".
  static Location parse(std::string_view text);
  std::string describe() const;
};

struct Resolution {
  /// For a line, all its sites, or those of the next line that has code. For a function, its first.
  std::vector<uint32_t> sites;
  std::string whyNone;
  /// Whether the file was found, which makes `whyNone` worth more than another program's.
  bool cameClose = false;
  bool isEntry = false; ///< It is the start of a function, which a loop may also come back to.
  bool isLine = false;
};

Resolution resolve(const Location &location, Program &program);

} // namespace kloupe::debug
