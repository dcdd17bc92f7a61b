// Divides code sections into functions. Symbols come first, then unwind tables, which survive
// stripping. Code that neither covers becomes a function too, so that no listing leaves it out.
#include "formats/host/readers.h"

#include <algorithm>

namespace kloupe::formats::host {
namespace {

/// One entry for each place where something says that a function starts.
std::vector<Extent> knownStarts(const Image &image) {
  std::vector<Extent> starts;
  for (const Symbol &symbol : image.symbols)
    if (symbol.kind == Symbol::Kind::Function || symbol.kind == Symbol::Kind::Stub)
      starts.push_back({symbol.place, symbol.size, &symbol});
  starts.insert(starts.end(), image.unwound.begin(), image.unwound.end());
  if (auto entry = image.entry ? image.placeOf(image.entry) : std::nullopt)
    starts.push_back({*entry});
  // Symbols are in order of preference, so their own order settles ties.
  std::ranges::sort(starts, {}, [](const Extent &start) {
    return std::tuple(start.place, start.symbol == nullptr, start.symbol, start.size == 0);
  });

  std::vector<Extent> merged;
  for (const Extent &start : starts) {
    const Section &section = image.sections[start.place.section];
    if (!section.code || start.place.address - section.address >= section.data.size())
      continue;
    if (merged.empty() || merged.back().place != start.place)
      merged.push_back(start);
    else if (merged.back().size == 0)
      merged.back().size = start.size;
  }
  return merged;
}

void addFunction(Image &image, Extent extent) {
  std::span<const Symbol> names = image.symbolsAt(extent.place);
  if (!extent.symbol && !names.empty())
    extent.symbol = &names.front();
  image.functions.push_back(extent);
}

void addGap(Image &image, Place from, uint64_t size) {
  if (size > 0 && !isPadding(image.bytesAt(from).slice(0, size, "code"), image.isa))
    addFunction(image, {.place = from, .size = size, .leftOver = true});
}

void divideSection(Image &image, uint32_t index, std::span<const Extent> starts) {
  const Section &section = image.sections[index];
  uint64_t covered = 0;
  for (size_t i = 0; i < starts.size(); ++i) {
    Extent extent = starts[i];
    uint64_t offset = extent.place.address - section.address;
    if (offset < covered)
      continue;
    addGap(image, {index, section.address + covered}, offset - covered);
    uint64_t room = section.data.size() - offset;
    extent.exact = extent.size != 0;
    if (!extent.exact)
      extent.size =
          i + 1 < starts.size() ? starts[i + 1].place.address - extent.place.address : room;
    extent.size = std::min(extent.size, room);
    covered = offset + extent.size;
    addFunction(image, extent);
  }
  addGap(image, {index, section.address + covered}, section.data.size() - covered);
}

} // namespace

// Real code holds a return or a jump, which takes some byte that no trap or no-op has.
bool isPadding(const Bytes &bytes, model::Isa isa) {
  using namespace std::string_view_literals;
  constexpr auto x86 = "\x00\x90\xcc\x66\x2e\x0f\x1f\x40\x44\x80\x84\x8d\xb4\x26\x74\x76\xb6"sv;
  constexpr auto arm = "\x00\x1f\x20\x03\xd5\xd4"sv;
  return bytes.text().find_first_not_of(isa == model::Isa::AArch64 ? arm : x86) ==
         std::string_view::npos;
}

void findFunctions(Image &image) {
  std::ranges::sort(image.symbols, {}, [](const Symbol &symbol) {
    return std::tuple(symbol.place, symbol.kind, symbol.size == 0, !symbol.global, symbol.name);
  });
  for (Section &section : image.sections)
    std::ranges::sort(section.relocations, {}, &Relocation::address);

  std::vector<Extent> starts = knownStarts(image);
  auto sectionOf = [](const Extent &extent) { return extent.place.section; };
  for (uint32_t index = 0; index < image.sections.size(); ++index)
    if (image.sections[index].code)
      divideSection(image, index, std::ranges::equal_range(starts, index, {}, sectionOf));
}

} // namespace kloupe::formats::host
