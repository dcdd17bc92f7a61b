#include "formats/host/pe.h"

#include "formats/reading.h"

#include <algorithm>

namespace kloupe::formats::host {
namespace {

/// Reads fields that follow one another.
struct Cursor {
  const Bytes &bytes;
  uint64_t at;

  PeField next(unsigned size, std::string_view name) {
    PeField field{name, at};
    std::memcpy(&field.value, bytes.slice(at, size, name).data(), size);
    at += size;
    return field;
  }
  Cursor &skip(unsigned size) {
    at += size;
    return *this;
  }
};

void readOptionalHeader(Cursor in, PeHeaders &headers) {
  headers.magic = in.next(2, "Magic");
  unsigned pointer = headers.wide() ? 8 : 4;
  headers.entry = in.skip(14).next(4, "AddressOfEntryPoint");
  headers.imageBase = in.skip(12 - pointer).next(pointer, "ImageBase");
  headers.sectionAlignment = in.next(4, "SectionAlignment");
  headers.fileAlignment = in.next(4, "FileAlignment");
  headers.subsystemMajor = in.skip(8).next(2, "MajorSubsystemVersion");
  headers.subsystemMinor = in.next(2, "MinorSubsystemVersion");
  headers.imageSize = in.skip(4).next(4, "SizeOfImage");
  headers.headersSize = in.next(4, "SizeOfHeaders");
  headers.subsystem = in.skip(4).next(2, "Subsystem");
  headers.dllCharacteristics = in.next(2, "DllCharacteristics");
  headers.stackReserve = in.next(pointer, "SizeOfStackReserve");
  headers.stackCommit = in.next(pointer, "SizeOfStackCommit");
  headers.heapReserve = in.next(pointer, "SizeOfHeapReserve");
  headers.heapCommit = in.next(pointer, "SizeOfHeapCommit");
  headers.directoryCount = in.skip(4).next(4, "NumberOfRvaAndSizes");
  headers.directories.resize(16);
  for (uint64_t i = 0; i < std::min<uint64_t>(headers.directoryCount, 16); ++i)
    headers.directories[i] = {in.next(4, "VirtualAddress"), in.next(4, "Size")};
  headers.directoriesEnd = in.at;
}

PeSection readSection(Cursor in) {
  PeSection section;
  section.name = beforeNul(in.bytes.slice(in.at, 8, "a section name").text());
  section.virtualSize = in.skip(8).next(4, "VirtualSize");
  section.address = in.next(4, "VirtualAddress");
  section.rawSize = in.next(4, "SizeOfRawData");
  section.rawOffset = in.next(4, "PointerToRawData");
  section.characteristics = in.skip(12).next(4, "Characteristics");
  return section;
}

} // namespace

const PeSection *PeHeaders::sectionAt(uint64_t rva) const {
  auto found = std::ranges::find_if(sections, [&](const PeSection &section) {
    return rva >= section.address &&
           rva - section.address < std::max<uint64_t>(section.virtualSize, section.rawSize);
  });
  return found == sections.end() ? nullptr : &*found;
}

std::optional<uint32_t> findPeSignature(const Bytes &bytes) {
  if (!bytes.holds(0x3c, 4))
    return std::nullopt;
  uint32_t at = bytes.u32(0x3c, "e_lfanew");
  if (!bytes.holds(at, 4) || bytes.u32(at, "the PE signature") != 0x4550)
    return std::nullopt;
  return at;
}

PeHeaders readPeHeaders(const Bytes &bytes) {
  std::optional<uint32_t> signature = findPeSignature(bytes);
  if (!signature)
    fail("e_lfanew ({:#x}) does not lead to the PE signature: a DOS program, or a damaged one",
         bytes.u32(0x3c, "e_lfanew"));
  PeHeaders headers;
  Cursor in{bytes, uint64_t{*signature} + 4};
  headers.machine = in.next(2, "Machine");
  headers.sectionCount = in.next(2, "NumberOfSections");
  headers.optionalHeaderSize = in.skip(12).next(2, "SizeOfOptionalHeader");
  headers.characteristics = in.next(2, "Characteristics");
  readOptionalHeader(in, headers);
  headers.sectionTable = in.at + headers.optionalHeaderSize;
  for (uint64_t at = headers.sectionTable;
       headers.sections.size() < headers.sectionCount && bytes.holds(at, 40); at += 40)
    headers.sections.push_back(readSection({bytes, at}));
  return headers;
}

std::string coffMachineName(uint64_t machine) {
  switch (machine) {
  case 0x14c:
    return "i386";
  case 0x8664:
    return "x86-64";
  case 0xaa64:
    return "aarch64";
  case 0x1c4:
    return "arm";
  default:
    return fmt::format("machine-{:#x}", machine);
  }
}

} // namespace kloupe::formats::host
