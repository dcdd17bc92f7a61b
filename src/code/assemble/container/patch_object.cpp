// New code in an ELF code object. The editor moves what must move; then everything that holds a
// distance between two places is worked out anew: descriptors, PC-relative literals, relocations.
#include "assemble/container/patch.h"
#include "formats/amd/code_object.h"
#include "formats/reading.h"

#include <llvm/BinaryFormat/ELF.h>

#include <set>

namespace kloupe::assemble::container {
namespace {

using namespace llvm::ELF;
using formats::roundUp;
using Kind = Reference::Kind;

constexpr uint64_t kernelAlignment = 256;
constexpr uint32_t nop = 0xbf800000;

std::string serialize(const std::vector<elf::Relocation> &entries, bool addends, bool is64) {
  using namespace elf::relocationField;
  std::string table;
  for (const elf::Relocation &entry : entries) {
    RecordWriter record =
        RecordWriter::add(table, addends ? recordSizeWithAddend : recordSize, is64);
    record.set(offset, entry.offset).set(type, entry.type).set(symbol, entry.symbol);
    if (addends)
      record.set(addend, entry.addend);
  }
  return table;
}

class ObjectPatcher {
public:
  ObjectPatcher(const model::Module &target, const elf::File &file, const Diagnostics &diagnostics)
      : module(target), layout(*amd::Layout::of(target)), object(file), messages(diagnostics),
        finder(target), symbols(file.symbols()), linked(file.header().type != ET_REL) {
    for (const elf::Symbol &symbol : symbols)
      boundaries.insert({symbol.section, object.offsetInSection(symbol)});
    for (const model::Function &function : module.functions)
      boundaries.insert(finder.startOf(function));
  }

  std::string patch(const std::vector<Replacement> &replacements,
                    const std::vector<FieldWrite> &resized) {
    std::vector<Splice> splices = noteSplices(resized);
    bool moves = !splices.empty();
    for (const Replacement &each : replacements) {
      splices.push_back(codeSplice(each));
      moves |= each.code.size() != each.old->code.size();
      edits[each.old] = {
          each.code, each.references
                         ? *each.references
                         : finder.carryOver(*each.old, each.code, messages.within(each.old->name))};
    }
    editor.emplace(object, std::move(splices));
    if (moves && object.section(".debug_line"))
      messages.warn("code has moved, and the debug information still describes the old code");

    for (const model::Function &function : module.functions)
      withContext(function.name, [&] {
        updateDescriptor(function);
        if (auto edit = edits.find(&function); edit != edits.end())
          updatePcRelative(function, edit->second);
        else if (moves)
          updatePcRelative(function, {function.code, finder.find(function)});
      });
    moveSymbols();
    return withRelocations();
  }

private:
  struct Code {
    Bytes bytes;
    std::vector<Reference> references;
  };

  /// A note whose metadata changes length is replaced whole.
  std::vector<Splice> noteSplices(std::vector<FieldWrite> resized) const {
    std::ranges::sort(resized, std::greater(), [](auto &write) { return write.place.origin(); });
    std::vector<Splice> splices;
    for (const elf::Note &note : object.notes()) {
      std::string data(note.data.text());
      for (const FieldWrite &write : resized)
        if (uint64_t at = write.place.origin() - note.data.origin(); at < note.data.size())
          data.replace(at, write.place.size(), write.bytes);
      if (data == note.data.text())
        continue;
      std::string whole(note.whole.text().substr(0, note.data.origin() - note.whole.origin()));
      store(whole, 4, 4, data.size());
      whole += data;
      whole.resize(roundUp(whole.size(), 4));
      splices.push_back(spliceOf(object, note.whole, std::move(whole)));
    }
    return splices;
  }

