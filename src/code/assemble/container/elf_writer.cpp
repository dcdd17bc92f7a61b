#include "assemble/container/elf_writer.h"

#include "formats/reading.h"

#include <llvm/BinaryFormat/ELF.h>

namespace kloupe::assemble::container {
namespace {

using formats::roundUp;

std::string segmentTable(const std::vector<elf::Segment> &segments, bool is64) {
  using namespace elf::segmentField;
  std::string table;
  for (const elf::Segment &segment : segments)
    RecordWriter::add(table, recordSize, is64)
        .set(type, segment.type)
        .set(flags, segment.flags)
        .set(offset, segment.offset)
        .set(address, segment.address)
        .set(physicalAddress, segment.address)
        .set(fileSize, segment.fileSize)
        .set(memorySize, segment.memorySize)
        .set(alignment, segment.alignment);
  return table;
}

std::string sectionTable(const std::vector<NewSection> &sections, bool is64) {
  using namespace elf::sectionField;
  std::string table;
  StringTable names;
  RecordWriter::add(table, recordSize, is64);
  for (const auto &[section, contents] : sections)
    RecordWriter::add(table, recordSize, is64)
        .set(name, names.add(section.name))
        .set(type, section.type)
        .set(flags, section.flags)
        .set(address, section.address)
        .set(offset, section.offset)
        .set(size, contents.size())
        .set(link, section.link)
        .set(info, section.info)
        .set(alignment, section.alignment)
        .set(entrySize, section.entrySize);
  return table;
}

size_t indexOfNames(const std::vector<NewSection> &sections) {
  auto found = std::ranges::find(sections, ".shstrtab",
                                 [](const NewSection &each) { return each.header.name; });
  if (found == sections.end())
    fail("expected a section called .shstrtab");
  return found - sections.begin();
}

} // namespace

uint32_t StringTable::add(std::string_view text) {
  if (text.empty())
    return 0;
  uint32_t at = table.size();
  table.append(text).push_back('\0');
  return at;
}

std::string symbolTable(std::span<const elf::Symbol> symbols, StringTable &names, bool is64) {
  using namespace elf::symbolField;
  std::string table;
  RecordWriter::add(table, recordSize, is64);
  for (const elf::Symbol &symbol : symbols)
    RecordWriter::add(table, recordSize, is64)
        .set(name, names.add(symbol.name))
        .set(value, symbol.value)
        .set(size, symbol.size)
        .set(info, symbol.binding << 4 | symbol.type)
        .set(other, symbol.other)
        .set(section, symbol.section);
  return table;
}

std::string noteRecord(std::string_view owner, uint32_t type, std::string_view contents) {
  std::string note;
  append(note, 4, owner.size() + 1);
  append(note, 4, contents.size());
  append(note, 4, type);
  note += owner;
  note.resize(roundUp(note.size() + 1, 4));
  note += contents;
  note.resize(roundUp(note.size(), 4));
  return note;
}

void NewElf::layOut() {
  StringTable names;
  for (const NewSection &section : sections)
    names.add(section.header.name);
  sections[indexOfNames(sections)].contents = names.bytes();
  uint64_t end = elf::headerField::recordSize(header.is64) +
                 segments.size() * elf::segmentField::recordSize(header.is64);
  for (auto &[section, contents] : sections) {
    section.offset =
        roundUp(std::max(end, section.offset), std::clamp<uint64_t>(section.alignment, 1, 4096));
    end = section.offset + contents.size();
  }
}

std::string NewElf::write(std::optional<uint64_t> sectionTableAt) const {
  using namespace elf::headerField;
  bool is64 = header.is64;
  std::string image;
  RecordWriter record = RecordWriter::add(image, recordSize, is64);
  image += container::segmentTable(segments, is64);
  for (const auto &[section, contents] : sections) {
    image.resize(section.offset);
    image += contents;
  }
  uint64_t tableAt = sectionTableAt.value_or(roundUp(image.size(), elf::wordSize(is64)));
  std::string table = container::sectionTable(sections, is64);
  image.resize(std::max(image.size(), tableAt + table.size()));
  image.replace(tableAt, table.size(), table);

  image.replace(0, 4, llvm::ELF::ElfMagic);
  image[llvm::ELF::EI_CLASS] = is64 ? llvm::ELF::ELFCLASS64 : llvm::ELF::ELFCLASS32;
  image[llvm::ELF::EI_DATA] = llvm::ELF::ELFDATA2LSB;
  image[llvm::ELF::EI_VERSION] = llvm::ELF::EV_CURRENT;
  record.set(osAbi, header.osAbi)
      .set(abiVersion, header.abiVersion)
      .set(type, header.type)
      .set(machine, header.machine)
      .set(version, llvm::ELF::EV_CURRENT)
      .set(flags, header.flags)
      .set(headerSize, recordSize(is64))
      .set(elf::headerField::segmentTable, segments.empty() ? 0 : recordSize(is64))
      .set(segmentEntrySize, segments.empty() ? 0 : elf::segmentField::recordSize(is64))
      .set(segmentCount, segments.size())
      .set(elf::headerField::sectionTable, tableAt)
      .set(sectionEntrySize, elf::sectionField::recordSize(is64))
      .set(sectionCount, sections.size() + 1)
      .set(nameSection, indexOfNames(sections) + 1);
  return image;
}

} // namespace kloupe::assemble::container
