#include "front/amd/load/image.h"

#include "formats/amd/catalyst.h"
#include "formats/amd/code_object.h"
#include "formats/reading.h"
#include "kernel/limits.h"

namespace kloupe::amd {
namespace {

namespace elf = formats::elf;
using formats::roundUp;

constexpr uint16_t relocatableType = 1;
constexpr uint64_t writableFlag = 1;

/// What a relocation of this type stores. `target` is the symbol's address plus the addend.
struct Patch {
  uint64_t value = 0;
  unsigned size = 4;
};

std::optional<Patch> patchFor(std::string_view type, uint64_t target, uint64_t place) {
  type.remove_prefix(std::min(type.size(), std::string_view("R_AMDGPU_").size()));
  if (type == "REL16")
    return Patch{(target - place - 4) / 4, 2};
  const bool isRelative =
      type.starts_with("GOTPCREL") || (type.starts_with("REL") && type != "RELATIVE64");
  if (!isRelative && !type.starts_with("ABS") && type != "RELATIVE64")
    return std::nullopt;
  const uint64_t value = isRelative ? target - place : target;
  return Patch{type.ends_with("_HI") ? value >> 32 : value, type.ends_with("64") ? 8U : 4U};
}

} // namespace

AddressMap::AddressMap(unsigned addressBits)
    : blocks(addressBits > 32 ? uint64_t{3} << 44 : 16 << 20), scratch(blocks + (32 << 20)),
      images(blocks + (addressBits > 32 ? uint64_t{1} << 32 : 112 << 20)),
      imageSpan(addressBits > 32 ? uint64_t{1} << 32 : 128 << 20) {}

Image::Image(const model::Module &module, unsigned addressBits, unsigned number)
    : map(addressBits), base(map.images + number * map.imageSpan), end(base) {
  const formats::amd::Layout *layout = formats::amd::Layout::of(module);
  if (layout && layout->object)
    loadObject(module);
  for (const model::Function &function : module.functions)
    if (!starts.contains(function.code.origin()))
      starts[function.code.origin()] =
          add(function.name, function.code.span(), function.code.size(), roundUp(end, 256), false);
  if (module.format != "catalyst-1.2")
    return;
  const formats::amd::CatalystFile file(module.bytes, {});
  for (size_t slot = 0; slot < constantData.size(); ++slot)
    if (const Bytes data = file.contents(fmt::format("__OpenCL_{}_global", slot)); !data.empty())
      constantData[slot] = add("constant data", data.span(), roundUp(data.size(), 16),
                               roundUp(end, AddressMap::blockSpan) + AddressMap::blockSpan, false);
}

uint64_t Image::add(std::string name, std::span<const uint8_t> bytes, uint64_t size,
                    uint64_t address, bool isWritable) {
  uint64_t total = size;
  for (const engine::ProgramVariable &section : sections)
    total += section.size;
  if (size > engine::limits::variableBytes || total > engine::limits::variableBytes ||
      address - base > map.imageSpan || address - base + size > map.imageSpan)
    throw engine::Unsupported(
        fmt::format("the engine has no room for {}, of {} bytes", name, size));
  sections.push_back({.name = std::move(name),
                      .space = isWritable ? engine::Space::Global : engine::Space::Constant,
                      .size = size,
                      .bytes = {bytes.begin(), bytes.end()},
                      .address = address});
  end = std::max(end, address + size);
  return address;
}

void Image::loadObject(const model::Module &module) {
  const formats::amd::Layout &layout = *formats::amd::Layout::of(module);
  const elf::File &object = *layout.object;
  const bool isLinked = object.header().type != relocatableType && !object.segments().empty() &&
                        module.format == "hsa";
  std::map<uint32_t, size_t> placed;
  // Mesa puts the constants right after the code, and old compilers count on that. Catalyst's
  // sections can lie apart, so that an access past one does not land in the next.
  const uint64_t gap = module.format == "catalyst-2.0" ? AddressMap::blockSpan : 0;
  for (const bool takesCode : {true, false})
    for (const elf::Section &section : object.sections()) {
      if ((!section.allocated() && !section.executable()) || section.size == 0 ||
          section.executable() != takesCode)
        continue;
      placed[section.index] = sections.size();
      const Bytes bytes = section.fileSize() == 0 ? Bytes() : object.readableContents(section);
      add(std::string(section.name), bytes.span(), section.size,
          isLinked ? base + section.address
                   : roundUp(end + gap, std::clamp<uint64_t>(section.alignment, 1, 4096)),
          (section.flags & writableFlag) != 0 && !section.executable());
    }
  for (const model::Function &function : module.functions)
    if (auto found = placed.find(layout.at(function).section); found != placed.end()) {
      const uint64_t offset = function.code.origin() - object.bytes().origin() -
                              object.section(uint64_t{found->first})->offset;
      starts[function.code.origin()] = sections[found->second].address + offset;
    }

  auto addressOfSymbol = [&](const elf::Symbol &symbol) -> uint64_t {
    constexpr uint32_t absolute = 0xfff1, swizzles = 1U << 31;
    if (auto found = placed.find(symbol.section); found != placed.end())
      return sections[found->second].address + object.offsetInSection(symbol);
    if (symbol.name.starts_with("SCRATCH_RSRC_DWORD"))
      return symbol.name.ends_with('0') ? map.scratch : map.scratch >> 32 | swizzles;
    if (symbol.section != absolute)
      undefined.emplace_back(symbol.name);
    return symbol.value;
  };
  std::vector<uint64_t> offsetTable;
  const uint64_t offsetTableAt = roundUp(end, 256);
  for (const elf::Section &table : object.sections()) {
    const std::vector<elf::Relocation> relocations = object.relocations(table);
    const elf::Section *symbolTable = object.section(uint64_t{table.link});
    if (relocations.empty() || (isLinked ? !table.allocated() : !placed.contains(table.info)))
      continue;
    const std::vector<elf::Symbol> symbols =
        symbolTable ? object.symbols(*symbolTable) : object.symbols();
    for (const elf::Relocation &relocation : relocations) {
      const std::string type = formats::amd::relocationName(relocation.type);
      const uint64_t place =
          (isLinked ? base : sections[placed[table.info]].address) + relocation.offset;
      uint64_t target = type.ends_with("RELATIVE64") || relocation.symbol >= symbols.size()
                            ? base
                            : addressOfSymbol(symbols[relocation.symbol]);
      if (type.find("GOTPCREL") != std::string::npos) {
        offsetTable.push_back(target);
        target = offsetTableAt + 8 * (offsetTable.size() - 1);
      }
      const std::optional<Patch> patch = patchFor(type, target + relocation.addend, place);
      if (!patch && relocation.type != 0)
        throw engine::Unsupported(
            fmt::format("the engine does not support the relocation {}", type));
      for (engine::ProgramVariable &section : sections)
        if (const uint64_t at = place - section.address;
            patch && at < section.bytes.size() && patch->size <= section.bytes.size() - at)
          std::memcpy(&section.bytes[at], &patch->value, patch->size);
    }
  }
  if (!offsetTable.empty())
    add(".got", {reinterpret_cast<const uint8_t *>(offsetTable.data()), 8 * offsetTable.size()},
        8 * offsetTable.size(), offsetTableAt, false);
}

Bytes Image::codeOf(const model::Function &function) const {
  const uint64_t address = addressOf(function);
  for (const engine::ProgramVariable &section : sections)
    if (const Bytes all(section.bytes, nullptr);
        all.holds(address - section.address, function.code.size()))
      return all.slice(address - section.address, function.code.size(), "the code");
  return function.code;
}

} // namespace kloupe::amd
