#include "render/text_table.h"

#include "support/terminal.h"
#include "support/text.h"

#include <llvm/Support/Unicode.h>

#include <algorithm>

namespace kloupe::render {
namespace {

size_t widthOf(std::string_view text) {
  const int width = llvm::sys::unicode::columnWidthUTF8(text);
  return width < 0 ? text.size() : size_t(width);
}

std::string csvCell(const std::string &text) {
  const bool couldBeFormula = text.find_first_of("=+-@\t") == 0;
  if (!couldBeFormula && text.find_first_of(",\"") == std::string::npos)
    return text;
  std::string cell = couldBeFormula ? "\"'" : "\"";
  for (char letter : text)
    cell.append(letter == '"' ? 2 : 1, letter);
  return cell + '"';
}

} // namespace

void TextTable::addRow(std::vector<std::string> cells) {
  cells.resize(columns.size());
  for (std::string &cell : cells)
    cell = printable(cell);
  rows.push_back(std::move(cells));
}

void TextTable::writeText(Output &output, std::string_view indent) const {
  std::vector<size_t> widths(columns.size());
  std::vector<std::string> headings;
  for (size_t i = 0; i < columns.size(); ++i) {
    headings.push_back(columns[i].heading);
    for (const std::vector<std::string> &row : rows)
      if (!row[i].empty())
        widths[i] = std::max({widths[i], widthOf(row[i]), widthOf(headings[i])});
  }
  const auto format = [&](const std::vector<std::string> &cells) {
    std::string line(indent);
    for (size_t i = 0; i < columns.size(); ++i) {
      if (widths[i] == 0)
        continue;
      const std::string gap(widths[i] - widthOf(cells[i]), ' ');
      line += (columns[i].align == Align::Left ? cells[i] + gap : gap + cells[i]) + "  ";
    }
    return line.erase(line.find_last_not_of(' ') + 1);
  };
  output.print("{}\n", styled(format(headings), Style::Bold, output.colour()));
  for (const std::vector<std::string> &row : rows)
    output.print("{}\n", format(row));
}

void TextTable::writeCsv(Output &output) const {
  std::vector<std::string> cells;
  for (const Column &column : columns)
    cells.push_back(csvCell(column.heading));
  output.print("{}\n", join(cells, ","));
  for (const std::vector<std::string> &row : rows) {
    std::ranges::transform(row, cells.begin(), csvCell);
    output.print("{}\n", join(cells, ","));
  }
}

} // namespace kloupe::render
