#include "formats/amd/code_object.h"

#include "formats/budget.h"
#include "formats/reading.h"

#include <llvm/BinaryFormat/ELF.h>

#include <set>

namespace kloupe::formats::amd {
namespace {

using namespace llvm::ELF;

constexpr std::pair<std::string_view, uint32_t> relocationTypes[] = {
#define ELF_RELOC(name, value) {#name, value},
#include <llvm/BinaryFormat/ELFRelocs/AMDGPU.def>
#undef ELF_RELOC
};

/// The hardware registers that .AMDGPU.config sets, and LLVM's two additions.
namespace config {
constexpr uint32_t rsrc1 = 0xb848, rsrc2 = 0xb84c, scratch = 0xb860;
constexpr uint32_t teraScaleResources = 0x288d4, teraScaleLds = 0x288e8;
constexpr uint32_t sgprSpills = 4, vgprSpills = 8;
} // namespace config

/// A run of a code section that one symbol, or none, stands for.
struct Extent {
  std::string name;
  uint64_t start = 0;
  uint64_t size = 0;
  uint8_t type = STT_NOTYPE;
  bool global = false;

  bool isData() const { return type == STT_OBJECT; }
};

/// Each kernel's run of (register, value) pairs, in the order of the code.
std::vector<Bytes> configGroups(const elf::File &object) {
  std::vector<Bytes> groups;
  const elf::Section *section = object.section(".AMDGPU.config");
  Bytes pairs = section ? object.readableContents(*section) : Bytes();
  uint64_t start = 0;
  for (uint64_t at = 8; at <= pairs.size(); at += 8)
    if (!pairs.holds(at, 8) || pairs.u32(at, "a register") == pairs.u32(0, "a register")) {
      groups.push_back(pairs.slice(start, at - start, "a kernel's registers"));
      start = at;
    }
  return groups;
}

void readConfig(const Bytes &group, const Gpu *gpu, model::Function &function,
                FunctionLayout &layout) {
  unsigned generation = gpu ? gpu->generation : 6;
  if (!function.resources.waveSize && generation >= 10)
    function.properties.push_back({"wave size", "not recorded; taken to be 32, LLVM's default"});
  unsigned waveSize = function.resources.waveSize.value_or(generation >= 10 ? 32 : 64);
  for (uint64_t at = 0; at < group.size(); at += 8) {
    Bytes word = group.slice(at + 4, 4, "a register's value");
    uint32_t value = word.u32(0, "a register's value");
    switch (group.u32(at, "a register")) {
    case config::rsrc1:
      addRsrc1(word, gpu, waveSize, layout);
      addModes(value, gpu, waveSize, function.resources);
      break;
    case config::rsrc2:
      // Without the GPU the unit of LDS is not known, which matters unless there is none.
      addRsrc2(word, gpu ? gpu->ldsGranule() : (value >> 15 & 0x1ff) == 0 ? 256 : 0, layout);
      break;
    case config::scratch: // For a whole wave: in KiB, and from gfx11 in units of 256 bytes.
      layout.fields.push_back({Setting::Scratch, "COMPUTE_TMPRING_SIZE", word,
                               Field::Encoding::Bits, 12, uint8_t(generation >= 11 ? 18 : 13),
                               (generation >= 11 ? 256 : 1024) / waveSize});
      break;
    case config::teraScaleResources:
      function.resources.registers = value & 0xff;
      break;
    case config::teraScaleLds:
      layout.fields.push_back(
          {Setting::Lds, "SQ_LDS_ALLOC", word, Field::Encoding::Bits, 0, 14, 4});
      break;
    case config::sgprSpills:
      function.resources.sgprSpills = value;
      break;
    case config::vgprSpills:
      function.resources.vgprSpills = value;
      break;
    default:
      break;
    }
  }
}

class FunctionReader {
public:
  FunctionReader(const HsaMetadata &notes, const ReadOptions &options, Layout &target,
                 model::Module &result)
      : metadata(notes), messages(options.diagnostics), layout(target), module(result),
        object(*target.object), gpu(findGpu(result.arch)), groups(configGroups(object)) {}

