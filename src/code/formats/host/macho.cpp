// Mach-O programs, libraries and objects. LLVM checks the load commands when it opens one.
#include "formats/host/readers.h"
#include "support/text.h"

#include <llvm/Object/MachO.h>

#include <map>

namespace kloupe::formats::host {
namespace {

namespace macho = llvm::MachO;
using llvm::object::MachOObjectFile;

/// The fields that 32-bit and 64-bit section headers share.
struct SectionHeader {
  uint32_t offset, flags, firstIndirect, stubSize;

  uint32_t type() const { return flags & macho::SECTION_TYPE; }
};

SectionHeader headerOf(const MachOObjectFile &file, const llvm::object::SectionRef &section) {
  auto common = [](const auto &header) {
    return SectionHeader{header.offset, header.flags, header.reserved1, header.reserved2};
  };
  return file.is64Bit() ? common(file.getSection64(section.getRawDataRefImpl()))
                        : common(file.getSection(section.getRawDataRefImpl()));
}

void describe(const MachOObjectFile &file, Image &image, model::Properties &facts) {
  uint32_t type = file.getHeader().filetype;
  image.relocatable = type == macho::MH_OBJECT;
  std::string kind = image.relocatable           ? "object file"
                     : type == macho::MH_EXECUTE ? "program"
                     : type == macho::MH_DSYM    ? "debug file"
                                                 : "library or bundle";
  std::string loader = image.relocatable           ? "none: an object file must be linked first"
                       : type == macho::MH_EXECUTE ? "the kernel alone (no LC_LOAD_DYLINKER)"
                                                   : "dyld, for a program that uses it";
  std::vector<std::string> needed;
  std::optional<uint64_t> entryOffset;
  for (const auto &command : file.load_commands()) {
    if (command.C.cmd == macho::LC_LOAD_DYLINKER)
      loader =
          fmt::format("{} (LC_LOAD_DYLINKER)", command.Ptr + file.getDylinkerCommand(command).name);
    else if (command.C.cmd == macho::LC_LOAD_DYLIB)
      needed.emplace_back(command.Ptr + file.getDylibIDLoadCommand(command).dylib.name);
    else if (command.C.cmd == macho::LC_MAIN)
      entryOffset = file.getEntryPointCommand(command).entryoff;
    else if (command.C.cmd == macho::LC_SEGMENT_64 && !image.relocatable) {
      auto segment = file.getSegment64LoadCommand(command);
      image.base = segment.fileoff == 0 && segment.filesize != 0 ? segment.vmaddr : image.base;
    } else if (command.C.cmd == macho::LC_SEGMENT && !image.relocatable) {
      auto segment = file.getSegmentLoadCommand(command);
      image.base = segment.fileoff == 0 && segment.filesize != 0 ? segment.vmaddr : image.base;
    }
  }
  image.entry = entryOffset ? image.base + *entryOffset : 0;
  facts.push_back({"kind", fmt::format("{}-bit {}", file.is64Bit() ? 64 : 32, kind)});
  facts.push_back({"loader", loader});
  if (image.entry)
    facts.push_back({"entry", fmt::format("{:#x}", image.entry)});
  if (!needed.empty())
    facts.push_back({"needs", join(needed, ", ")});
}

void addSections(const MachOObjectFile &file, Image &image) {
  for (const auto &reference : file.sections()) {
    SectionHeader header = headerOf(file, reference);
    llvm::StringRef segment = file.getSectionFinalSegmentName(reference.getRawDataRefImpl());
    Section section;
    section.name = take(reference.getName(), "a section name");
    section.address = reference.getAddress();
    section.size = reference.getSize();
    if (header.offset != 0 && !reference.isVirtual())
      section.data = image.bytes.slice(header.offset, section.size, section.name);
    section.loaded = segment != "__DWARF";
    section.code = reference.isText();
    section.writable = segment.starts_with("__DATA");
    section.searchable = section.loaded && !section.code;
    image.hasDwarf |= section.name == "__debug_line";
    image.addSection(std::move(section));
  }
}

std::optional<Place> placeOf(const MachOObjectFile &file, const llvm::object::SymbolRef &symbol) {
  auto section = take(symbol.getSection(), "a symbol's section");
  if (section == file.section_end())
    return std::nullopt;
  return Place{static_cast<uint32_t>(section->getIndex()), take(symbol.getAddress(), "a symbol")};
}

/// LLVM's getName would read up to a NUL, even past the end of the file.
std::string_view nameOf(const MachOObjectFile &file, const llvm::object::SymbolRef &symbol,
                        Image &image) {
  uint32_t at = file.getSymbolTableEntry(symbol.getRawDataRefImpl()).n_strx;
  Bytes names = within(image.bytes, file.getStringTableData(), "the symbols' names");
  return at == 0 ? "" : image.nameBudget.spend(names.cString(at, "a symbol's name"));
}

void addSymbols(const MachOObjectFile &file, Image &image) {
  for (const auto &symbol : file.symbols()) {
    uint32_t flags = take(symbol.getFlags(), "a symbol");
    if (flags & llvm::object::SymbolRef::SF_FormatSpecific)
      continue;
    std::optional<Place> place = placeOf(file, symbol);
    std::string_view name = nameOf(file, symbol, image);
    if (!place || name.empty() || name.starts_with("ltmp"))
      continue;
    bool code = image.sections[place->section].code;
    image.symbols.push_back({name, *place, 0, code ? Symbol::Kind::Function : Symbol::Kind::Data,
                             (flags & llvm::object::SymbolRef::SF_Global) != 0});
  }
}

std::optional<llvm::object::SymbolRef> symbolAt(const MachOObjectFile &file, uint32_t index) {
  if (index >= file.getSymtabLoadCommand().nsyms)
    return std::nullopt;
  return *file.getSymbolByIndex(index);
}

/// Stubs and pointer slots are named by the indirect symbol table.
void addImports(const MachOObjectFile &file, Image &image) {
  macho::dysymtab_command table = file.getDysymtabLoadCommand();
  for (const auto &reference : file.sections()) {
    SectionHeader header = headerOf(file, reference);
    bool stubs = header.type() == macho::S_SYMBOL_STUBS;
    bool slots = header.type() == macho::S_NON_LAZY_SYMBOL_POINTERS ||
                 header.type() == macho::S_LAZY_SYMBOL_POINTERS;
    uint64_t size = stubs ? header.stubSize : file.getBytesInAddress();
    if ((!stubs && !slots) || size == 0)
      continue;
    if (image.symbols.size() > image.bytes.size())
      fail("section {}: the tables of imports overlap", image.sections[reference.getIndex()].name);
    for (uint64_t i = 0;
         i < reference.getSize() / size && header.firstIndirect + i < table.nindirectsyms; ++i)
      if (auto symbol =
              symbolAt(file, file.getIndirectSymbolTableEntry(table, header.firstIndirect + i)))
        image.symbols.push_back(
            {nameOf(file, *symbol, image),
             {static_cast<uint32_t>(reference.getIndex()), reference.getAddress() + i * size},
             size,
             stubs ? Symbol::Kind::Stub : Symbol::Kind::Slot});
  }
}

void addRelocations(const MachOObjectFile &file, Image &image) {
  std::map<uint64_t, std::string_view> typeNames;
  for (const auto &reference : file.sections()) {
    Section &section = image.sections[reference.getIndex()];
    for (const auto &entry : reference.relocations()) {
      auto [typeName, isNew] = typeNames.try_emplace(entry.getType());
      if (isNew) {
        llvm::SmallString<32> name;
        entry.getTypeName(name);
        typeName->second = image.keep(name.str().str());
      }
      Relocation relocation{.address = section.address + entry.getOffset(),
                            .type = typeName->second};
      auto raw = file.getRelocation(entry.getRawDataRefImpl());
      bool named = !file.isRelocationScattered(raw) && file.getPlainRelocationExternal(raw);
      if (auto symbol =
              named ? symbolAt(file, file.getPlainRelocationSymbolNum(raw)) : std::nullopt) {
        relocation.symbol = nameOf(file, *symbol, image);
        relocation.target = placeOf(file, *symbol);
      }
      section.relocations.push_back(relocation);
    }
  }
}

} // namespace

void readMachO(Image &image, Depth depth, model::Properties &facts) {
  auto file = take(llvm::object::ObjectFile::createMachOObjectFile(bufferOf(image.bytes)),
                   "the Mach-O headers");
  image.format = "mach-o";
  llvm::Triple::ArchType arch = file->getArch();
  image.setArch(arch == llvm::Triple::x86_64 ? "x86-64"
                                             : llvm::Triple::getArchTypeName(arch).str());
  describe(*file, image, facts);
  addSections(*file, image);
  image.stripped = !image.relocatable && file->getDysymtabLoadCommand().nlocalsym <= 1;
  if (depth == Depth::Sections)
    return;
  addSymbols(*file, image);
  addImports(*file, image);
  if (image.relocatable)
    return addRelocations(*file, image);
  for (uint64_t offset : file->getFunctionStarts())
    if (std::optional<Place> place = image.placeOf(image.base + offset))
      image.unwound.push_back({*place});
}

} // namespace kloupe::formats::host
