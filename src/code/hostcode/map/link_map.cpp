#include "hostcode/map/link_map.h"

#include "formats/host/formats.h"
#include "formats/host/image.h"
#include "hostcode/map/readers.h"
#include "hostcode/scan.h"
#include "support/error.h"
#include "support/text.h"

#include <algorithm>

namespace kloupe::hostcode {
namespace {

/// Symbols outside the piece are dropped, and of several at one address the first is kept.
void settleSymbols(Piece &piece) {
  std::vector<MapSymbol> &symbols = piece.symbols;
  std::erase_if(symbols,
                [&](const MapSymbol &s) { return s.address - piece.address >= piece.size; });
  std::ranges::sort(symbols, {}, [](const MapSymbol &symbol) {
    return std::tuple(symbol.address, symbol.size == 0, symbol.name.starts_with('_'),
                      std::string_view(symbol.name));
  });
  auto repeated = std::ranges::unique(symbols, {}, &MapSymbol::address);
  symbols.erase(repeated.begin(), repeated.end());
  for (size_t i = 0; i < symbols.size(); ++i) {
    uint64_t end = i + 1 < symbols.size() ? symbols[i + 1].address : piece.address + piece.size;
    uint64_t room = end - symbols[i].address;
    symbols[i].size = symbols[i].size ? std::min(symbols[i].size, room) : room;
  }
}

/// GNU ld lists merged strings at the size that they had before, so each piece ends where the next
/// begins.
void settlePieces(MapSection &section) {
  std::vector<Piece> listed = std::exchange(section.pieces, {});
  std::erase_if(listed, [&](const Piece &piece) {
    return piece.size == 0 || piece.address - section.address >= section.size;
  });
  std::vector<std::pair<uint64_t, size_t>> order;
  for (const Piece &piece : listed)
    order.emplace_back(piece.address - section.address, order.size());
  std::ranges::sort(order);

  uint64_t covered = 0;
  auto padTo = [&](uint64_t offset) {
    if (offset > covered)
      section.pieces.push_back(
          {"", std::string(paddingObject), section.address + covered, offset - covered});
  };
  for (size_t i = 0; i < order.size(); ++i) {
    auto [offset, index] = order[i];
    Piece &piece = listed[index];
    piece.size =
        std::min(piece.size, (i + 1 < order.size() ? order[i + 1].first : section.size) - offset);
    if (piece.size == 0)
      continue;
    padTo(offset);
    covered = offset + piece.size;
    settleSymbols(piece);
    section.pieces.push_back(std::move(piece));
  }
  padTo(section.size);
}

} // namespace

void settle(LinkMap &map) {
  std::erase_if(map.sections, [](const MapSection &section) { return section.size == 0; });
  std::erase_if(map.discarded, [](const Piece &piece) { return piece.size == 0; });
  // Linkers give thread-local symbols as offsets from the first such section.
  auto isThreadLocal = [](const MapSection &s) { return s.name == ".tdata" || s.name == ".tbss"; };
  auto firstThreadLocal = std::ranges::find_if(map.sections, isThreadLocal);
  for (MapSection &section : map.sections) {
    if (!map.isBinary)
      section.loaded = !section.name.starts_with(".debug") &&
                       (section.address != 0 || &section == &map.sections.front());
    for (Piece &piece : section.pieces)
      for (MapSymbol &symbol : piece.symbols)
        if (isThreadLocal(section) && symbol.address < firstThreadLocal->address)
          symbol.address += firstThreadLocal->address;
    settlePieces(section);
  }
}

void LinkMap::moveBy(uint64_t distance) {
  for (MapSection &section : sections) {
    section.address += distance;
    for (Piece &piece : section.pieces) {
      piece.address += distance;
      for (MapSymbol &symbol : piece.symbols)
        symbol.address += distance;
    }
  }
}

LinkMap readLinkMap(const Bytes &bytes) {
  using namespace formats::host;
  for (const formats::Format *format : {&elfFormat, &peFormat, &coffFormat, &machOFormat})
    if (format->probe(bytes))
      return mapOfImage(*readImage(bytes, Depth::Symbols));
  if (bytes.empty())
    fail("the file is empty");
  std::string text = pastedText(bytes.text());
  std::vector<std::string_view> lines = splitLines(text);
  for (auto read : {readLldMap, readMsvcMap, readGnuMap}) {
    if (std::optional<LinkMap> map = read(lines)) {
      settle(*map);
      if (map->sections.empty())
        fail("this map of {} lists no sections; is it cut short?", map->linker);
      return std::move(*map);
    }
  }
  fail("this is neither a host binary nor a map file of GNU ld, gold, lld or MSVC link; if GNU ld "
       "wrote it in another language, link with LC_ALL=C");
}

std::string_view archiveOf(std::string_view object) {
  size_t open = object.rfind('(');
  return object.ends_with(')') && open != std::string_view::npos ? object.substr(0, open) : "";
}

} // namespace kloupe::hostcode