  void read() {
    for (const elf::Symbol &symbol : object.symbols()) {
      if (symbol.name.ends_with(".kd") && object.section(symbol.section) && symbol.section != 0)
        descriptors.emplace(symbol.name.substr(0, symbol.name.size() - 3), symbol);
      symbolsBySection[symbol.section].push_back(symbol);
    }
    uint64_t total = 0;
    for (const elf::Section &section : object.sections()) {
      if (!section.executable() || section.fileSize() == 0)
        continue;
      Bytes bytes = object.readableContents(section);
      if (total += bytes.size(); total > object.bytes().size())
        fail("at offset {:#x}: code sections overlap", bytes.origin());
      readSection(section, bytes);
    }
    readRelocations();
  }

private:
  void readSection(const elf::Section &section, const Bytes &bytes) {
    bool named = !symbolsBySection[section.index].empty();
    // Nameless code counts where compilers put code, but not in any section marked executable.
    bool holdsCode = section.name.starts_with(".text") || section.name == ".hsatext" || named;
    // LLVM keeps TeraScale's constant data between its kernels.
    holdsCode &= !(named && module.isa == model::Isa::TeraScale);
    uint64_t covered = 0;
    auto readGap = [&](uint64_t end) {
      if (holdsCode)
        readNamelessCode(section, bytes, covered, std::min(end, bytes.size()));
    };
    for (const Extent &extent : extents(section)) {
      readGap(extent.start);
      if (!extent.isData())
        attempt(messages.within(extent.name), [&] { readFunction(section, bytes, extent); });
      covered = std::max(covered, extent.start + extent.size);
    }
    readGap(bytes.size());
  }

  /// The functions and data of a section, by offset, with no two functions overlapping.
  std::vector<Extent> extents(const elf::Section &section) {
    std::vector<Extent> all;
    for (const elf::Symbol &symbol : symbolsBySection[section.index]) {
      bool global = symbol.binding != STB_LOCAL;
      bool label = symbol.type == STT_NOTYPE && (global || descriptors.contains(symbol.name));
      if (label || symbol.type == STT_FUNC || symbol.type == STT_AMDGPU_HSA_KERNEL ||
          symbol.type == STT_OBJECT)
        all.push_back({std::string(symbol.name), object.offsetInSection(symbol), symbol.size,
                       symbol.type, global});
    }
    std::ranges::sort(all, {}, [&](const Extent &extent) {
      return std::tuple(extent.start, !descriptors.contains(extent.name), extent.type == STT_NOTYPE,
                        !extent.global, std::string_view(extent.name));
    });
    std::vector<Extent> kept;
    for (Extent &extent : all) {
      bool alias = !kept.empty() && kept.back().start == extent.start;
      bool inside = !kept.empty() && extent.start - kept.back().start < kept.back().size;
      bool mere = extent.type == STT_NOTYPE || extent.isData();
      if (alias || (mere && (inside || extent.start >= section.size)))
        continue;
      if (!kept.empty() && (inside || kept.back().size == 0))
        kept.back().size = std::min(extent.start, section.size) - kept.back().start;
      kept.push_back(std::move(extent));
    }
    if (!kept.empty() && kept.back().size == 0 && kept.back().start <= section.size)
      kept.back().size = section.size - kept.back().start;
    return kept;
  }

  uint64_t addressOf(const elf::Section &section, uint64_t offset) const {
    return object.header().type == ET_REL ? offset : section.address + offset;
  }

  /// Code that no symbol covers, as in a stripped file, is still shown.
  void readNamelessCode(const elf::Section &section, const Bytes &bytes, uint64_t start,
                        uint64_t end) {
    if (start >= end)
      return;
    bool wholeSection = start == 0 && end == bytes.size();
    if (!wholeSection) {
      for (start = roundUp(start, 4); start + 4 <= end && isPadding(bytes.u32(start, "code"));)
        start += 4;
      while (start + 4 <= end && isPadding(bytes.u32(end - 4, "code")))
        end -= 4;
      if (start + 4 > end)
        return;
    }
    model::Function function;
    function.name =
        start ? fmt::format("{}+{:#x}", section.name, start) : std::string(section.name);
    function.address = addressOf(section, start);
    function.code = bytes.slice(start, end - start, "code");
    layout.add(module, std::move(function), {.section = section.index});
  }

