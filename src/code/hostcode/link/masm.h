// What kloupe must know of MASM source, beyond what LLVM's parser for it does. Private to this
// folder.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kloupe::hostcode {

struct MasmOutline {
  explicit MasmOutline(std::string_view text);

  bool isMasm = false; ///< It has .CODE or a segment, and END.
  bool is32Bit = false;
  /// LLVM takes no operand after END, so the text must be cut here.
  size_t length = std::string_view::npos;
  std::string entry;                  ///< What END names.
  std::vector<std::string> libraries; ///< From INCLUDELIB, as "kernel32".
};

/// What to write instead, if the line uses a part of MASM that LLVM lacks. Otherwise empty.
std::string_view masmAdvice(std::string_view line);

} // namespace kloupe::hostcode
