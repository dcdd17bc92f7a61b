// What Windows checks in the headers of an image that it maps. See docs/reference/pe.md.
#include "hostcode/loader/rules.h"

#include <llvm/BinaryFormat/COFF.h>

#include <algorithm>

namespace kloupe::hostcode {
namespace {

namespace coff = llvm::COFF;
using formats::host::PeHeaders;
using formats::host::PeSection;

constexpr uint64_t page = 4096;

uint64_t roundUp(uint64_t value, uint64_t unit) { return (value + unit - 1) / unit * unit; }
std::string setTo(uint64_t value) { return fmt::format("set it to {:#x}", value); }

/// Returns whether there are headers to go on with.
bool checkSignatures(const Bytes &file, Verdict &verdict) {
  if (!file.startsWith("MZ"))
    verdict.reject("pe-signature", {"e_magic", 0, file.u16(0, "e_magic")},
                   "an image starts with MZ", setTo(0x5a4d));
  Field pointer{"e_lfanew", 0x3c, file.u32(0x3c, "e_lfanew")};
  if (!formats::host::findPeSignature(file)) {
    size_t found = file.text().substr(0, page).find(std::string_view("PE\0\0", 4));
    verdict.reject("pe-signature", pointer, "the signature PE\\0\\0 is not at that offset",
                   found == std::string_view::npos ? "write the signature there" : setTo(found));
    return false;
  }
  if (pointer % 4 != 0)
    verdict.reject("pe-signature", pointer, "the PE signature must be on a 4-byte boundary",
                   fmt::format("move the headers to {:#x}", roundUp(pointer, 4)));
  return true;
}

class HeaderRules {
public:
  HeaderRules(const Bytes &bytes, std::string_view name, Verdict &result)
      : file(bytes), path(name), pe(formats::host::readPeHeaders(bytes)), verdict(result) {}

  /// A fault that makes later fields meaningless ends the checks.
  void check() {
    if (!checkMachine())
      return;
    checkKind();
    checkFlags();
    checkMemory();
    bool aligned = checkAlignments();
    if (!checkSectionTable() || !aligned)
      return;
    size_t before = verdict.problems.size();
    checkLayout();
    checkFileData();
    checkEntry();
    if (verdict.problems.size() == before)
      checkPeTables(file, pe, verdict);
  }

private:
  bool checkMachine() {
    bool narrow =
        pe.machine == coff::IMAGE_FILE_MACHINE_I386 || pe.machine == coff::IMAGE_FILE_MACHINE_ARMNT;
    if (!narrow && pe.machine != coff::IMAGE_FILE_MACHINE_AMD64 &&
        pe.machine != coff::IMAGE_FILE_MACHINE_ARM64) {
      verdict.reject("pe-machine", pe.machine, "Windows runs only 0x14c, 0x8664 and ARM",
                     setTo(pe.wide() ? 0x8664 : 0x14c));
      return pe.magic == 0x10b || pe.wide();
    }
    uint64_t expected = narrow ? 0x10b : 0x20b;
    if (pe.magic != expected)
      verdict.reject("pe-machine", pe.magic,
                     fmt::format("Machine {:#x} goes with {:#x}", pe.machine.value, expected),
                     "correct one of the two");
    return pe.magic == expected;
  }

  bool isNamedExe() const { return path.ends_with(".exe") || path.ends_with(".EXE"); }

