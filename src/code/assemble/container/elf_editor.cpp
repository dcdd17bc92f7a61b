#include "assemble/container/elf_editor.h"

#include "formats/amd/cal.h"
#include "formats/reading.h"

#include <llvm/BinaryFormat/ELF.h>

namespace kloupe::assemble::container {
namespace {

using namespace llvm::ELF;
using formats::roundUp;

constexpr uint64_t largestAlignment = 1 << 20;

/// Something that has a place in the file.
struct Item {
  uint64_t offset = 0;
  uint64_t alignment = 1;

  auto operator<=>(const Item &) const = default;
};

/// The multiple of `alignment` by which things must move to make room, or can move up.
int64_t stepFor(int64_t growth, uint64_t slack, uint64_t alignment) {
  if (growth < 0)
    return -int64_t(uint64_t(-growth) / alignment * alignment);
  return uint64_t(growth) <= slack ? 0 : int64_t(roundUp(growth - slack, alignment));
}

bool holdsAddress(uint64_t tag) {
  constexpr uint64_t tags[] = {DT_PLTGOT,     DT_HASH,     DT_STRTAB, DT_SYMTAB, DT_RELA,
                               DT_INIT,       DT_FINI,     DT_REL,    DT_JMPREL, DT_INIT_ARRAY,
                               DT_FINI_ARRAY, DT_GNU_HASH, DT_VERSYM, DT_VERDEF, DT_VERNEED};
  return std::ranges::find(tags, tag) != std::end(tags);
}

} // namespace

ElfEditor::ElfEditor(const elf::File &original, std::vector<Splice> splices)
    : file(original), is64(original.header().is64),
      linked(original.header().type != ET_REL && !original.segments().empty()),
      sections(original.sections()) {
  if (file.recovered())
    fail("the file has no section table, so nothing in it can change size");
  for (const elf::Segment &segment : file.segments())
    if (segment.type == PT_LOAD)
      pageSize = std::clamp(segment.alignment, pageSize, largestAlignment);
  for (Splice &each : splices)
    changes[each.section].splices.push_back(std::move(each));
  for (auto &[index, change] : changes) {
    change.old = &file.sections().at(index);
    splice(change);
    inFileOrder.push_back(&change);
  }
  std::ranges::sort(inFileOrder, {}, [](const Change *change) { return change->end(); });
  planFile();
  copy();
  updateHeaders();
  for (const elf::Section &table : file.sections()) {
    // In a CAL image, a symbol's section number is the type of a note.
    if ((table.type == SHT_SYMTAB || table.type == SHT_DYNSYM) &&
        file.header().machine != formats::amd::cal::elfMachine)
      updateSymbols(table);
    if (table.type == SHT_DYNAMIC)
      updateDynamic(table);
  }
  for (const elf::Section &table : file.sections())
    if (!changes.contains(table.index))
      updateRelocations(table);
}

void ElfEditor::splice(Change &change) const {
  std::ranges::sort(change.splices, {}, &Splice::offset);
  Bytes old = file.contents(*change.old);
  uint64_t done = 0;
  for (const Splice &each : change.splices) {
    if (each.offset < done)
      fail("at offset {:#x}: two things to replace overlap", old.origin() + each.offset);
    change.contents += old.slice(done, each.offset - done, "the bytes to keep").text();
    change.starts.push_back(change.contents.size());
    change.contents += each.bytes + each.padding;
    done = each.offset + each.oldSize + each.oldPadding;
  }
  change.contents += old.from(done, "the bytes to keep").text();
}

void ElfEditor::planFile() {
  std::vector<Item> items{{file.bytes().size(), 1}};
  for (const elf::Section &section : file.sections())
    if (section.type != SHT_NULL)
      items.push_back({section.offset,
                       std::clamp(section.alignment, linked && section.allocated() ? pageSize : 1,
                                  largestAlignment)});
  for (elf::Field table : {elf::headerField::sectionTable, elf::headerField::segmentTable}) {
    uint64_t offset = file.headerField(table);
    items.push_back({offset, offset % elf::wordSize(is64) == 0 ? elf::wordSize(is64) : 1});
  }
  std::ranges::sort(items);
  for (size_t index = items.size() - 1; index-- > 0;)
    items[index].alignment = std::max(items[index].alignment, items[index + 1].alignment);

  int64_t shift = 0;
  for (Change *change : inFileOrder) {
    Item next = *std::ranges::lower_bound(items, change->end(), {}, &Item::offset);
    std::string_view gap = file.bytes().text().substr(change->end(), next.offset - change->end());
    uint64_t slack = next.alignment == 1 ? 0 : std::min(gap.find_first_not_of('\0'), gap.size());
    bool loaded = linked && change->old->allocated();
    change->fileStep = stepFor(loaded ? std::max<int64_t>(change->growth(), 0) : change->growth(),
                               slack, next.alignment);
    change->fileShift = shift += change->fileStep;
    if (loaded)
      planAddresses(*change);
  }
  for (elf::Section &section : sections) {
    auto change = changes.find(section.index);
    if (change != changes.end()) {
      section.offset += change->second.fileShift - change->second.fileStep;
      section.size = change->second.contents.size();
    } else if (section.type != SHT_NULL) {
      section.offset = newFileOffset(section.offset);
    }
    if (linked && section.allocated())
      section.address = newAddress(section.address);
  }
}

void ElfEditor::planAddresses(Change &change) const {
  uint64_t end = change.old->address + change.old->size;
  std::optional<uint64_t> next;
  for (const elf::Section &section : file.sections())
    if (section.allocated() && section.address >= end && section.index != change.old->index)
      next = std::min(next.value_or(UINT64_MAX), section.address);
  if (!next || change.growth() <= 0)
    return;
  bool sameSegment = std::ranges::any_of(file.segments(), [&](const elf::Segment &segment) {
    return segment.type == PT_LOAD && segment.address <= change.old->address &&
           *next < segment.address + segment.memorySize;
  });
  uint64_t nextPage = *next / pageSize * pageSize;
  change.addressStep = sameSegment
                           ? change.fileStep
                           : stepFor(change.growth(), nextPage - std::min(nextPage, end), pageSize);
}

void ElfEditor::copy() {
  std::string_view old = file.bytes().text();
  uint64_t done = 0;
  for (const Change *change : inFileOrder) {
    if (change->old->offset < done)
      fail("at offset {:#x}: section {} overlaps another", change->old->offset, change->old->name);
    image += old.substr(done, change->old->offset - done);
    image += change->contents;
    int64_t spare = change->fileStep - change->growth();
    image.append(std::max<int64_t>(spare, 0), '\0');
    done = change->end() + std::max<int64_t>(-spare, 0);
  }
  image += old.substr(done);
}

uint64_t ElfEditor::newOffset(uint32_t section, uint64_t offset, bool end) const {
  auto found = changes.find(section);
  if (found == changes.end())
    return offset;
  const Change &change = found->second;
  auto after = std::ranges::upper_bound(change.splices, offset, {}, &Splice::offset);
  if (after == change.splices.begin())
    return offset;
  size_t index = after - change.splices.begin() - 1;
  if (end && index > 0 && offset == change.splices[index].offset &&
      change.splices[index].oldSize != 0)
    --index;
  const Splice &last = change.splices[index];
  uint64_t start = change.starts[index];
  uint64_t within = offset - last.offset;
  uint64_t oldTotal = last.oldSize + last.oldPadding;
  if (within < last.oldSize || (within == 0 && !end))
    return start + within;
  if (within < oldTotal || (within == last.oldSize && end))
    return start + last.bytes.size();
  return start + last.bytes.size() + last.padding.size() + within - oldTotal;
}

uint64_t ElfEditor::newFileOffset(uint64_t offset, bool end) const {
  auto next = std::ranges::partition_point(inFileOrder, [&](const Change *change) {
    return end ? change->end() < offset : change->end() <= offset;
  });
  int64_t shift = next == inFileOrder.begin() ? 0 : (*std::prev(next))->fileShift;
  if (next == inFileOrder.end() || offset < (*next)->old->offset)
    return offset + shift;
  const elf::Section &home = *(*next)->old;
  if (offset == (*next)->end())
    return home.offset + shift + (*next)->contents.size();
  return home.offset + shift + newOffset(home.index, offset - home.offset, end);
}

uint64_t ElfEditor::newAddress(uint64_t address, bool end) const {
  uint64_t moved = address;
  for (const auto &[index, change] : changes) {
    if (!linked || !change.old->allocated() || address < change.old->address)
      continue;
    uint64_t within = address - change.old->address;
    if (within < change.old->size)
      moved += newOffset(index, within, end) - within;
    else
      moved += within == change.old->size && end ? change.growth() : change.addressStep;
  }
  return moved;
}

void ElfEditor::updateHeaders() {
  uint64_t sectionTable = newFileOffset(file.headerField(elf::headerField::sectionTable));
  uint64_t segmentTable = newFileOffset(file.headerField(elf::headerField::segmentTable));
  RecordWriter{image, 0, is64}
      .set(elf::headerField::sectionTable, sectionTable)
      .set(elf::headerField::segmentTable, segmentTable)
      .set(elf::headerField::entry, newAddress(file.headerField(elf::headerField::entry)));
  for (const elf::Section &section : sections)
    RecordWriter{image, sectionTable + section.index * elf::sectionField::recordSize(is64), is64}
        .set(elf::sectionField::offset, section.offset)
        .set(elf::sectionField::address, section.address)
        .set(elf::sectionField::size, section.size);

  uint64_t oldRecord = file.headerField(elf::headerField::segmentTable);
  for (const elf::Segment &segment : file.segments()) {
    using namespace elf::segmentField;
    uint64_t start = newFileOffset(segment.offset);
    uint64_t size =
        segment.fileSize ? newFileOffset(segment.offset + segment.fileSize, true) - start : 0;
    uint64_t physical = elf::readField(file.bytes(), oldRecord, physicalAddress, is64);
    RecordWriter{image, segmentTable, is64}
        .set(offset, start)
        .set(fileSize, size)
        .set(memorySize, segment.memorySize ? segment.memorySize + size - segment.fileSize : 0)
        .set(address, newAddress(segment.address))
        .set(physicalAddress, newAddress(physical));
    segmentTable += recordSize(is64);
    oldRecord += recordSize(is64);
  }
}

void ElfEditor::updateSymbols(const elf::Section &table) {
  uint64_t record = sections[table.index].offset;
  for (const elf::Symbol &symbol : symbolTables[table.index] = file.symbols(table)) {
    RecordWriter writer{image, record, is64};
    record += elf::symbolField::recordSize(is64);
    if (symbol.section == SHN_UNDEF || !file.section(symbol.section))
      continue;
    uint64_t old = file.offsetInSection(symbol);
    uint64_t start = symbol.type == STT_SECTION ? old : newOffset(symbol.section, old);
    uint64_t sectionShift =
        sections[symbol.section].address - file.section(symbol.section)->address;
    writer.set(elf::symbolField::value, symbol.value + start - old + sectionShift);
    if (symbol.size != 0)
      writer.set(elf::symbolField::size,
                 newOffset(symbol.section, old + symbol.size, true) - start);
  }
}

void ElfEditor::updateRelocations(const elf::Section &table) {
  using namespace elf::relocationField;
  bool addends = table.type == SHT_RELA;
  const std::vector<elf::Symbol> &symbols = symbolTables[table.link];
  uint64_t record = sections[table.index].offset;
  for (const elf::Relocation &entry : file.relocations(table)) {
    RecordWriter writer{image, record, is64};
    record += (addends ? recordSizeWithAddend : recordSize)(is64);
    writer.set(offset, linked ? newAddress(entry.offset) : newOffset(table.info, entry.offset));
    if (!addends || entry.addend < 0)
      continue;
    if (linked && entry.type == R_AMDGPU_RELATIVE64)
      writer.set(addend, newAddress(entry.addend));
    else if (entry.symbol < symbols.size() && symbols[entry.symbol].type == STT_SECTION)
      writer.set(addend, newOffset(symbols[entry.symbol].section, entry.addend));
  }
}

void ElfEditor::updateDynamic(const elf::Section &table) {
  using namespace elf::dynamicField;
  Bytes entries = file.contents(table);
  for (uint64_t at = 0; entries.holds(at, recordSize(is64)); at += recordSize(is64))
    if (holdsAddress(elf::readField(entries, at, tag, is64)))
      RecordWriter{image, sections[table.index].offset + at, is64}.set(
          value, newAddress(elf::readField(entries, at, value, is64)));
}

} // namespace kloupe::assemble::container
