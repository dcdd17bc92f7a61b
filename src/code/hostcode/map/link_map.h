// What a linker put where: the one view that every kind of map file, and a binary, is read into.
#pragma once

#include "support/bytes.h"

#include <string>
#include <vector>

namespace kloupe::formats::host {
struct Image;
}

namespace kloupe::hostcode {

/// Names for the bytes that no object file gave.
constexpr std::string_view paddingObject = "(padding)";
constexpr std::string_view linkerObject = "(linker)";
constexpr std::string_view unknownObject = "(unknown)";

struct MapSymbol {
  std::string name;
  uint64_t address = 0;
  uint64_t size = 0; ///< Where the map gives none, it reaches the next symbol.
};

/// One object's share of an output section.
struct Piece {
  std::string section; ///< The input section, such as ".text.main".
  std::string object;  ///< "main.o", or "libm.a(sin.o)" for a member of an archive.
  uint64_t address = 0;
  uint64_t size = 0;
  std::vector<MapSymbol> symbols; ///< By address. They do not overlap.
};

struct MapSection {
  std::string name;
  uint64_t address = 0;
  uint64_t size = 0;
  bool loaded = true;
  std::vector<Piece> pieces; ///< By address. Their sizes add up to `size`.
};

/// An archive member or a library, and the reference that brought it in.
struct Inclusion {
  std::string member;
  std::string by;
  std::string symbol;
};

struct LinkMap {
  std::string linker; ///< "GNU ld", "gold", "lld", "MSVC link"; for a binary, its format.
  bool isBinary = false;
  bool listsInclusions = false; ///< Whether this kind of map records them and the discards.
  std::vector<MapSection> sections;
  std::vector<Inclusion> inclusions;
  std::vector<Piece> discarded;

  /// Adds `distance` to every address.
  void moveBy(uint64_t distance);
};

/// Reads a map file or a binary, whichever it is.
LinkMap readLinkMap(const Bytes &bytes);

/// Adds what lld prints for --why-extract and --print-gc-sections, which its map leaves out.
void addLinkerLog(LinkMap &map, std::string_view text);

/// "libm.a" for "libm.a(sin.o)"; empty for a plain object.
std::string_view archiveOf(std::string_view object);

LinkMap mapOfImage(const formats::host::Image &image);

} // namespace kloupe::hostcode
