// A map derived from the binary itself. Source files stand in for objects, where DWARF or the
// symbol table names them.
#include "formats/demangle.h"
#include "formats/host/dwarf.h"
#include "formats/host/image.h"
#include "hostcode/map/readers.h"

#include <algorithm>

namespace kloupe::hostcode {
namespace {

using namespace formats::host;

std::string_view unitAt(const std::vector<UnitRange> &units, uint64_t address) {
  auto after = std::ranges::upper_bound(units, address, {}, &UnitRange::start);
  if (after == units.begin() || address >= std::prev(after)->end)
    return {};
  return std::prev(after)->name;
}

/// The symbol table has no folders, so a second file of one name can only be numbered.
std::string sourceOf(const Symbol &symbol) {
  std::string name(symbol.sourceFile);
  return symbol.sourceNumber > 1 ? name + " #" + std::to_string(symbol.sourceNumber) : name;
}

} // namespace

LinkMap mapOfImage(const Image &image) {
  LinkMap map{.linker = image.format, .isBinary = true};
  for (const Section &section : image.sections) {
    Piece whole{"", std::string(unknownObject), section.address, section.size};
    map.sections.push_back(
        {std::string(section.name), section.address, section.size, section.loaded, {whole}});
  }
  std::vector<UnitRange> units;
  if (image.hasDwarf && !image.relocatable)
    units = readUnitRanges(image.bytes);

  auto add = [&](Place place, uint64_t size, const std::string &name, const Symbol *symbol) {
    std::string object(unitAt(units, place.address));
    if (object.empty())
      object = symbol && !symbol->sourceFile.empty() ? sourceOf(*symbol) : unknownObject;
    map.sections[place.section].pieces.push_back(
        {"", std::move(object), place.address, size, {{formats::demangle(name), place.address}}});
  };
  for (const Extent &function : image.functions)
    add(function.place, function.size, nameOf(function), function.symbol);
  for (const Symbol &symbol : image.symbols) {
    const Section &section = image.sections[symbol.place.section];
    // Only ELF gives sizes, and there a symbol with none is a mere marker.
    uint64_t size = symbol.size || image.format == "elf" ? symbol.size : section.size;
    if (symbol.kind == Symbol::Kind::Data && !section.code &&
        &symbol == image.symbolsAt(symbol.place).data())
      add(symbol.place, size, nameOf(symbol), &symbol);
  }
  settle(map);
  // Between the symbols of a data section lies data with no name, such as string literals.
  for (MapSection &section : map.sections)
    for (Piece &piece : section.pieces)
      if (piece.object == paddingObject && piece.size >= 16)
        piece.object = unknownObject;
  return map;
}

} // namespace kloupe::hostcode
