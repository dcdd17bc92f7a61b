// Cubins: ELF files of NVIDIA machine code, in the ABI of CUDA 12 and earlier or in the later one.
// Each kernel has a code section of its own, which may also hold the functions that it calls.
#include "formats/nvidia/cubin.h"

#include "formats/budget.h"
#include "formats/nvidia/cubin_attributes.h"
#include "formats/nvidia/cubin_lines.h"
#include "formats/nvidia/formats.h"
#include "formats/reading.h"
#include "support/error.h"

#include <llvm/BinaryFormat/ELF.h>

#include <algorithm>
#include <unordered_map>

namespace kloupe::formats::nvidia {
namespace {

constexpr uint8_t newAbi = 8;
constexpr uint8_t kernelBit = 0x10; ///< Of a symbol's st_other.
constexpr uint8_t specificTargetAttribute = 9;
constexpr uint32_t toolkitNote = 1000;

bool hasSpecificTarget(const elf::File &file) {
  if (file.header().abiVersion < newAbi)
    return (file.header().flags & llvm::ELF::EF_CUDA_ACCELERATORS_V1) != 0;
  if (const elf::Section *compatibility = file.section(".nv.compat"))
    for (const Attribute &attribute : readAttributes(file.contents(*compatibility)))
      if (attribute.id == specificTargetAttribute && attribute.value == 1)
        return true;
  return (file.header().flags & llvm::ELF::EF_CUDA_ACCELERATORS) != 0;
}

class CubinReader {
public:
  CubinReader(const Bytes &bytes, const ReadOptions &asked, Contents &result)
      : options(asked), file(bytes, asked.diagnostics), properties(result.properties),
        module(result.module.emplace(
            model::Module{.format = "cubin", .isa = model::Isa::Sass, .bytes = bytes})) {
    module.detail = detail;
  }

  void read() {
    readTarget();
    if (options.brief)
      return;
    symbols = file.symbols();
    findFunctions();
    for (const elf::Section &section : file.sections())
      attempt(options.diagnostics, [&] { readSection(section); });
    auto isWanted = [&](const model::Function &function) {
      return !options.wantsFunction || options.wantsFunction(function.name);
    };
    if (options.lines && std::ranges::any_of(module.functions, isWanted))
      readLines();
  }

private:
  void readTarget() {
    const elf::Header &header = file.header();
    detail->sm = (header.abiVersion >= newAbi ? header.flags >> 8 : header.flags) & 0xFF;
    module.arch = fmt::format("sm_{}", detail->sm);
    properties.push_back({"ABI version", std::to_string(header.abiVersion)});
    if (header.type == llvm::ELF::ET_REL)
      properties.push_back({"relocatable", "yes"});
    if (hasSpecificTarget(file))
      module.arch += 'a';
    for (const elf::Note &note : file.notes())
      if (note.type == toolkitNote && note.data.size() >= 6)
        properties.push_back({"CUDA", fmt::format("{:.1f}", note.data.u16(4, "version") / 10.0)});
  }

  /// A kernel's size covers the functions placed in its section, so each ends at the next.
  void findFunctions() {
    std::map<std::pair<uint32_t, uint64_t>, uint32_t> starts;
    for (uint32_t index = 0; index < symbols.size(); ++index) {
      const elf::Symbol &symbol = symbols[index];
      const elf::Section *section = file.section(symbol.section);
      if (symbol.type != llvm::ELF::STT_FUNC || !section || !section->executable())
        continue;
      auto [entry, isNew] = starts.emplace(std::pair(symbol.section, symbol.value), index);
      if (!isNew && section->name.substr(section->name.find('.', 1) + 1) == symbol.name)
        entry->second = index; // not an alias of it
    }
    for (auto entry = starts.begin(); entry != starts.end(); ++entry) {
      const elf::Section &section = *file.section(entry->first.first);
      auto next = std::next(entry);
      bool last = next == starts.end() || next->first.first != section.index;
      attempt(options.diagnostics, [&] {
        addFunction(entry->second, section, last ? section.size : next->first.second);
      });
    }
  }

  void addFunction(uint32_t index, const elf::Section &section, uint64_t end) {
    const elf::Symbol &symbol = symbols[index];
    model::Function function;
    function.name = symbol.name;
    function.kernel = (symbol.other & kernelBit) != 0;
    function.address = symbol.value;
    function.code = file.contents(section).slice(symbol.value, end - symbol.value, "function");
    if (symbol.value == 0 && section.info >> 24 != 0) // .nv.info repeats it, except in old cubins
      function.resources.registers = section.info >> 24;
    if (function.kernel) {
      function.resources.ldsBytes = 0;
      function.resources.scratchBytes = 0;
    }
    detail->functions[function.code.origin()] = {section.name, index, {}};
    bySymbol[index] = module.functions.size();
    bySection[section.index].push_back(module.functions.size());
    module.functions.push_back(std::move(function));
  }

