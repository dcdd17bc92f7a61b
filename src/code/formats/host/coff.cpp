// PE images and COFF objects.
#include "formats/host/pe.h"
#include "formats/host/readers.h"
#include "support/text.h"

#include <llvm/Object/COFF.h>
#include <llvm/Object/CVDebugRecord.h>

namespace kloupe::formats::host {
namespace {

namespace coff = llvm::COFF;
using llvm::object::coff_section;
using llvm::object::COFFObjectFile;
using llvm::object::COFFSymbolRef;

std::string loaderOf(const PeHeaders &headers) {
  if (headers.isLibrary())
    return "Windows, for a program that imports it";
  if (headers.directories[coff::CLR_RUNTIME_HEADER].address)
    return "Windows, which hands it to the .NET runtime";
  switch (headers.subsystem.value) {
  case coff::IMAGE_SUBSYSTEM_NATIVE:
    return "the Windows kernel (Subsystem 1)";
  case coff::IMAGE_SUBSYSTEM_WINDOWS_GUI:
    return "Windows, as a windowed program (Subsystem 2)";
  case coff::IMAGE_SUBSYSTEM_WINDOWS_CUI:
    return "Windows, as a console program (Subsystem 3)";
  case coff::IMAGE_SUBSYSTEM_EFI_APPLICATION:
    return "UEFI firmware (Subsystem 10)";
  default:
    return fmt::format("that of Subsystem {}", headers.subsystem.value);
  }
}

void describe(const PeHeaders &headers, Image &image, model::Properties &facts) {
  image.base = headers.imageBase;
  image.entry = headers.entry ? image.base + headers.entry : 0;
  image.fixedAddress = !headers.wide();
  facts.push_back({"kind", fmt::format("{}-bit {}", headers.wide() ? 64 : 32,
                                       headers.isLibrary() ? "DLL" : "program")});
  facts.push_back({"loader", loaderOf(headers)});
  facts.push_back({"image base", fmt::format("{:#x}", image.base)});
  if (image.entry)
    facts.push_back({"entry", fmt::format("{:#x}", image.entry)});
}

void addSections(const COFFObjectFile &file, Image &image) {
  for (const auto &reference : file.sections()) {
    const coff_section *header = file.getCOFFSection(reference);
    uint32_t flags = header->Characteristics;
    Section section;
    section.name = image.nameBudget.spend(take(file.getSectionName(header), "a section name"));
    section.address = image.base + header->VirtualAddress;
    section.size =
        !image.relocatable && header->VirtualSize ? header->VirtualSize : header->SizeOfRawData;
    if (header->PointerToRawData)
      section.data =
          image.bytes.slice(header->PointerToRawData,
                            std::min<uint64_t>(section.size, header->SizeOfRawData), section.name);
    bool debug = section.name.starts_with(".debug");
    section.loaded = !debug && !(flags & coff::IMAGE_SCN_LNK_REMOVE);
    section.code = flags & coff::IMAGE_SCN_MEM_EXECUTE;
    section.writable = flags & coff::IMAGE_SCN_MEM_WRITE;
    section.searchable = !section.code && !debug;
    image.hasDwarf |= section.name == ".debug_line";
    image.addSection(std::move(section));
  }
  image.stripped = file.getNumberOfSymbols() == 0;
}

std::optional<Place> placeOf(COFFSymbolRef symbol, const Image &image) {
  auto index = static_cast<uint32_t>(symbol.getSectionNumber() - 1);
  if (index >= image.sections.size())
    return std::nullopt;
  return Place{index, image.sections[index].address + symbol.getValue()};
}

std::string_view nameOf(const COFFObjectFile &file, COFFSymbolRef symbol, Image &image) {
  return image.nameBudget.spend(take(file.getSymbolName(symbol), "a symbol's name"));
}

void addSymbols(const COFFObjectFile &file, Image &image) {
  for (uint32_t index = 0; index < file.getNumberOfSymbols(); ++index) {
    COFFSymbolRef symbol = take(file.getSymbol(index), "the symbol table");
    index += symbol.getNumberOfAuxSymbols();
    std::optional<Place> place = placeOf(symbol, image);
    if (!place)
      continue;
    std::string_view name = nameOf(file, symbol, image);
    if (name.empty() || name.starts_with('.') || name.starts_with("__imp_"))
      continue;
    Symbol::Kind kind = Symbol::Kind::Data;
    if (symbol.getComplexType() == coff::IMAGE_SYM_DTYPE_FUNCTION)
      kind = Symbol::Kind::Function;
    else if (image.sections[place->section].code)
      kind = symbol.isExternal() ? Symbol::Kind::Function : Symbol::Kind::Label;
    image.symbols.push_back({name, *place, 0, kind, symbol.isExternal()});
  }
}

void addRelocations(const COFFObjectFile &file, Image &image) {
  SectionBudget tables(image.bytes);
  for (const auto &reference : file.sections()) {
    Section &section = image.sections[reference.getIndex()];
    auto entries = file.getRelocations(file.getCOFFSection(reference));
    if (!section.loaded || entries.empty())
      continue;
    if (!entries.data())
      fail("the relocations of {} lie outside the file", section.name);
    tables.spend(entries.size() * sizeof entries[0]);
    for (const auto &entry : entries) {
      COFFSymbolRef symbol = take(file.getSymbol(entry.SymbolTableIndex), "a relocation's symbol");
      section.relocations.push_back({.address = entry.VirtualAddress,
                                     .symbol = nameOf(file, symbol, image),
                                     .type = file.getRelocationTypeName(entry.Type),
                                     .target = placeOf(symbol, image)});
    }
  }
}

/// The image's bytes at a relative address. LLVM's iterators over imports and exports do not stop
/// at the end of the file, so those tables are read from here.
Bytes mapped(const Image &image, uint64_t rva) {
  std::optional<Place> place = image.placeOf(image.base + rva);
  return place ? image.bytesAt(*place) : Bytes();
}

std::string_view nameAt(Image &image, uint64_t rva, uint64_t skipped, std::string_view what) {
  return image.nameBudget.spend(mapped(image, rva).cString(skipped, what));
}

void addSlots(Image &image, uint64_t names, uint64_t slots, unsigned width) {
  Bytes thunks = mapped(image, names ? names : slots);
  for (uint64_t at = 0; thunks.holds(at, width); at += width) {
    uint64_t thunk = width == 8 ? thunks.u64(at, "a thunk") : thunks.u32(at, "a thunk");
    std::optional<Place> slot = image.placeOf(image.base + slots + at);
    if (thunk == 0 || !slot)
      return;
    if (image.symbols.size() > image.bytes.size())
      fail("at offset {:#x}: the tables of imports overlap", thunks.origin());
    std::string_view name = thunk >> (width * 8 - 1)
                                ? image.keep(fmt::format("ordinal{}", thunk & 0xffff))
                                : nameAt(image, thunk, 2, "an import's name");
    image.symbols.push_back({name, *slot, width, Symbol::Kind::Slot});
  }
}

void addImports(const PeHeaders &headers, Image &image, Depth depth, model::Properties &facts) {
  Bytes table = mapped(image, headers.directories[coff::IMPORT_TABLE].address);
  std::vector<std::string> libraries;
  for (uint64_t at = 0; table.holds(at, 20) && table.u32(at + 12, "an import") != 0; at += 20) {
    libraries.emplace_back(
        nameAt(image, table.u32(at + 12, "an import"), 0, "the name of an imported DLL"));
    if (depth == Depth::Symbols)
      addSlots(image, table.u32(at, "an import"), table.u32(at + 16, "an import"),
               headers.wide() ? 8 : 4);
  }
  if (!libraries.empty())
    facts.push_back({"needs", join(libraries, ", ")});
}

void addExports(const PeHeaders &headers, Image &image) {
  constexpr std::string_view what = "the export table";
  Bytes table = mapped(image, headers.directories[coff::EXPORT_TABLE].address);
  if (table.empty())
    return;
  Bytes addresses = mapped(image, table.u32(28, what));
  Bytes names = mapped(image, table.u32(32, what));
  Bytes ordinals = mapped(image, table.u32(36, what));
  for (uint64_t i = 0; i < table.u32(24, what); ++i) {
    uint32_t rva = addresses.u32(ordinals.u16(i * 2, what) * uint64_t{4}, what);
    if (std::optional<Place> place = image.placeOf(image.base + rva))
      image.symbols.push_back(
          {nameAt(image, names.u32(i * 4, what), 0, what), *place, 0,
           image.sections[place->section].code ? Symbol::Kind::Function : Symbol::Kind::Data,
           true});
  }
}

/// An x86-64 entry has a start, an end and unwind data; an AArch64 entry has no end.
void addUnwindTable(const PeHeaders &headers, Image &image) {
  constexpr std::string_view what = "the exception table";
  constexpr uint8_t chained = 4 << 3;
  const PeDirectory &directory = headers.directories[coff::EXCEPTION_TABLE];
  Bytes table = mapped(image, directory.address);
  bool hasEnds = image.isa == model::Isa::X86_64;
  unsigned step = hasEnds ? 12 : 8;
  for (uint64_t at = 0; at < directory.size && table.holds(at, step); at += step) {
    uint32_t start = table.u32(at, what);
    std::optional<Place> place = image.placeOf(image.base + start);
    if (!place)
      continue;
    uint32_t size = hasEnds ? table.u32(at + 4, what) - start : 0;
    Bytes unwind = hasEnds ? mapped(image, table.u32(at + 8, what)) : Bytes();
    Extent *last = image.unwound.empty() ? nullptr : &image.unwound.back();
    if (!unwind.empty() && (unwind.u8(0, what) & chained) && last &&
        last->place.address + last->size == place->address)
      last->size += size;
    else
      image.unwound.push_back({*place, size});
  }
}

void describePdb(const COFFObjectFile &file, Image &image, model::Properties &facts) {
  const llvm::codeview::DebugInfo *record = nullptr;
  llvm::StringRef path;
  check(file.getDebugPDBInfo(record, path), "the debug directory");
  if (!record || path.empty())
    return;
  image.pdbPath = path;
  image.pdbGuid.assign(std::begin(record->PDB70.Signature), std::end(record->PDB70.Signature));
  facts.push_back({"debug file", image.pdbPath});
}

} // namespace

void readCoff(Image &image, Depth depth, model::Properties &facts) {
  std::optional<PeHeaders> headers;
  image.relocatable = !image.bytes.startsWith("MZ") && !findPeSignature(image.bytes);
  image.format = image.relocatable ? "coff" : "pe";
  if (image.relocatable) {
    facts.push_back({"kind", "object file"});
    facts.push_back({"loader", "none: an object file must be linked first"});
  } else {
    headers = readPeHeaders(image.bytes);
    describe(*headers, image, facts);
  }
  auto file = take(COFFObjectFile::create(bufferOf(image.bytes)), "the COFF headers");
  image.setArch(coffMachineName(file->getMachine()));
  addSections(*file, image);
  if (headers) {
    addImports(*headers, image, depth, facts);
    describePdb(*file, image, facts);
  }
  if (depth == Depth::Sections)
    return;
  addSymbols(*file, image);
  if (headers) {
    addExports(*headers, image);
    addUnwindTable(*headers, image);
  } else {
    addRelocations(*file, image);
  }
}

} // namespace kloupe::formats::host