  void checkKind() {
    if (!(pe.characteristics & coff::IMAGE_FILE_EXECUTABLE_IMAGE))
      verdict.reject("pe-characteristics", pe.characteristics,
                     "an image needs the flag 0x0002 (executable)", setTo(pe.characteristics | 2));
    if (pe.isLibrary()) {
      bool looksLikeProgram = pe.entry && !pe.directories[coff::EXPORT_TABLE].address;
      std::string fix = "if it is a program, " + setTo(pe.characteristics & ~0x2000U);
      if (looksLikeProgram && isNamedExe())
        verdict.reject("pe-characteristics", pe.characteristics,
                       "the flag 0x2000 makes it a DLL, which cannot be started", fix);
      else if (looksLikeProgram)
        verdict.warn(pe.characteristics, "this DLL exports nothing", fix);
      return;
    }
    bool isSystem = pe.subsystem == coff::IMAGE_SUBSYSTEM_NATIVE ||
                    (pe.subsystem >= coff::IMAGE_SUBSYSTEM_EFI_APPLICATION &&
                     pe.subsystem <= coff::IMAGE_SUBSYSTEM_EFI_ROM);
    if (isSystem && !isNamedExe()) {
      verdict.diagnostics.note("Subsystem {} is for the kernel or firmware, so this cannot be "
                               "started as a program",
                               pe.subsystem.value);
      return;
    }
    if (pe.subsystem != coff::IMAGE_SUBSYSTEM_WINDOWS_GUI &&
        pe.subsystem != coff::IMAGE_SUBSYSTEM_WINDOWS_CUI)
      verdict.reject("pe-subsystem", pe.subsystem, "a program needs 2 (GUI) or 3 (console)",
                     "set it to 3");
    checkVersion();
  }

  void checkVersion() {
    std::pair version(pe.subsystemMajor.value, pe.subsystemMinor.value);
    using Version = decltype(version);
    std::string name = fmt::format("subsystem version {}.{}", version.first, version.second);
    if (version < Version(3, 10) || version > Version(10, 0))
      verdict.reject("pe-subsystem", pe.subsystemMajor, name + " is not between 3.10 and 10.0",
                     "use 6.0");
    else if (version >= Version(6, 3) && !pe.directories[coff::LOAD_CONFIG_TABLE].address)
      verdict.reject("pe-load-config", pe.subsystemMajor,
                     name + " needs a load-config directory with a security cookie",
                     "use 6.0, or add one");
  }

  void checkFlags() {
    const Field &flags = pe.dllCharacteristics;
    if ((flags & coff::IMAGE_DLL_CHARACTERISTICS_FORCE_INTEGRITY) &&
        !pe.directories[coff::CERTIFICATE_TABLE].size)
      verdict.reject("pe-characteristics", flags,
                     "the flag 0x0080 requires a signature, and there is none",
                     "sign the file or " + setTo(flags & ~0x80U));
    if ((flags & coff::IMAGE_DLL_CHARACTERISTICS_APPCONTAINER) && !pe.isLibrary())
      verdict.reject("pe-characteristics", flags,
                     "the flag 0x1000 lets it start only in an app container",
                     setTo(flags & ~0x1000U));
    bool stripped = pe.characteristics & coff::IMAGE_FILE_RELOCS_STRIPPED;
    bool dynamic = flags & coff::IMAGE_DLL_CHARACTERISTICS_DYNAMIC_BASE;
    if (pe.machine == coff::IMAGE_FILE_MACHINE_ARM64 && (stripped || !dynamic))
      verdict.reject("pe-relocations", stripped ? pe.characteristics : flags,
                     "an ARM64 image must be relocatable, with dynamic base (0x0040) set",
                     "link with /dynamicbase and without /fixed");
    else if (stripped && (pe.isLibrary() || dynamic))
      verdict.warn(pe.characteristics,
                   "with relocations stripped (0x0001) it cannot load if its base is taken",
                   "link without /fixed");
  }

