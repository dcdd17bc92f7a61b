// What is known of an address, and what that rests on.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace kloupe::hostcode {

enum class Basis : uint8_t { None, DebugInfo, Twin, Symbols, Map };

struct Frame {
  std::string function; ///< Demangled.
  std::string file;     ///< Empty, and the line 0, where they are not known.
  uint32_t line = 0;
  uint32_t column = 0;

  bool operator==(const Frame &) const = default;
};

struct CodeLine {
  uint64_t address = 0;
  std::string text;
  bool here = false;
};

struct Answer {
  uint64_t address = 0;     ///< As it was asked.
  uint64_t fileAddress = 0; ///< Without the load base.
  Basis basis = Basis::None;
  /// The address is not in the file, or the twin does not give its line.
  bool failed = false;
  std::vector<Frame> frames; ///< Innermost first.
  std::string symbol;        ///< Set where there is no debug information.
  uint64_t offset = 0;       ///< From the symbol.
  std::string object;        ///< The object file, if a map gives it.
  std::vector<std::string> notes;

  std::vector<CodeLine> code; ///< The instruction among its neighbours.
  std::vector<std::string> calls;
  std::vector<std::string> globals;
  std::vector<std::string> constants;
};

} // namespace kloupe::hostcode