  void readSection(const elf::Section &section) {
    if (section.name == ".nv.info")
      return readModuleAttributes(section);
    auto members = bySection.find(section.info);
    if (members == bySection.end() || section.executable())
      return describeMemory(section, properties);
    model::Function &owner = module.functions[members->second.front()];
    if (section.name.starts_with(".nv.info."))
      readFunctionAttributes(section, members->second);
    else if (section.name.starts_with(".nv.shared."))
      owner.resources.ldsBytes = section.size;
    else if (section.name.starts_with(".rel"))
      readRelocations(section, members->second);
    else
      describeMemory(section, owner.properties);
  }

  static void describeMemory(const elf::Section &section, model::Properties &into) {
    constexpr std::string_view constant = ".nv.constant";
    std::string name;
    if (section.name.starts_with(constant)) {
      std::string_view bank = section.name.substr(constant.size());
      name = fmt::format("constant bank {} bytes", bank.substr(0, bank.find('.')));
    } else if (section.name.starts_with(".nv.local")) {
      name = "local memory bytes";
    } else if (section.name == ".nv.global" || section.name == ".nv.global.init") {
      name = section.name == ".nv.global" ? "zeroed global bytes" : "initialized global bytes";
    }
    if (!name.empty())
      into.push_back({name, std::to_string(section.size)});
  }

  void readModuleAttributes(const elf::Section &section) {
    for (const Attribute &attribute : readAttributes(file.contents(section)))
      if (attribute.data.size() == 8)
        if (auto found = bySymbol.find(attribute.data.u32(0, "symbol")); found != bySymbol.end())
          applyModuleAttribute(attribute, module.functions[found->second]);
  }

  /// The last of a section's functions that starts at or before `address`.
  model::Function &functionAt(const std::vector<size_t> &members, uint64_t address) {
    auto after = std::ranges::upper_bound(members.begin() + 1, members.end(), address, {},
                                          [&](size_t at) { return module.functions[at].address; });
    return module.functions[*std::prev(after)];
  }

  void readFunctionAttributes(const elf::Section &section, const std::vector<size_t> &members) {
    std::vector<Attribute> attributes = readAttributes(file.contents(section));
    applyFunctionAttributes(attributes, module.functions[members.front()]);
    for (uint64_t address : spillsIn(attributes))
      addSpill(address, functionAt(members, address));
    for (auto &[address, targets] : branchTargetsIn(attributes))
      detail->functions[functionAt(members, address).code.origin()].branchTargets[address] =
          std::move(targets);
  }

  void readRelocations(const elf::Section &section, const std::vector<size_t> &members) {
    for (const elf::Relocation &relocation : file.relocations(section))
      if (relocation.symbol < symbols.size())
        functionAt(members, relocation.offset)
            .relocations.push_back({relocation.offset,
                                    std::string(names.spend(symbols[relocation.symbol].name)),
                                    relocation.addend, fmt::format("R_CUDA_{}", relocation.type)});
    for (size_t member : members)
      std::ranges::sort(module.functions[member].relocations, {}, &model::Relocation::address);
  }

  void readLines() {
    LineBuilder builder(module);
    CubinLines lines = readCubinLines(file, symbols, builder);
    module.sourceFiles = std::move(lines.files);
    for (const auto &[section, rows] : lines.rowsBySection)
      for (size_t member : bySection[section])
        addRows(member, rows, builder);
    builder.finish();
  }

  /// Gives a function those of its section's rows that cover it.
  void addRows(size_t member, const std::map<uint64_t, LineBuilder::Row> &rows,
               LineBuilder &builder) const {
    const model::Function &function = module.functions[member];
    auto row = rows.upper_bound(function.address);
    if (row != rows.begin())
      --row;
    for (; row != rows.end() && row->first < function.address + function.code.size(); ++row)
      builder.add(member, {std::max(row->first, function.address), row->second.position,
                           row->second.inlinedAt});
  }

  const ReadOptions &options;
  elf::File file;
  model::Properties &properties;
  model::Module &module;

  std::shared_ptr<CubinDetail> detail = std::make_shared<CubinDetail>();
  std::vector<elf::Symbol> symbols;
  NameBudget names{file.bytes()};
  /// Indices of the module's functions; those of a section by address.
  std::unordered_map<uint32_t, size_t> bySymbol;
  std::unordered_map<uint32_t, std::vector<size_t>> bySection;
};

std::optional<std::string> probe(const Bytes &bytes) {
  std::optional<elf::Header> header = elf::peek(bytes);
  if (!header || header->machine != llvm::ELF::EM_CUDA)
    return std::nullopt;
  return "it is an ELF file for NVIDIA GPUs";
}

void read(const Bytes &bytes, const ReadOptions &options, Contents &contents) {
  CubinReader(bytes, options, contents).read();
}

} // namespace

const Format cubinFormat{"cubin", "NVIDIA cubin", probe, read, nullptr, ".cubin"};

} // namespace kloupe::formats::nvidia
