// Source positions of a function's code.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace kloupe::model {

struct SourceFile {
  std::string path;
  std::optional<std::string> text; ///< If the binary embeds it.
};

struct SourcePosition {
  uint32_t file = 0; ///< Index in Module::sourceFiles.
  uint32_t line = 0; ///< 0 means none.
  uint32_t column = 0;

  bool operator==(const SourcePosition &) const = default;
};

struct InlinedCall {
  std::string callee;
  SourcePosition site;
};

struct LineRow {
  uint64_t address = 0; ///< The row holds from here up to the next row.
  SourcePosition position;
  std::vector<InlinedCall> inlinedAt; ///< Innermost first.
};

struct LineTable {
  std::vector<LineRow> rows; ///< By address.

  /// The row that covers `address`, or null if there is none or it has no line.
  const LineRow *find(uint64_t address) const;
};

} // namespace kloupe::model
