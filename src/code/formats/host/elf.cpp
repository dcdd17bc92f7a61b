// ELF through llvm::object::ELFFile, which returns an error wherever ELFObjectFile would abort.
#include "formats/host/elf.h"

#include "formats/host/readers.h"
#include "support/text.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Object/ELF.h>

#include <map>

namespace kloupe::formats::host {
namespace {

namespace elf = llvm::ELF;
using formats::elf::Segment;
using llvm::object::ELFFile;

/// Calls `work` with the ELFFile of the right class and byte order.
template <typename Work> void withElf(const Bytes &bytes, Work &&work) {
  using namespace llvm::object;
  uint8_t width = bytes.u8(elf::EI_CLASS, "the ELF class");
  uint8_t order = bytes.u8(elf::EI_DATA, "the ELF byte order");
  if (width != elf::ELFCLASS32 && width != elf::ELFCLASS64)
    fail("EI_CLASS is {}, neither 1 (32-bit) nor 2 (64-bit)", width);
  if (order != elf::ELFDATA2LSB && order != elf::ELFDATA2MSB)
    fail("EI_DATA is {}, neither 1 (little-endian) nor 2 (big-endian)", order);
  constexpr std::string_view what = "the ELF header";
  if (width == elf::ELFCLASS64 && order == elf::ELFDATA2LSB)
    work(take(ELF64LEFile::create(bytes.text()), what));
  else if (order == elf::ELFDATA2LSB)
    work(take(ELF32LEFile::create(bytes.text()), what));
  else if (width == elf::ELFCLASS64)
    work(take(ELF64BEFile::create(bytes.text()), what));
  else
    work(take(ELF32BEFile::create(bytes.text()), what));
}

std::string kindOf(const ElfHeaders &headers) {
  switch (headers.type) {
  case elf::ET_REL:
    return "object file";
  case elf::ET_EXEC:
    return "program at a fixed address";
  case elf::ET_DYN:
    return headers.interpreter ? "position-independent program" : "shared library or static PIE";
  case elf::ET_CORE:
    return "core dump";
  default:
    return fmt::format("unknown (e_type {:#x})", headers.type);
  }
}

std::string loaderOf(const ElfHeaders &headers) {
  if (headers.interpreter)
    return fmt::format("{} (PT_INTERP)", headers.interpreter->c_str());
  if (headers.type == elf::ET_REL)
    return "none: an object file must be linked first";
  if (headers.type == elf::ET_EXEC)
    return "the kernel alone (no PT_INTERP)";
  if (headers.type == elf::ET_DYN)
    return "the dynamic loader of a program that uses it, or the kernel alone (no PT_INTERP)";
  return "none";
}

void describe(const ElfHeaders &headers, Image &image, model::Properties &facts) {
  image.format = "elf";
  image.setArch(headers.machineName());
  image.relocatable = headers.type == elf::ET_REL;
  image.fixedAddress = headers.type == elf::ET_EXEC;
  image.entry = headers.entry;
  auto first = std::ranges::find(headers.segments, uint32_t{elf::PT_LOAD}, &Segment::type);
  if (first != headers.segments.end())
    image.base = first->address - first->offset;

  facts.push_back({"kind", fmt::format("{}-bit {}", headers.wide ? 64 : 32, kindOf(headers))});
  facts.push_back({"loader", loaderOf(headers)});
  if (headers.entry)
    facts.push_back({"entry", fmt::format("{:#x}", headers.entry)});
}

/// A file with no section table is still a program: its segments stand in.
void addSegments(const ElfHeaders &headers, Image &image) {
  for (const Segment &segment : headers.segments) {
    if (segment.type != elf::PT_LOAD)
      continue;
    bool code = segment.flags & elf::PF_X;
    image.addSection({.name = image.keep(fmt::format("segment{}", image.sections.size())),
                      .address = segment.address,
                      .size = segment.memorySize,
                      .data = image.bytes.slice(segment.offset, segment.fileSize, "a segment"),
                      .loaded = true,
                      .code = code,
                      .writable = (segment.flags & elf::PF_W) != 0,
                      .searchable = !code});
  }
}

template <typename Types> class Reader {
public:
  Reader(const ELFFile<Types> &source, Image &target)
      : file(source), image(target), headers(take(file.sections(), "the section table")) {}

  void readSections() {
    if (headers.empty())
      return;
    llvm::StringRef names = take(file.getSectionStringTable(headers), "the section names");
    for (const Header &header : headers) {
      Section section;
      section.name =
          image.nameBudget.spend(take(file.getSectionName(header, names), "a section name"));
      section.address = header.sh_addr;
      section.size = header.sh_type == elf::SHT_NULL ? 0 : uint64_t{header.sh_size};
      if (header.sh_type != elf::SHT_NOBITS && section.size > 0)
        section.data = image.bytes.slice(header.sh_offset, header.sh_size, section.name);
      section.loaded = header.sh_flags & elf::SHF_ALLOC;
      section.code = header.sh_flags & elf::SHF_EXECINSTR;
      section.writable = header.sh_flags & elf::SHF_WRITE;
      section.threadLocal = header.sh_flags & elf::SHF_TLS;
      bool debug = section.name.starts_with(".debug_") || section.name.starts_with(".zdebug_");
      section.searchable = header.sh_type == elf::SHT_LLVM_OFFLOADING ||
                           (header.sh_type == elf::SHT_PROGBITS && !section.code && !debug &&
                            section.name != ".eh_frame");
      image.hasDwarf |= debug && section.name.ends_with("debug_line");
      image.stripped &= header.sh_type != elf::SHT_SYMTAB;
      image.addSection(std::move(section));
    }
  }

  void describeLinks(model::Properties &facts) const {
    for (size_t index = 0; index < headers.size(); ++index) {
      const Section &section = image.sections[index];
      if (headers[index].sh_type == elf::SHT_DYNAMIC)
        describeNeeds(headers[index], facts);
      else if (section.name == ".note.gnu.build-id" && section.data.size() > 16)
        facts.push_back({"build ID", llvm::toHex(section.data.text().substr(16), true)});
      else if (section.name == ".gnu_debuglink" && !section.data.empty())
        facts.push_back({"debug file", std::string(section.data.cString(0, section.name))});
    }
  }

  void readSymbols() {
    for (const Header &header : headers)
      if (header.sh_type == (image.stripped ? elf::SHT_DYNSYM : elf::SHT_SYMTAB))
        addSymbols(tableAt(&header - headers.data()));
    for (const Header &header : headers) {
      if (header.sh_type == elf::SHT_RELA)
        addRelocations(header, take(file.relas(header), "relocations"));
      else if (header.sh_type == elf::SHT_REL)
        addRelocations(header, take(file.rels(header), "relocations"));
    }
  }

private:
  using Header = typename Types::Shdr;
  using Entry = typename Types::Sym;
  struct Table {
    llvm::ArrayRef<Entry> entries;
    llvm::StringRef names;
    llvm::ArrayRef<typename Types::Word> largeIndexes;
  };

  void describeNeeds(const Header &dynamic, model::Properties &facts) const {
    if (dynamic.sh_link >= headers.size())
      fail("the dynamic section names string table {}, which does not exist", dynamic.sh_link + 0);
    const Bytes &names = image.sections[dynamic.sh_link].data;
    std::vector<std::string> needed;
    auto entries = file.template getSectionContentsAsArray<typename Types::Dyn>(dynamic);
    for (const auto &entry : take(std::move(entries), "the dynamic section"))
      if (entry.getTag() == elf::DT_NEEDED)
        needed.emplace_back(
            image.nameBudget.spend(names.cString(entry.getVal(), "a library's name")));
    if (!needed.empty())
      facts.push_back({"needs", join(needed, ", ")});
  }

  const Table &tableAt(uint32_t index) {
    auto [found, isNew] = tables.try_emplace(index);
    if (!isNew || index == 0)
      return found->second;
    const Header *header = take(file.getSection(index), "a symbol table");
    found->second.entries = take(file.symbols(header), "a symbol table");
    found->second.names = take(file.getStringTableForSymtab(*header), "the symbol names");
    for (const Header &other : headers)
      if (other.sh_type == elf::SHT_SYMTAB_SHNDX && other.sh_link == index)
        found->second.largeIndexes = take(file.getSHNDXTable(other), "the section indexes");
    return found->second;
  }

  std::string_view nameOf(const Entry &entry, const Table &table) const {
    return image.nameBudget.spend(take(entry.getName(table.names), "a symbol's name"));
  }

  std::optional<Place> placeOf(const Entry &entry, const Table &table) const {
    uint32_t index =
        take(file.getSectionIndex(entry, table.entries, table.largeIndexes), "a symbol");
    if (index == 0 || index >= headers.size())
      return std::nullopt;
    return Place{index, entry.st_value + (image.relocatable ? image.sections[index].address : 0)};
  }

  Symbol::Kind kindOf(const Entry &entry, const Section &section) const {
    if (entry.getType() == elf::STT_NOTYPE && entry.getBinding() == elf::STB_LOCAL)
      return Symbol::Kind::Label;
    return section.code && entry.getType() != elf::STT_OBJECT ? Symbol::Kind::Function
                                                              : Symbol::Kind::Data;
  }

  void addSymbols(const Table &table) {
    std::string_view sourceFile;
    std::map<std::string_view, uint32_t> filesByName;
    uint32_t sourceNumber = 0;
    for (const Entry &entry : table.entries) {
      std::string_view name = nameOf(entry, table);
      if (entry.getType() == elf::STT_FILE) {
        sourceFile = name;
        sourceNumber = ++filesByName[name];
      }
      std::optional<Place> place = placeOf(entry, table);
      bool mappingSymbol = name.starts_with("$x") || name.starts_with("$d");
      if (!place || name.empty() || mappingSymbol || entry.getType() == elf::STT_SECTION)
        continue;
      if (entry.getType() == elf::STT_TLS && !image.relocatable)
        place->address += firstThreadLocalAddress();
      bool global = entry.getBinding() != elf::STB_LOCAL;
      image.symbols.push_back({name, *place, entry.st_size,
                               kindOf(entry, image.sections[place->section]), global,
                               global ? "" : sourceFile, sourceNumber});
    }
  }

  uint64_t firstThreadLocalAddress() const {
    auto first = std::ranges::find_if(image.sections, &Section::threadLocal);
    return first == image.sections.end() ? 0 : first->address;
  }

  template <typename Range> void addRelocations(const Header &header, const Range &entries) {
    const Table &table = tableAt(header.sh_link);
    if (image.relocatable && header.sh_info >= headers.size())
      fail("relocations apply to section {}, which does not exist", header.sh_info + 0);
    for (const auto &entry : entries) {
      uint32_t index = entry.getSymbol(false);
      if (index == 0)
        continue;
      if (index >= table.entries.size())
        fail("a relocation names symbol {}, which does not exist", index);
      const Entry &symbol = table.entries[index];
      Relocation relocation{.address = entry.r_offset,
                            .symbol = nameOf(symbol, table),
                            .type = file.getRelocationTypeName(entry.getType(false)),
                            .target = placeOf(symbol, table)};
      if constexpr (requires { entry.r_addend; })
        relocation.addend = entry.r_addend;
      if (relocation.symbol.empty() && relocation.target)
        relocation.symbol = image.nameBudget.spend(image.sections[relocation.target->section].name);
      if (!image.relocatable)
        addSlot(relocation);
      else if (image.sections[header.sh_info].loaded)
        image.sections[header.sh_info].relocations.push_back(relocation);
    }
  }

  void addSlot(const Relocation &relocation) {
    if (!relocation.type.ends_with("_JUMP_SLOT") && !relocation.type.ends_with("_GLOB_DAT"))
      return;
    if (std::optional<Place> place = image.placeOf(relocation.address))
      image.symbols.push_back(
          {relocation.symbol, *place, sizeof(typename Types::Addr), Symbol::Kind::Slot});
  }

  const ELFFile<Types> &file;
  Image &image;
  llvm::ArrayRef<Header> headers;
  std::map<uint32_t, Table> tables;
};

} // namespace

std::string ElfHeaders::machineName() const {
  if (machine == elf::EM_X86_64)
    return "x86-64";
  if (machine == elf::EM_386)
    return "i386";
  std::string name = elf::convertEMachineToArchName(machine).lower();
  return name == "none" ? fmt::format("machine-{}", machine) : name;
}

ElfHeaders readElfHeaders(const Bytes &bytes) {
  ElfHeaders result;
  withElf(bytes, [&](const auto &file) {
    const auto &header = file.getHeader();
    result = {header.getFileClass() == elf::ELFCLASS64,
              file.isLE(),
              header.e_type,
              header.e_machine,
              header.e_entry,
              header.e_phoff,
              header.e_phentsize,
              header.e_phnum};
    if (auto segments = llvm::expectedToOptional(file.program_headers()))
      for (const auto &segment : *segments)
        result.segments.push_back({segment.p_type, segment.p_flags, segment.p_offset,
                                   segment.p_vaddr, segment.p_filesz, segment.p_memsz,
                                   segment.p_align});
  });
  for (const Segment &segment : result.segments)
    if (segment.type == elf::PT_INTERP && !result.interpreter &&
        bytes.holds(segment.offset, segment.fileSize))
      result.interpreter = bytes.text().substr(segment.offset, segment.fileSize);
  return result;
}

void readElf(Image &image, Depth depth, model::Properties &facts) {
  ElfHeaders headers = readElfHeaders(image.bytes);
  describe(headers, image, facts);
  withElf(image.bytes, [&](const auto &file) {
    Reader reader(file, image);
    reader.readSections();
    reader.describeLinks(facts);
    if (depth == Depth::Symbols)
      reader.readSymbols();
  });
  if (image.sections.empty() && headers.type != elf::ET_CORE)
    addSegments(headers, image);
  if (depth == Depth::Symbols && !image.relocatable && image.isa != model::Isa::Unknown) {
    addElfStubs(image);
    if (image.stripped)
      addElfUnwindTable(image, headers.wide, headers.littleEndian);
  }
}

} // namespace kloupe::formats::host