  void readFunction(const elf::Section &section, const Bytes &bytes, const Extent &extent) {
    bytes.slice(extent.start, std::min<uint64_t>(extent.size, 1), "the code");
    model::Function function;
    function.name = extent.name;
    function.address = addressOf(section, extent.start);
    function.code = readableSlice(bytes, extent.start, extent.size, "the code", messages);
    FunctionLayout place{.section = section.index};
    if (described.insert(extent.name).second)
      metadata.apply(gpu, function, place);

    bool amdgcn = module.isa == model::Isa::Amdgcn;
    bool hasHeader = amdgcn && (extent.type == STT_AMDGPU_HSA_KERNEL ||
                                (extent.global && startsWithKernelHeader(function.code)));
    auto descriptor = descriptors.find(extent.name);
    std::optional<Bytes> config = takeConfig(extent);
    // In version 2 objects, some functions that are no kernels have a header too.
    bool launchable = hasHeader && (extent.type != STT_FUNC || module.format != "hsa");
    function.kernel |= launchable || descriptor != descriptors.end() || config;
    if (hasHeader)
      readKernelHeader(Bytes(function.code), gpu, function, place);
    else if (descriptor != descriptors.end())
      attempt(messages,
              [&] { readDescriptor(descriptorOf(descriptor->second), gpu, function, place); });
    if (config)
      readConfig(*config, gpu, function, place);
    layout.add(module, std::move(function), std::move(place));
  }

  /// A kernel's registers. For other functions LLVM writes none, or a group of zeros.
  std::optional<Bytes> takeConfig(const Extent &extent) {
    if (nextGroup == groups.size())
      return std::nullopt;
    if (extent.type == STT_FUNC && groups[nextGroup].u32(4, "a register's value") == 0) {
      ++nextGroup;
      return std::nullopt;
    }
    bool kernel = extent.global && (extent.type != STT_FUNC || extent.start % 256 == 0);
    return kernel ? std::optional(groups[nextGroup++]) : std::nullopt;
  }

  Bytes descriptorOf(const elf::Symbol &symbol) const {
    uint64_t at = object.section(symbol.section)->offset + object.offsetInSection(symbol);
    return object.bytes().slice(at, descriptorBytes, "a kernel descriptor");
  }

  void readRelocations() {
    if (object.header().type != ET_REL)
      return;
    std::map<std::pair<uint32_t, uint64_t>, model::Function *> byStart;
    for (model::Function &function : module.functions)
      byStart[{layout.at(function).section, function.address}] = &function;
    std::vector<elf::Symbol> symbols = object.symbols();
    NameBudget names(object.bytes());
    for (const elf::Section &table : object.sections()) {
      for (const elf::Relocation &entry : object.relocations(table)) {
        auto after = byStart.upper_bound({table.info, entry.offset});
        if (after == byStart.begin() || std::prev(after)->first.first != table.info)
          continue;
        model::Function &function = *std::prev(after)->second;
        if (entry.offset - function.address < function.code.size())
          function.relocations.push_back(
              {entry.offset,
               std::string(entry.symbol < symbols.size() ? names.spend(symbols[entry.symbol].name)
                                                         : ""),
               entry.addend, relocationName(entry.type)});
      }
    }
    for (model::Function &function : module.functions)
      std::ranges::sort(function.relocations, {}, &model::Relocation::address);
  }

  const HsaMetadata &metadata;
  const Diagnostics &messages;
  Layout &layout;
  model::Module &module;
  const elf::File &object;
  const Gpu *gpu;
  std::vector<Bytes> groups;
  size_t nextGroup = 0;
  std::set<std::string> described; ///< Metadata is for one kernel, however many have its name.
  std::map<std::string_view, elf::Symbol> descriptors; ///< By the kernel's name.
  std::map<uint32_t, std::vector<elf::Symbol>> symbolsBySection;
};

} // namespace

void readFunctions(const HsaMetadata &metadata, const ReadOptions &options, Layout &layout,
                   model::Module &module) {
  FunctionReader(metadata, options, layout, module).read();
}

const Gpu *gpuOrRequested(const Gpu *named, const ReadOptions &options) {
  const Gpu *gpu = named ? named : findGpu(options.arch);
  if (!gpu && !options.arch.empty() && !options.nested)
    options.diagnostics.warn("the file names no GPU, and '{}' is no AMD GPU that kloupe knows",
                             options.arch);
  return gpu;
}

std::string relocationName(uint32_t type) {
  for (const auto &[name, value] : relocationTypes)
    if (value == type)
      return std::string(name);
  return fmt::format("{}", type);
}

std::optional<uint32_t> relocationType(std::string_view name) {
  for (const auto &[known, value] : relocationTypes)
    if (known == name)
      return value;
  return std::nullopt;
}

bool isPadding(uint32_t word) {
  constexpr uint32_t nop = 0xbf800000, codeEnd = 0xbf9f0000;
  return word == 0 || word == nop || word == codeEnd;
}

} // namespace kloupe::formats::amd
