#include "formats/elf.h"

#include "formats/budget.h"
#include "formats/reading.h"

#include <llvm/BinaryFormat/ELF.h>

#include <map>

namespace kloupe::formats::elf {
namespace {

using namespace llvm::ELF;

/// Reads the fields of one record of a table.
struct Record {
  const Bytes &table;
  uint64_t at;
  bool is64;

  uint64_t operator[](Field field) const { return readField(table, at, field, is64); }
};

/// Looks names up in a string table, and reports the first one that is not there.
class Names {
public:
  Names(const Bytes &file, Bytes strings, const Diagnostics &diagnostics)
      : table(std::move(strings)), budget(file), messages(diagnostics) {}

  std::string_view at(uint64_t offset) {
    if (offset < table.size())
      return budget.spend(beforeNul(table.text().substr(offset)));
    if (offset != 0 && !std::exchange(reported, true))
      attempt(messages, [&] { table.cString(offset, "a name in the string table"); });
    return {};
  }

private:
  Bytes table;
  NameBudget budget;
  const Diagnostics &messages;
  bool reported = false;
};

} // namespace

uint64_t readField(const Bytes &bytes, uint64_t record, Field field, bool is64) {
  uint64_t at = record + field.at(is64);
  if (!bytes.holds(at, field.size(is64)))
    bytes.slice(at, field.size(is64), "a field of an ELF record");
  uint64_t value = 0;
  std::memcpy(&value, bytes.data() + at, field.size(is64));
  return value;
}

std::optional<Header> peek(const Bytes &bytes) {
  if (!bytes.startsWith(ElfMagic) || bytes.size() < 20 || bytes.data()[EI_DATA] != ELFDATA2LSB)
    return std::nullopt;
  uint8_t elfClass = bytes.data()[EI_CLASS];
  if (elfClass != ELFCLASS32 && elfClass != ELFCLASS64)
    return std::nullopt;
  Header header;
  header.is64 = elfClass == ELFCLASS64;
  Record record{bytes, 0, header.is64};
  header.osAbi = record[headerField::osAbi];
  header.abiVersion = record[headerField::abiVersion];
  header.type = record[headerField::type];
  header.machine = record[headerField::machine];
  if (bytes.holds(headerField::flags.at(header.is64), 4))
    header.flags = record[headerField::flags];
  return header;
}

bool Section::allocated() const { return flags & SHF_ALLOC; }
bool Section::executable() const { return flags & SHF_EXECINSTR; }
uint64_t Section::fileSize() const { return type == SHT_NOBITS || type == SHT_NULL ? 0 : size; }

std::vector<Note> readNotes(const Bytes &data, const Diagnostics &diagnostics) {
  std::vector<Note> notes;
  attempt(diagnostics, [&] {
    for (uint64_t at = 0; data.holds(at, 12);) {
      uint32_t ownerSize = data.u32(at, "a note");
      uint64_t payloadAt = at + 12 + roundUp(ownerSize, 4);
      Note note;
      note.type = data.u32(at + 8, "a note");
      note.owner = beforeNul(data.slice(at + 12, ownerSize, "a note's owner").text());
      note.data = data.slice(payloadAt, data.u32(at + 4, "a note"), "a note's contents");
      uint64_t end = std::min(payloadAt + roundUp(note.data.size(), 4), data.size());
      note.whole = data.slice(at, end - at, "a note");
      notes.push_back(std::move(note));
      at = end;
    }
  });
  return notes;
}

File::File(Bytes bytes, Diagnostics diagnostics)
    : image(std::move(bytes)), messages(std::move(diagnostics)) {
  std::optional<Header> header = peek(image);
  if (!header)
    fail("at offset {:#x}: expected a little-endian ELF header", image.origin());
  head = *header;
  image.slice(0, headerField::recordSize(head.is64), "the ELF header");
  attempt(messages, [&] { readSegments(); });
  attempt(messages, [&] { readSections(); });
  nameSections();
  if (sectionList.empty())
    attempt(messages, [&] { recoverSections(); });
  SectionBudget budget(image);
  for (const Section &each : sectionList)
    if (image.holds(each.offset, 1))
      budget.spend(each.fileSize());
}

void File::readSegments() {
  uint64_t count = headerField(headerField::segmentCount);
  if (count == 0)
    return;
  unsigned size = segmentField::recordSize(head.is64);
  Bytes table =
      image.table(headerField(headerField::segmentTable), count, size, "the program headers");
  for (uint64_t at = 0; at < table.size(); at += size) {
    using namespace segmentField;
    Record record{table, at, head.is64};
    segmentList.push_back({uint32_t(record[type]), uint32_t(record[flags]), record[offset],
                           record[address], record[fileSize], record[memorySize],
                           record[alignment]});
  }
}

void File::readSections() {
  uint64_t start = headerField(headerField::sectionTable);
  if (start == 0)
    return;
  unsigned entryBytes = sectionField::recordSize(head.is64);
  uint64_t count = headerField(headerField::sectionCount);
  if (count == 0 && image.holds(start, entryBytes)) // Too many for the header's field.
    count = uint32_t(readField(image, start, sectionField::size, head.is64));
  Bytes table = readableSlice(image, start, count * entryBytes, "the section table", messages);
  for (uint64_t at = 0; table.holds(at, entryBytes); at += entryBytes) {
    using namespace sectionField;
    Record record{table, at, head.is64};
    sectionList.push_back({uint32_t(at / entryBytes), "", uint32_t(record[type]), record[flags],
                           record[address], record[offset], record[size], uint32_t(record[link]),
                           uint32_t(record[info]), record[alignment], record[entrySize]});
  }
  // Part of a linked file's table is worth less than its segments.
  if (sectionList.size() < count && head.type == ET_DYN && !segmentList.empty())
    sectionList.clear();
}

void File::nameSections() {
  if (sectionList.empty())
    return;
  uint64_t index = headerField(headerField::nameSection);
  const Section *strings = section(index == SHN_XINDEX ? sectionList[0].link : index);
  if (!strings)
    return messages.damage("at offset {:#x}: expected the number of a section, but found {}",
                           image.origin() + headerField::nameSection.at(head.is64), index);
  Names names(image, readableContents(*strings), messages);
  uint64_t record = headerField(headerField::sectionTable);
  for (Section &each : sectionList) {
    each.name = names.at(readField(image, record, sectionField::name, head.is64));
    record += sectionField::recordSize(head.is64);
  }
}

Section &File::addSection(std::string_view name, uint32_t type, uint64_t offset, uint64_t size) {
  return sectionList.emplace_back(Section{.index = uint32_t(sectionList.size()),
                                          .name = name,
                                          .type = type,
                                          .offset = offset,
                                          .size = size});
}

void File::recoverSections() {
  if (head.type != ET_DYN)
    return;
  fromSegments = true;
  addSection("", SHT_NULL, 0, 0);
  for (const Segment &segment : segmentList) {
    if (segment.type == PT_NOTE)
      addSection(".note", SHT_NOTE, segment.offset, segment.fileSize);
    if (segment.type != PT_LOAD)
      continue;
    bool code = segment.flags & PF_X;
    Section &added =
        addSection(code ? ".text" : ".data", SHT_PROGBITS, segment.offset, segment.fileSize);
    added.address = segment.address;
    added.flags = code ? SHF_ALLOC | SHF_EXECINSTR : SHF_ALLOC;
  }
  for (const Segment &segment : segmentList)
    if (segment.type == PT_DYNAMIC)
      return recoverDynamicSymbols(segment);
}

void File::recoverDynamicSymbols(const Segment &dynamic) {
  Bytes table = image.slice(dynamic.offset, dynamic.fileSize, "the dynamic section");
  std::map<uint64_t, uint64_t> tags;
  unsigned entryBytes = dynamicField::recordSize(head.is64);
  for (uint64_t at = 0; table.holds(at, entryBytes); at += entryBytes) {
    Record record{table, at, head.is64};
    tags[record[dynamicField::tag]] = record[dynamicField::value];
  }
  auto offsetOf = [&](uint64_t tag) {
    const Section *home = tags.contains(tag) ? sectionAt(tags[tag]) : nullptr;
    if (!home)
      fail("at offset {:#x}: expected a dynamic entry with tag {}", table.origin(), tag);
    return tags[tag] - home->address + home->offset;
  };
  uint64_t count = image.u32(offsetOf(DT_HASH) + 4, "the number of dynamic symbols");
  uint64_t symbolsAt = offsetOf(DT_SYMTAB);
  uint32_t strings = addSection(".dynstr", SHT_STRTAB, offsetOf(DT_STRTAB), tags[DT_STRSZ]).index;
  addSection(".dynsym", SHT_DYNSYM, symbolsAt, count * symbolField::recordSize(head.is64)).link =
      strings;
}

const Section *File::section(std::string_view name) const {
  auto found = std::ranges::find(sectionList, name, &Section::name);
  return found == sectionList.end() ? nullptr : &*found;
}

const Section *File::section(uint64_t index) const {
  return index < sectionList.size() ? &sectionList[index] : nullptr;
}

const Section *File::sectionAt(uint64_t address) const {
  for (const Section &each : sectionList)
    if (each.allocated() && address >= each.address && address - each.address < each.size)
      return &each;
  return nullptr;
}

Bytes File::contents(const Section &section) const {
  if (section.fileSize() == 0 && section.offset > image.size())
    return {};
  return image.slice(section.offset, section.fileSize(), fmt::format("section {}", section.name));
}

Bytes File::readableContents(const Section &section) const {
  if (section.fileSize() == 0)
    return contents(section);
  return readableSlice(image, section.offset, section.size,
                       section.name.empty() ? fmt::format("section {}", section.index)
                                            : fmt::format("section {}", section.name),
                       messages);
}

uint64_t File::offsetInSection(const Symbol &symbol) const {
  const Section *home = section(symbol.section);
  return head.type == ET_REL || !home ? symbol.value : symbol.value - home->address;
}

std::vector<Symbol> File::symbols(const Section &table) const {
  Bytes entries = readableContents(table);
  const Section *strings = section(table.link);
  Names names(image, strings ? readableContents(*strings) : Bytes(), messages);
  unsigned entryBytes = symbolField::recordSize(head.is64);
  NameBudget sectionNames(image);
  std::vector<Symbol> list;
  list.reserve(entries.size() / entryBytes);
  for (uint64_t at = 0; entries.holds(at, entryBytes); at += entryBytes) {
    Record record{entries, at, head.is64};
    uint8_t info = record[symbolField::info];
    Symbol symbol{names.at(record[symbolField::name]),
                  record[symbolField::value],
                  record[symbolField::size],
                  uint8_t(info & 15),
                  uint8_t(info >> 4),
                  uint8_t(record[symbolField::other]),
                  uint32_t(record[symbolField::section])};
    if (fromSegments && symbol.section != SHN_UNDEF) {
      const Section *home = sectionAt(symbol.value);
      symbol.section = home ? home->index : uint32_t{SHN_ABS};
    }
    if (symbol.type == STT_SECTION && symbol.name.empty() && section(symbol.section))
      symbol.name = sectionNames.spend(section(symbol.section)->name);
    list.push_back(symbol);
  }
  return list;
}

std::vector<Symbol> File::symbols() const {
  for (uint32_t type : {SHT_SYMTAB, SHT_DYNSYM})
    for (const Section &each : sectionList)
      if (each.type == type)
        return symbols(each);
  return {};
}

std::vector<Relocation> File::relocations(const Section &table) const {
  if (table.type != SHT_REL && table.type != SHT_RELA)
    return {};
  using namespace relocationField;
  bool addends = table.type == SHT_RELA;
  unsigned entryBytes = (addends ? recordSizeWithAddend : recordSize)(head.is64);
  Bytes entries = readableContents(table);
  std::vector<Relocation> list;
  for (uint64_t at = 0; entries.holds(at, entryBytes); at += entryBytes) {
    Record record{entries, at, head.is64};
    uint64_t raw = addends ? record[addend] : 0;
    list.push_back({record[offset], uint32_t(record[type]), uint32_t(record[symbol]),
                    head.is64 ? int64_t(raw) : int32_t(raw)});
  }
  return list;
}

std::vector<Note> File::notes() const {
  std::vector<Note> all;
  for (const Section &each : sectionList) {
    if (each.type != SHT_NOTE)
      continue;
    for (Note &note : readNotes(readableContents(each), messages))
      all.push_back(std::move(note));
  }
  return all;
}

} // namespace kloupe::formats::elf