  void checkMemory() {
    constexpr uint64_t granularity = 0x10000;
    uint64_t space = uint64_t{1} << (pe.wide() ? 47 : 31);
    if (pe.imageBase % granularity != 0)
      verdict.reject("pe-image-base", pe.imageBase, "it must be a multiple of 65536",
                     setTo(pe.imageBase / granularity * granularity));
    bool fits = pe.imageBase < space && pe.imageSize <= space - pe.imageBase;
    if (!fits && !pe.directories[coff::BASE_RELOCATION_TABLE].size &&
        pe.subsystem != coff::IMAGE_SUBSYSTEM_NATIVE &&
        (!pe.wide() || (pe.characteristics & coff::IMAGE_FILE_RELOCS_STRIPPED)))
      verdict.reject(
          "pe-image-base", pe.imageBase,
          fmt::format("the image does not fit under {:#x}, and has no relocations", space),
          setTo(pe.wide() ? 0x140000000 : 0x400000));
    if (pe.isLibrary())
      return;
    for (auto [reserve, commit] :
         {std::pair(pe.stackReserve, pe.stackCommit), std::pair(pe.heapReserve, pe.heapCommit)}) {
      if (reserve >= space)
        verdict.reject("pe-stack-heap", reserve, "a process has no such room", setTo(0x100000));
      else if (commit > reserve)
        verdict.reject("pe-stack-heap", commit,
                       fmt::format("it may not exceed {} ({:#x})", reserve.name, reserve.value),
                       setTo(std::min(page, reserve.value)));
    }
  }

  bool checkAlignments() {
    size_t before = verdict.problems.size();
    if (!std::has_single_bit(pe.sectionAlignment.value))
      verdict.reject("pe-alignment", pe.sectionAlignment, "it must be a power of two", setTo(page));
    if (!std::has_single_bit(pe.fileAlignment.value))
      verdict.reject("pe-alignment", pe.fileAlignment, "it must be a power of two", setTo(512));
    if (verdict.problems.size() > before)
      return false;
    if (pe.sectionAlignment < page && pe.fileAlignment.value != pe.sectionAlignment.value)
      verdict.reject(
          "pe-alignment", pe.sectionAlignment,
          fmt::format("below 4096 it must equal FileAlignment ({:#x})", pe.fileAlignment.value),
          setTo(page));
    else if (pe.sectionAlignment >= page &&
             (pe.fileAlignment < 512 || pe.fileAlignment > pe.sectionAlignment))
      verdict.reject("pe-alignment", pe.fileAlignment,
                     fmt::format("it must be from 512 up to SectionAlignment ({:#x})",
                                 pe.sectionAlignment.value),
                     setTo(512));
    return verdict.problems.size() == before;
  }

  /// A larger optional header is allowed, so long as the section table really follows it.
  bool checkSectionTable() {
    uint64_t needed = pe.directoriesEnd - pe.magic.offset;
    auto startsTable = [&](uint64_t at) {
      return file.holds(at, 40) && file.u32(at + 12, "an RVA") == firstRva();
    };
    if (pe.optionalHeaderSize != needed && pe.sectionCount > 0 && !startsTable(pe.sectionTable) &&
        (pe.optionalHeaderSize < needed || startsTable(pe.directoriesEnd))) {
      verdict.reject("pe-section-table", pe.optionalHeaderSize,
                     "the section table is found through it, and is not there", setTo(needed));
      return false;
    }
    if (pe.sections.size() < pe.sectionCount) {
      verdict.reject("pe-section-table", pe.sectionCount,
                     "the file ends inside so long a section table", "count the sections again");
      return false;
    }
    if (pe.sectionCount > 96)
      verdict.warn(pe.sectionCount, "Windows XP allows only 96 sections",
                   "merge some if it must run there");
    uint64_t tableEnd = pe.sectionTable + 40 * pe.sections.size();
    if (pe.headersSize < tableEnd || pe.headersSize >= pe.imageSize)
      verdict.warn(pe.headersSize, "it should cover the section table and be below SizeOfImage",
                   setTo(roundUp(tableEnd, std::max<uint64_t>(pe.fileAlignment, 1))));
    return true;
  }

  uint64_t firstRva() const {
    return roundUp(pe.headersSize, std::max<uint64_t>(pe.sectionAlignment, 1));
  }

