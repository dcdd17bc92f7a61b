#include "hostcode/map/print.h"

#include "hostcode/map/sizes.h"
#include "render/json.h"
#include "support/error.h"
#include "support/terminal.h"
#include "support/text.h"

#include <algorithm>

namespace kloupe::hostcode {
namespace {

using render::Json;

struct Table {
  Grouping grouping;
  std::string_view name;
};
constexpr Table tables[] = {{Grouping::Section, "sections"},
                            {Grouping::Archive, "archives"},
                            {Grouping::Object, "objects"},
                            {Grouping::Symbol, "symbols"}};

template <typename Row, typename Print>
void printRows(Output &output, const std::vector<Row> &rows, uint64_t top, Print &&print) {
  size_t shown = top == 0 ? rows.size() : std::min<uint64_t>(top, rows.size());
  for (size_t i = 0; i < shown; ++i)
    print(rows[i]);
  if (shown < rows.size())
    output.print("  ... and {} more (--top 0 lists all)\n", rows.size() - shown);
}

void printInclusion(Output &output, const Inclusion &inclusion) {
  output.print("  {} <- {}{}\n", printable(inclusion.member), printable(inclusion.by),
               inclusion.symbol.empty() ? "" : ", for " + printable(inclusion.symbol));
}

std::vector<Piece> largestDiscards(const LinkMap &map) {
  std::vector<Piece> pieces = map.discarded;
  std::ranges::sort(pieces, [](const Piece &a, const Piece &b) {
    return std::tie(b.size, a.object, a.section) < std::tie(a.size, b.object, b.section);
  });
  return pieces;
}

void printDiscards(Output &output, const LinkMap &map, uint64_t top) {
  output.print("{:>10}  discarded\n", "bytes");
  printRows(output, largestDiscards(map), top, [&](const Piece &piece) {
    output.print("{:>10}  {} of {}\n", piece.size ? std::to_string(piece.size) : "?",
                 printable(piece.section), printable(piece.object));
  });
  std::vector<Total> objects = whollyDiscarded(map);
  if (objects.empty())
    return;
  output.print("\n{:>10}  objects that were wholly discarded\n", "bytes");
  printRows(output, objects, top, [&](const Total &object) {
    output.print("{:>10}  {}\n", object.size ? std::to_string(object.size) : "?",
                 printable(object.name));
  });
}

std::string whyNotListed(const LinkMap &map) {
  std::string text = fmt::format("{} does not record why members were linked or what was discarded",
                                 map.isBinary ? "A binary" : "This kind of map");
  if (map.linker == "lld")
    text += "; link with --why-extract=- and --print-gc-sections, and give that output to --log";
  return text;
}

void requireInclusions(const LinkMap &map) {
  if (!map.listsInclusions)
    fail("{}", whyNotListed(map));
}

void writeTotals(Json &json, const LinkMap &map, const Table &table) {
  json.array(table.name, [&] {
    for (const Total &total : totalsBy(map, table.grouping))
      json.object([&] {
        json.field("name", total.name);
        if (table.grouping == Grouping::Object && !archiveOf(total.name).empty())
          json.field("archive", archiveOf(total.name));
        json.field("size", total.size);
        json.field("loaded_size", total.loaded);
      });
  });
}

void writeSymbols(Json &json, const LinkMap &map) {
  for (const MapSection &section : map.sections)
    for (const Piece &piece : section.pieces)
      for (const MapSymbol &symbol : piece.symbols)
        json.object([&] {
          json.field("name", symbol.name);
          json.field("address", symbol.address);
          json.field("size", symbol.size);
          json.field("section", section.name);
          json.field("object", piece.object);
        });
}

void writeReasons(Json &json, const LinkMap &map) {
  json.array("included", [&] {
    for (const Inclusion &inclusion : map.inclusions)
      json.object([&] {
        json.field("member", inclusion.member);
        json.field("by", inclusion.by);
        json.field("symbol", inclusion.symbol);
      });
  });
  json.array("discarded", [&] {
    for (const Piece &piece : map.discarded)
      json.object([&] {
        json.field("section", piece.section);
        json.field("object", piece.object);
        if (piece.size)
          json.field("size", piece.size);
      });
  });
  json.array("discarded_objects", [&] {
    for (const Total &object : whollyDiscarded(map))
      json.value(object.name);
  });
}

} // namespace

void printMap(Output &output, const LinkMap &map, uint64_t top) {
  Total total = grandTotal(map);
  output.print("{} {}: {} bytes in {}, {} of them loaded\n", map.linker,
               map.isBinary ? "binary" : "map", total.size, counted(map.sections.size(), "section"),
               total.loaded);
  for (const Table &table : tables) {
    std::vector<Total> rows = totalsBy(map, table.grouping);
    bool isSections = table.grouping == Grouping::Section;
    if (!isSections)
      std::erase_if(rows, [](const Total &row) { return row.loaded == 0; });
    if (rows.empty())
      continue;
    output.print("\n{:>10}  {:>6}  {}\n", "bytes", "share", table.name);
    printRows(output, rows, isSections ? 0 : top, [&](const Total &row) {
      if (row.loaded == 0)
        return output.print("{:>10}  {:>6}  {} (not loaded)\n", row.size, "", printable(row.name));
      output.print("{:>10}  {:>5.1f}%  {}\n", row.loaded, 100.0 * row.loaded / total.loaded,
                   printable(row.name));
    });
  }
  if (!map.inclusions.empty()) {
    output.write("\nlinked because of a reference\n");
    printRows(output, map.inclusions, top,
              [&](const Inclusion &row) { printInclusion(output, row); });
  }
  if (!map.discarded.empty()) {
    output.write("\n");
    printDiscards(output, map, top);
  }
  if (!map.listsInclusions)
    output.print("\n{}.\n", whyNotListed(map));
}

void printMapJson(Output &output, const LinkMap &map) {
  Json::document(output, [&](Json &json) {
    json.field(map.isBinary ? "format" : "linker", map.linker);
    json.field("size", grandTotal(map).size);
    json.field("loaded_size", grandTotal(map).loaded);
    json.array("sections", [&] {
      for (const MapSection &section : map.sections)
        json.object([&] {
          json.field("name", section.name);
          json.field("address", section.address);
          json.field("size", section.size);
          json.field("loaded", section.loaded);
        });
    });
    writeTotals(json, map, tables[1]);
    writeTotals(json, map, tables[2]);
    json.array("symbols", [&] { writeSymbols(json, map); });
    if (map.listsInclusions)
      writeReasons(json, map);
  });
}

void printDiscarded(Output &output, const LinkMap &map) {
  requireInclusions(map);
  printDiscards(output, map, 0);
}

void printWhy(Output &output, const LinkMap &map, const std::string &member) {
  requireInclusions(map);
  bool any = false;
  for (const Inclusion &inclusion : map.inclusions) {
    if (inclusion.member.find(member) == std::string::npos && inclusion.symbol != member)
      continue;
    output.print("{}{}\n", std::exchange(any, true) ? "\n" : "", printable(inclusion.member));
    for (const Inclusion *link : chainOf(map, inclusion))
      printInclusion(output, *link);
  }
  if (!any)
    fail("no member called '{}' was linked because of a reference", member);
}

bool printChanges(Output &output, const LinkMap &before, const LinkMap &after, uint64_t top) {
  Change loaded{"", grandTotal(before).loaded, grandTotal(after).loaded};
  output.print("loaded bytes: {} -> {} ({:+})\n", loaded.before, loaded.after, loaded.growth());
  bool any = false;
  for (const Table &table : tables) {
    std::vector<Change> rows = changesBy(before, after, table.grouping);
    if (rows.empty())
      continue;
    any = true;
    output.print("\n{:>10}  {:>10}  {:>10}  {}\n", "change", "before", "after", table.name);
    printRows(output, rows, top, [&](const Change &row) {
      output.print("{:>+10}  {:>10}  {:>10}  {}{}\n", row.growth(), row.before, row.after,
                   printable(row.name),
                   row.before == 0  ? " (new)"
                   : row.after == 0 ? " (gone)"
                                    : "");
    });
  }
  if (!any)
    output.write("no size differs\n");
  return any;
}

bool printChangesJson(Output &output, const LinkMap &before, const LinkMap &after) {
  bool any = false;
  Json::document(output, [&](Json &json) {
    for (const Table &table : tables)
      json.array(table.name, [&] {
        for (const Change &change : changesBy(before, after, table.grouping))
          json.object([&] {
            any = true;
            json.field("name", change.name);
            json.field("before", change.before);
            json.field("after", change.after);
          });
      });
  });
  return any;
}

} // namespace kloupe::hostcode
