// Rows of cells, as aligned text or as CSV.
#pragma once

#include "support/files.h"

#include <string>
#include <vector>

namespace kloupe::render {

class TextTable {
public:
  enum class Align : uint8_t { Left, Right };
  struct Column {
    std::string heading;
    Align align = Align::Left;
  };

  explicit TextTable(std::vector<Column> all) : columns(std::move(all)) {}

  /// Cells may hold any text, and missing ones are empty.
  void addRow(std::vector<std::string> cells);
  bool empty() const { return rows.empty(); }

  /// Leaves out the columns that are empty in every row.
  void writeText(Output &output, std::string_view indent = "") const;
  /// No cell can become a formula in a spreadsheet.
  void writeCsv(Output &output) const;

private:
  std::vector<Column> columns;
  std::vector<std::vector<std::string>> rows;
};

} // namespace kloupe::render
