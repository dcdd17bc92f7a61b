// The maps of GNU ld and gold. An output section starts in column 0, an input section in column 1
// and a symbol in column 16. A long name pushes the rest of its entry to the next line. ld mixes
// in the lines of its script.
#include "hostcode/map/readers.h"

#include "hostcode/scan.h"
#include "support/text.h"

#include <algorithm>
#include <utility>

namespace kloupe::hostcode {
namespace {

enum class Chapter : uint8_t { Other, Inclusions, Discarded, Memory };

std::optional<Chapter> chapterOf(std::string_view line) {
  if (line.starts_with("Archive member included") || line.starts_with("As-needed library included"))
    return Chapter::Inclusions;
  if (line == "Discarded input sections")
    return Chapter::Discarded;
  if (line == "Linker script and memory map" || line == "Memory map")
    return Chapter::Memory;
  for (std::string_view title : {"Allocating common symbols", "Merging program properties",
                                 "Memory Configuration", "Cross Reference Table", "Local IFUNC"})
    if (line.starts_with(title))
      return Chapter::Other;
  return std::nullopt;
}

/// ld credits these to the first object on its command line.
bool isMadeByLinker(std::string_view section) {
  for (std::string_view prefix :
       {".dyn", ".got", ".plt", ".iplt", ".rela.", ".rel.", ".relr.", ".interp", ".hash",
        ".gnu.hash", ".gnu.version", ".eh_frame_hdr", ".note.gnu.build-id"})
    if (section.starts_with(prefix))
      return true;
  return false;
}

/// "NAME 0xADDRESS 0xSIZE REST", in which any part may be missing.
struct Entry {
  std::string_view name;
  std::optional<uint64_t> address;
  std::optional<uint64_t> size;
  std::string_view rest;

  explicit Entry(std::string_view line) {
    size_t number = line.find(" 0x");
    name = trim(line.substr(0, number));
    if (number == std::string_view::npos)
      return;
    rest = line.substr(number);
    address = parseHex(takeWord(rest));
    if (rest.starts_with("0x"))
      size = parseHex(takeWord(rest));
  }
};

class Reader {
public:
  LinkMap read(Lines lines) {
    map.listsInclusions = true;
    for (std::string_view line : lines) {
      line = line.substr(0, line.find_last_not_of(" \t") + 1);
      if (std::optional<Chapter> next = chapterOf(line)) {
        chapter = *next;
        if (chapter == Chapter::Memory)
          map.linker = line == "Memory map" ? "gold" : "GNU ld";
      } else if (line.starts_with("OUTPUT(")) {
        isPe = line.find(" pei-") != std::string_view::npos;
      } else if (!line.empty() && chapter == Chapter::Inclusions) {
        readInclusion(line);
      } else if (!line.empty() && chapter != Chapter::Other) {
        readEntry(line);
      }
    }
    if (isPe)
      removeFilePadding();
    return std::move(map);
  }

private:
  /// "MEMBER  FILE (SYMBOL)", with FILE in column 30 of the same line or the next.
  void readInclusion(std::string_view line) {
    constexpr size_t column = 30;
    if (line.front() != ' ') {
      bool oneLine = line.size() > column && line[column - 1] == ' ' && line[column] != ' ' &&
                     (line[column - 2] == ' ' || line[column - 2] == ')');
      map.inclusions.push_back({std::string(trim(oneLine ? line.substr(0, column) : line))});
      if (!oneLine)
        return;
      line.remove_prefix(column);
    }
    if (map.inclusions.empty())
      return;
    line = trim(line);
    size_t open = line.starts_with('(') ? 0 : line.find(" (");
    Inclusion &inclusion = map.inclusions.back();
    inclusion.by = open == 0 ? "the command line" : line.substr(0, open);
    if (open != std::string_view::npos && line.ends_with(')')) {
      line = trim(line.substr(open));
      inclusion.symbol = line.substr(1, line.size() - 2);
    }
  }

  void readEntry(std::string_view line) {
    Entry entry(line);
    size_t indent = line.find_first_not_of(' ');
    std::string_view wrapped = std::exchange(pendingName, {});
    if (!entry.address) {
      bool isName = indent <= 1 && entry.name.find('(') == std::string_view::npos;
      pendingName = isName ? entry.name : "";
      pendingIndent = indent;
    } else if (entry.size && !entry.name.empty()) {
      add(entry.name, indent, entry);
    } else if (entry.size && !wrapped.empty()) {
      add(wrapped, pendingIndent, entry);
    } else if (entry.size) {
      // Data that the script itself writes, such as "LONG 0x0".
      add("**", 1, entry);
    } else if (entry.name.empty()) {
      addSymbol(entry);
    }
  }

  void add(std::string_view name, size_t indent, const Entry &entry) {
    if (indent == 0 && chapter == Chapter::Memory) {
      map.sections.push_back({std::string(name), *entry.address, *entry.size});
      return;
    }
    Piece piece{std::string(name), std::string(entry.rest), *entry.address, *entry.size};
    if (name.starts_with("**") || (chapter == Chapter::Memory && isMadeByLinker(name)))
      piece.object = linkerObject;
    // gold also calls the contents of a section that it makes itself "fill".
    bool isPadding = name == "*fill*" || (name == "** fill" && !map.sections.empty() &&
                                          map.sections.back().name.starts_with(".text"));
    if (isPadding)
      piece.object = paddingObject;
    if (chapter == Chapter::Discarded)
      map.discarded.push_back(std::move(piece));
    else if (!map.sections.empty())
      map.sections.back().pieces.push_back(std::move(piece));
  }

  void addSymbol(const Entry &entry) {
    std::string_view name = entry.rest;
    bool isScript = name.find(" = ") != std::string_view::npos || name.starts_with("ASSERT ") ||
                    name.starts_with("(size before");
    if (!isScript && !name.empty() && !map.sections.empty() && !map.sections.back().pieces.empty())
      map.sections.back().pieces.back().symbols.push_back({std::string(name), *entry.address});
  }

  /// For Windows, ld rounds each size up to the file's alignment. The image does not.
  void removeFilePadding() {
    for (MapSection &section : map.sections) {
      uint64_t end = 0;
      for (const Piece &piece : section.pieces)
        end = std::max(end, piece.address + piece.size - section.address);
      if (end > 0 && section.name != ".bss")
        section.size = std::min(section.size, end);
    }
  }

  LinkMap map;
  Chapter chapter = Chapter::Other;
  std::string_view pendingName;
  size_t pendingIndent = 0;
  bool isPe = false;
};

} // namespace

std::optional<LinkMap> readGnuMap(Lines lines) {
  auto startsMemory = [](std::string_view line) {
    return chapterOf(trim(line)) == Chapter::Memory;
  };
  if (std::ranges::none_of(lines, startsMemory))
    return std::nullopt;
  return Reader().read(lines);
}

} // namespace kloupe::hostcode
