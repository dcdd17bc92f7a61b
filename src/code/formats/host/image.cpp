#include "formats/host/image.h"

#include "formats/arch.h"

#include <fmt/core.h>

#include <algorithm>

namespace kloupe::formats::host {

std::optional<Place> Image::placeOf(uint64_t address) const {
  for (uint32_t index = 0; index < sections.size(); ++index) {
    const Section &section = sections[index];
    if (section.loaded && !section.threadLocal && section.contains(address))
      return Place{index, address};
  }
  return std::nullopt;
}

std::optional<Place> Image::placeOf(const Bytes &code) const {
  auto after = codeSections.upper_bound(code.origin());
  if (after == codeSections.begin())
    return std::nullopt;
  auto [origin, index] = *std::prev(after);
  uint64_t offset = code.origin() - origin;
  if (offset >= sections[index].data.size())
    return std::nullopt;
  return Place{index, sections[index].address + offset};
}

std::span<const Symbol> Image::symbolsAt(Place place) const {
  return std::ranges::equal_range(symbols, place, {}, &Symbol::place);
}

const Symbol *Image::symbolOver(Place place) const {
  if (const Extent *extent = functionOver(place))
    return extent->symbol;
  auto after = std::ranges::upper_bound(symbols, place, {}, &Symbol::place);
  if (after == symbols.begin() || std::prev(after)->place.section != place.section)
    return nullptr;
  const Symbol &symbol = symbolsAt(std::prev(after)->place).front();
  uint64_t offset = place.address - symbol.place.address;
  return offset == 0 || offset < symbol.size ? &symbol : nullptr;
}

const Extent *Image::functionOver(Place place) const {
  auto after = std::ranges::upper_bound(functions, place, {}, &Extent::place);
  if (after == functions.begin() || !std::prev(after)->contains(place))
    return nullptr;
  return &*std::prev(after);
}

Bytes Image::bytesAt(Place place) const {
  const Section &section = sections[place.section];
  uint64_t offset = place.address - section.address;
  return offset < section.data.size() ? section.data.from(offset, "a section") : Bytes();
}

model::Function Image::function(const Extent &extent) const {
  model::Function result;
  result.name = nameOf(extent);
  result.address = extent.place.address;
  result.code = bytesAt(extent.place).slice(0, extent.size, "a function's code");
  const auto &all = sections[extent.place.section].relocations;
  auto next = std::ranges::lower_bound(all, result.address, {}, &Relocation::address);
  for (; next != all.end() && next->address - result.address < extent.size; ++next)
    result.relocations.push_back(
        {next->address, std::string(next->symbol), next->addend, std::string(next->type)});
  return result;
}

void Image::setArch(std::string name) {
  arch = std::move(name);
  isa = hostIsa(arch);
}

void Image::addSection(Section section) {
  sectionBudget.spend(section.data.size());
  if (section.code && !section.data.empty())
    codeSections.emplace(section.data.origin(), sections.size());
  sections.push_back(std::move(section));
}

std::string nameOf(const Symbol &symbol) {
  if (symbol.kind == Symbol::Kind::Stub)
    return fmt::format("{}@plt", symbol.name);
  if (symbol.kind == Symbol::Kind::Slot)
    return fmt::format("{}@got", symbol.name);
  return std::string(symbol.name);
}

std::string nameOf(const Extent &extent) {
  return extent.symbol ? nameOf(*extent.symbol) : fmt::format("sub_{:x}", extent.place.address);
}

const Image *imageOf(const model::Module &module) {
  return dynamic_cast<const Image *>(module.detail.get());
}

} // namespace kloupe::formats::host