  void checkLayout() {
    uint64_t expected = firstRva();
    uint64_t end = pe.headersSize;
    const PeSection *previous = nullptr;
    for (const PeSection &section : pe.sections) {
      if (section.size() == 0)
        verdict.reject("pe-empty-section", section.virtualSize,
                       "SizeOfRawData is 0 too, and a section may not be empty",
                       "remove the section and lower NumberOfSections", section.name);
      else if (section.address != expected)
        verdict.reject("pe-section-address", section.address,
                       fmt::format("it must start right after {}, and this leaves {}",
                                   previous ? previous->name
                                            : fmt::format("the headers (SizeOfHeaders {:#x})",
                                                          pe.headersSize.value),
                                   section.address > expected ? "a gap" : "an overlap"),
                       setTo(expected) + (previous ? ", or correct the VirtualSize before it" : ""),
                       section.name);
      end = section.size() ? section.address + section.size() : end;
      expected = roundUp(end, pe.sectionAlignment);
      previous = &section;
    }
    if (pe.imageSize < end)
      verdict.reject("pe-image-size", pe.imageSize,
                     fmt::format("the last section ends at {:#x}", end), setTo(expected));
    else if (pe.imageSize % pe.sectionAlignment != 0)
      verdict.warn(pe.imageSize, "it should be a multiple of SectionAlignment",
                   setTo(roundUp(pe.imageSize, pe.sectionAlignment)));
  }

  void checkFileData() {
    for (const PeSection &section : pe.sections) {
      if (section.rawSize == 0)
        continue;
      uint64_t end = section.rawOffset + section.rawSize;
      if (end > file.size())
        verdict.reject(
            "pe-raw-data", section.rawSize,
            fmt::format("from PointerToRawData {:#x} that runs past the end of the file ({:#x})",
                        section.rawOffset.value, file.size()),
            fmt::format("pad the file to {:#x} bytes, or correct these fields", end), section.name);
      else if (pe.sectionAlignment < page && section.rawOffset.value != section.address.value)
        verdict.reject("pe-raw-data", section.rawOffset,
                       "with an alignment below 4096 it must equal the section's RVA",
                       setTo(section.address), section.name);
      for (const Field &field : {section.rawOffset, section.rawSize})
        if (field % pe.fileAlignment != 0)
          verdict.warn(field, "it should be a multiple of FileAlignment", "pad the section",
                       section.name);
    }
  }

  void checkEntry() {
    if (pe.entry == 0 && pe.isLibrary())
      return;
    const PeSection *section = pe.sectionAt(pe.entry);
    constexpr std::string_view fix = "set it to the RVA of the first instruction";
    if (pe.entry < pe.headersSize)
      return verdict.reject("pe-entry", pe.entry,
                            "the entry point may not lie in the headers (below SizeOfHeaders)",
                            fix);
    if (!section)
      return verdict.reject("pe-entry", pe.entry, "the entry point is in no section", fix);
    if ((section->characteristics & coff::IMAGE_SCN_MEM_EXECUTE) || pe.sectionAlignment < page)
      return;
    std::string why =
        fmt::format("the entry point lies in {}, whose Characteristics ({:#x}) are not executable",
                    section->name, section->characteristics.value);
    constexpr std::string_view mark = "move it, or add 0x20000000 to them";
    if (pe.wide() || (pe.dllCharacteristics & coff::IMAGE_DLL_CHARACTERISTICS_NX_COMPAT))
      verdict.reject("pe-entry", pe.entry, why, mark);
    else
      verdict.warn(pe.entry, why, mark);
  }

  const Bytes &file;
  std::string_view path;
  PeHeaders pe;
  Verdict &verdict;
};

} // namespace

void checkPe(const Bytes &file, std::string_view path, Verdict &verdict) {
  if (checkSignatures(file, verdict))
    HeaderRules(file, path, verdict).check();
}

} // namespace kloupe::hostcode
