// lld's map, for ELF and from lld-link /lldmap. After the columns of numbers, an output section
// follows at once, an input section after 8 more spaces and a symbol after 16.
#include "hostcode/map/readers.h"

#include "hostcode/scan.h"
#include "support/error.h"
#include "support/text.h"

#include <algorithm>

namespace kloupe::hostcode {
namespace {

/// "main.o:(.text)".
std::optional<Piece> pieceOf(std::string_view text) {
  size_t colon = text.rfind(":(");
  if (colon == std::string_view::npos || !text.ends_with(')'))
    return std::nullopt;
  std::string_view object = text.substr(0, colon);
  return Piece{std::string(text.substr(colon + 2, text.size() - colon - 3)),
               std::string(object == "<internal>" ? linkerObject : object)};
}

void addRow(LinkMap &map, std::string_view line, size_t columns) {
  std::string_view rest = line;
  std::optional<uint64_t> address = parseHex(takeWord(rest));
  if (columns == 4)
    takeWord(rest);
  std::optional<uint64_t> size = parseHex(takeWord(rest));
  std::string_view alignment = takeWord(rest);
  if (!address || !size || rest.empty())
    fail("expected an address, a size, an alignment and a name");
  if (rest.find(" = ") != std::string_view::npos)
    return;
  auto indent = rest.data() - (alignment.data() + alignment.size()) - 1;
  if (indent < 8) {
    map.sections.push_back({std::string(rest), *address, *size});
  } else if (map.sections.empty()) {
    fail("this comes before any output section");
  } else if (indent < 16) {
    Piece piece = pieceOf(rest).value_or(Piece{std::string(rest), std::string(linkerObject)});
    piece.address = *address;
    piece.size = *size;
    map.sections.back().pieces.push_back(std::move(piece));
  } else if (!map.sections.back().pieces.empty()) {
    map.sections.back().pieces.back().symbols.push_back({std::string(rest), *address, *size});
  }
}

} // namespace

std::optional<LinkMap> readLldMap(Lines lines) {
  auto header = std::ranges::find_if(lines, [](auto line) { return !trim(line).empty(); });
  if (header == lines.end() || header->find("Align Out") == std::string_view::npos)
    return std::nullopt;
  LinkMap map{.linker = "lld"};
  size_t columns = header->find("LMA") == std::string_view::npos ? 3 : 4;
  for (auto line = header + 1; line != lines.end() && trim(*line) != "Cross Reference Table";
       ++line) {
    try {
      if (!trim(*line).empty())
        addRow(map, *line, columns);
    } catch (const Error &error) {
      fail("line {}: {}", line - lines.begin() + 1, error.what());
    }
  }
  return map;
}

void addLinkerLog(LinkMap &map, std::string_view text) {
  constexpr std::string_view removing = "removing unused section ";
  bool understood = false;
  std::string log = pastedText(text);
  for (std::string_view line : splitLines(log)) {
    std::vector<std::string_view> fields = split(trim(line), '\t');
    if (size_t at = line.find(removing); at != std::string_view::npos) {
      if (std::optional<Piece> piece = pieceOf(trim(line.substr(at + removing.size())))) {
        map.discarded.push_back(std::move(*piece));
        understood = true;
      }
    } else if (fields.size() == 3) {
      understood = true;
      if (fields[0] != "reference")
        map.inclusions.push_back(
            {std::string(fields[1]), std::string(fields[0]), std::string(fields[2])});
    }
  }
  if (!understood)
    fail("this holds no output of lld's --why-extract or --print-gc-sections");
  map.listsInclusions = true;
}

} // namespace kloupe::hostcode