  /// New code takes up the padding after it before anything moves, and what moves stays aligned.
  Splice codeSplice(const Replacement &replacement) const {
    Place start = finder.startOf(*replacement.old);
    uint64_t oldSize = replacement.old->code.size();
    Splice splice{start.section, start.offset, oldSize, std::string(replacement.code.text())};
    const elf::Section &section = *object.section(start.section);
    Bytes contents = object.contents(section);
    uint64_t end = start.offset + oldSize;
    auto next = boundaries.lower_bound({start.section, end});
    uint64_t limit = next != boundaries.end() && next->section == start.section
                         ? std::min(next->offset, section.size)
                         : section.size;
    uint64_t slack = 0;
    while (end + slack + 4 <= limit && amd::isPadding(contents.u32(end + slack, "padding")))
      slack += 4;
    if (end + slack == section.size || splice.bytes.size() == oldSize)
      return splice;

    uint64_t room = oldSize + slack;
    if (splice.bytes.size() > room)
      room += roundUp(splice.bytes.size() - room,
                      std::clamp<uint64_t>(section.alignment, kernelAlignment, 1 << 16));
    // Where symbols have no size, padding counts as part of a kernel, and is zeros.
    uint32_t filler = slack ? contents.u32(end, "padding") : module.format == "hsa" ? nop : 0;
    splice.oldPadding = slack;
    splice.padding.resize((room - splice.bytes.size()) % 4);
    while (splice.bytes.size() + splice.padding.size() < room)
      append(splice.padding, 4, filler);
    return splice;
  }

  Place moved(Place place) const {
    return {place.section, editor->newOffset(place.section, place.offset)};
  }
  uint64_t addressOf(Place place) const {
    return editor->newSection(place.section).address + place.offset;
  }

  void updateDescriptor(const model::Function &function) {
    const Bytes &descriptor = layout.at(function).descriptor;
    if (descriptor.empty() || !linked)
      return;
    Splice where = spliceOf(object, descriptor, {});
    Place place = moved({where.section, where.offset});
    uint64_t oldAddress = object.section(where.section)->address + where.offset;
    uint64_t codeShift = addressOf(moved(finder.startOf(function))) - function.address;
    store(editor->image,
          editor->newSection(place.section).offset + place.offset + amd::entryOffsetAt, 8,
          descriptor.u64(amd::entryOffsetAt, "an entry offset") + codeShift -
              (addressOf(place) - oldAddress));
  }

  Place targetOf(const Reference &reference, Place start, const Code &code) const {
    for (const Reference &label : code.references)
      if (label.kind == Kind::Symbol && label.name == reference.name)
        return {start.section, start.offset + label.offset() + reference.addend};
    std::optional<Place> named = finder.resolve(reference.name);
    if (!named)
      fail("{} names {}, which is no symbol or section of the file", directive::pcRelative,
           reference.name);
    if (!linked && named->section != start.section)
      fail("{} is in another section of a file that is not linked; use {}", reference.name,
           directive::relocation);
    return moved({named->section, named->offset + reference.addend});
  }

  void updatePcRelative(const model::Function &function, const Code &code) {
    std::optional<CodeMap> map;
    Place start = moved(finder.startOf(function));
    for (const Reference &reference : code.references) {
      if (reference.kind != Kind::PcRelative)
        continue;
      if (!map)
        map = finder.map(code.bytes);
      const PcRelativeSite *site = map->siteAt(reference.instruction);
      if (!site)
        fail("'{}' must stand right before an s_getpc_b64 to whose result literals are added",
             reference.directiveText());
      site->store(
          editor->image, editor->newSection(start.section).offset + start.offset,
          int64_t(addressOf(targetOf(reference, start, code)) - addressOf(start) - site->base));
    }
  }

  /// Puts each symbol inside edited code where the source has it; one that it lacks, at the start.
  void moveSymbols() {
    std::map<Place, const model::Function *> byStart;
    for (const auto &edit : edits)
      byStart[finder.startOf(*edit.first)] = edit.first;
    bool is64 = object.header().is64;
    for (const elf::Section &table : object.sections()) {
      if (table.type != SHT_SYMTAB && table.type != SHT_DYNSYM)
        continue;
      uint64_t record = editor->newSection(table.index).offset;
      for (const elf::Symbol &symbol : object.symbols(table)) {
        RecordWriter writer{editor->image, record, is64};
        record += elf::symbolField::recordSize(is64);
        Place place{symbol.section, object.offsetInSection(symbol)};
        auto after = byStart.lower_bound(place);
        if (after == byStart.begin() || symbol.name.empty())
          continue;
        auto [start, function] = *std::prev(after);
        if (start.section != place.section || place.offset - start.offset >= function->code.size())
          continue;
        Place target = moved(start);
        target.offset += offsetOfSymbol(symbol.name, place.offset - start.offset, edits[function]);
        writer.set(elf::symbolField::value, linked ? addressOf(target) : target.offset);
      }
    }
  }

