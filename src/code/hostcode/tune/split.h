// Cuts a program's unoptimized bitcode in two. Private to this folder.
#pragma once

#include "hostcode/tune/clang.h"
#include "support/files.h"

#include <functional>

namespace kloupe::hostcode {

/// The bitcode files of the parts.
struct Split {
  std::vector<std::string> names; ///< Of the chosen functions, mangled.
  std::string functions;          ///< Those alone; what they call is there only to be inlined.
  std::string traps;              ///< Stand-ins for them that end the program with `trapStatus`.
  std::string rest;
};

constexpr int trapStatus = 113;

/// Picks from the names of the functions that the source defines, or fails.
using Chooser = std::function<std::vector<std::string>(const std::vector<std::string> &)>;

Split splitProgram(const Clang &clang, const std::string &source, const Chooser &choose,
                   const TemporaryFolder &folder);

/// Extracted assembly records each compiler option in a comment that starts with this.
constexpr std::string_view optionMark = "kloupe option: ";

} // namespace kloupe::hostcode