  /// Of several with one name, the nearest to where the symbol was.
  static uint64_t offsetOfSymbol(std::string_view name, uint64_t old, const Code &code) {
    std::optional<uint64_t> best;
    auto distance = [&](uint64_t offset) { return std::max(offset, old) - std::min(offset, old); };
    for (const Reference &reference : code.references)
      if (reference.kind == Kind::Symbol && reference.name == name &&
          (!best || distance(reference.offset()) < distance(*best)))
        best = reference.offset();
    return best.value_or(0);
  }

  /// `hint` is the symbol of the entry that this one replaces, since names may repeat.
  elf::Relocation entryFor(const Reference &reference, Place start, uint32_t hint) const {
    uint32_t index = hint;
    if (index >= symbols.size() || symbols[index].name != reference.name)
      index = std::ranges::find(symbols, reference.name, &elf::Symbol::name) - symbols.begin();
    if (index == symbols.size())
      fail("{} names {}, which is no symbol of the file", directive::relocation, reference.name);
    int64_t addend = reference.addend;
    if (symbols[index].type == STT_SECTION && addend >= 0)
      addend = int64_t(editor->newOffset(symbols[index].section, addend));
    return {start.offset + reference.offset(), reference.type, index, addend};
  }

  /// The function's new relocations take the places of its old ones, in order.
  void replaceRelocations(const model::Function &function, const std::vector<elf::Relocation> &old,
                          std::vector<std::optional<elf::Relocation>> &entries) const {
    Place start = finder.startOf(function);
    std::vector<std::pair<uint64_t, size_t>> slots;
    for (size_t index = 0; index < old.size(); ++index)
      if (old[index].offset - start.offset < function.code.size()) {
        slots.emplace_back(old[index].offset, index);
        entries[index].reset();
      }
    std::ranges::sort(slots);
    auto slot = slots.begin();
    for (const Reference &reference : edits.at(&function).references) {
      if (reference.kind != Kind::Relocation)
        continue;
      if (slot == slots.end()) {
        entries.emplace_back(entryFor(reference, moved(start), UINT32_MAX));
        continue;
      }
      size_t index = slot++->second;
      entries[index] = entryFor(reference, moved(start), old[index].symbol);
    }
  }

  std::string withRelocations() {
    std::map<uint32_t, std::vector<const model::Function *>> bySection;
    for (const auto &[function, code] : edits)
      if (!function->relocations.empty() ||
          std::ranges::count(code.references, Kind::Relocation, &Reference::kind) != 0)
        bySection[layout.at(*function).section].push_back(function);

    elf::File edited(viewOf(editor->image));
    std::vector<Splice> splices;
    for (const elf::Section &table : edited.sections()) {
      auto functions = bySection.find(table.info);
      if ((table.type != SHT_REL && table.type != SHT_RELA) || linked ||
          functions == bySection.end())
        continue;
      std::vector<elf::Relocation> old = object.relocations(*object.section(table.index));
      std::vector<elf::Relocation> kept = edited.relocations(table);
      std::vector<std::optional<elf::Relocation>> entries(kept.begin(), kept.end());
      for (const model::Function *function : functions->second)
        withContext(function->name, [&] { replaceRelocations(*function, old, entries); });
      kept.clear();
      for (const std::optional<elf::Relocation> &entry : entries)
        if (entry)
          kept.push_back(*entry);
      splices.push_back({table.index, 0, table.size,
                         serialize(kept, table.type == SHT_RELA, object.header().is64)});
      bySection.erase(functions);
    }
    if (!bySection.empty())
      fail("{}: the file has no table that could take a {}",
           bySection.begin()->second.front()->name, directive::relocation);
    return splices.empty() ? editor->image : ElfEditor(edited, std::move(splices)).image;
  }

  const model::Module &module;
  const amd::Layout &layout;
  const elf::File &object;
  const Diagnostics &messages;
  ReferenceFinder finder;
  std::vector<elf::Symbol> symbols;
  bool linked;
  std::set<Place> boundaries; ///< Where a symbol or function starts.
  std::map<const model::Function *, Code> edits;
  std::optional<ElfEditor> editor;
};

} // namespace

std::string patchObject(const model::Module &module, const elf::File &object,
                        const std::vector<Replacement> &replacements,
                        const std::vector<FieldWrite> &resized, const Diagnostics &diagnostics) {
  return ObjectPatcher(module, object, diagnostics).patch(replacements, resized);
}

} // namespace kloupe::assemble::container
