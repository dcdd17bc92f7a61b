#include "formats/host/dwarf.h"

#include "formats/host/readers.h"
#include "formats/line_builder.h"

#include <llvm/DebugInfo/DWARF/DWARFCompileUnit.h>
#include <llvm/DebugInfo/DWARF/DWARFContext.h>
#include <llvm/Object/ObjectFile.h>

#include <map>

namespace kloupe::formats::host {
namespace {

using llvm::object::SectionedAddress;
using llvm::object::SectionRef;
using Table = llvm::DWARFDebugLine::LineTable;

/// Where each code section lies. Those of an ELF or COFF object all claim address 0, and LLVM's
/// look-up of units and inlined calls ignores sections, so each is put at its file offset instead.
class Layout final : public llvm::LoadedObjectInfoHelper<Layout> {
public:
  Layout(const llvm::object::ObjectFile &object, const Bytes &file) {
    bool overlapping = object.isRelocatableObject() && !object.isMachO();
    for (const SectionRef &section : object.sections()) {
      if (!section.isText())
        continue;
      Bytes data = within(file, take(section.getContents(), "a code section"), "a code section");
      if (data.empty())
        continue;
      uint64_t address = overlapping ? data.origin() : section.getAddress();
      byOrigin[data.origin()] = {address, section.getIndex()};
      if (overlapping)
        moved[section.getIndex()] = address;
    }
  }

  uint64_t getSectionLoadAddress(const SectionRef &section) const override {
    auto found = moved.find(section.getIndex());
    return found == moved.end() ? 0 : found->second;
  }
  bool movesSections() const { return !moved.empty(); }

  std::optional<SectionedAddress> addressOf(const Bytes &code) const {
    auto after = byOrigin.upper_bound(code.origin());
    if (after == byOrigin.begin())
      return std::nullopt;
    auto [origin, start] = *std::prev(after);
    return SectionedAddress{start.Address + (code.origin() - origin), start.SectionIndex};
  }

private:
  std::map<uint64_t, SectionedAddress> byOrigin;
  std::map<uint64_t, uint64_t> moved;
};

struct RangeOfUnit {
  uint64_t end = 0;
  llvm::DWARFUnit *unit = nullptr;
};

/// By start. LLVM's own index trusts .debug_aranges, which it does not relocate in an object.
std::map<uint64_t, RangeOfUnit> rangesOfUnits(llvm::DWARFContext &context) {
  std::map<uint64_t, RangeOfUnit> result;
  for (const auto &unit : context.compile_units()) {
    auto ranges = unit->collectAddressRanges();
    if (!ranges) {
      context.getWarningHandler()(ranges.takeError());
      continue;
    }
    for (const llvm::DWARFAddressRange &range : *ranges)
      if (range.LowPC < range.HighPC)
        result.try_emplace(range.LowPC, RangeOfUnit{range.HighPC, unit.get()});
  }
  return result;
}

class LineReader {
public:
  LineReader(llvm::DWARFContext &dwarf, model::Module &target, LineBuilder &result)
      : context(dwarf), module(target), lines(result), units(rangesOfUnits(dwarf)) {}

  /// Reads the rows of the module's function of that number.
  void read(size_t number, SectionedAddress start) {
    const model::Function &function = module.functions[number];
    auto after = units.upper_bound(start.Address);
    if (after == units.begin() || start.Address >= std::prev(after)->second.end)
      return;
    unit = std::prev(after)->second.unit;
    table = context.getLineTableForUnit(unit);
    std::vector<uint32_t> indexes;
    if (!table || !table->lookupAddressRange(start, function.code.size(), indexes))
      return;
    for (uint32_t index : indexes) {
      const auto &source = table->Rows[index];
      uint64_t address = std::max(source.Address.Address, start.Address);
      LineBuilder::Row row{function.address + (address - start.Address)};
      if (!source.EndSequence) {
        row.position = {fileIndex(source.File), source.Line, source.Column};
        row.inlinedAt = inlinedCalls(address);
      }
      lines.add(number, row);
    }
  }

private:
  LineBuilder::Chain inlinedCalls(uint64_t address) {
    llvm::SmallVector<llvm::DWARFDie> chain;
    unit->getInlinedChainForAddress(address, chain);
    LineBuilder::Chain outer = 0;
    // The last is the function itself.
    for (const llvm::DWARFDie &call : llvm::drop_begin(llvm::reverse(chain), !chain.empty())) {
      auto [known, isNew] = chains.try_emplace(call.getDebugInfoEntry());
      if (isNew) {
        uint32_t file = 0, line = 0, column = 0, discriminator = 0;
        call.getCallerFrame(file, line, column, discriminator);
        const char *name = call.getSubroutineName(llvm::DINameKind::LinkageName);
        known->second = lines.nest(name ? name : "", {fileIndex(file), line, column}, outer);
      }
      outer = known->second;
    }
    return outer;
  }

  uint32_t fileIndex(uint64_t number) {
    auto [known, isNew] = numbers.try_emplace({table, number});
    if (!isNew)
      return known->second;
    model::SourceFile file;
    if (table->getFileNameByIndex(number, unit->getCompilationDir(),
                                  llvm::DILineInfoSpecifier::FileLineInfoKind::AbsoluteFilePath,
                                  file.path)) {
      llvm::StringRef text =
          llvm::dwarf::toStringRef(table->Prologue.getFileNameEntry(number).Source);
      if (!text.empty())
        file.text = text.str();
    }
    auto [path, isNewPath] = paths.try_emplace(file.path, module.sourceFiles.size());
    if (isNewPath)
      module.sourceFiles.push_back(std::move(file));
    return known->second = path->second;
  }

  llvm::DWARFContext &context;
  model::Module &module;
  LineBuilder &lines;
  std::map<uint64_t, RangeOfUnit> units;
  llvm::DWARFUnit *unit = nullptr;
  const Table *table = nullptr;
  std::map<std::pair<const Table *, uint64_t>, uint32_t> numbers;
  std::map<std::string, uint32_t> paths;
  llvm::DenseMap<const llvm::DWARFDebugInfoEntry *, LineBuilder::Chain> chains;
};

std::unique_ptr<llvm::object::ObjectFile> openObject(const Bytes &file, const char *purpose) {
  withContext(fmt::format("cannot read {}", purpose), [&] { checkDwarfInput(file); });
  return take(llvm::object::ObjectFile::createObjectFile(bufferOf(file)), purpose);
}

} // namespace

void addDwarfLines(const Bytes &file, model::Module &module, const Diagnostics &diagnostics,
                   const std::function<bool(const std::string &)> &wantsFunction) {
  auto object = openObject(file, "the line table");
  Layout layout(*object, file);
  std::string firstProblem;
  auto remember = [&](llvm::Error error) {
    std::string text = llvm::toString(std::move(error));
    firstProblem = firstProblem.empty() ? text : firstProblem;
  };
  auto context = llvm::DWARFContext::create(
      *object, llvm::DWARFContext::ProcessDebugRelocations::Process,
      layout.movesSections() ? &layout : nullptr, "", remember, remember);
  LineBuilder lines(module);
  LineReader reader(*context, module, lines);
  for (size_t number = 0; number < module.functions.size(); ++number) {
    const model::Function &function = module.functions[number];
    std::optional<SectionedAddress> start = layout.addressOf(function.code);
    if (start && (!wantsFunction || wantsFunction(function.name)))
      reader.read(number, *start);
  }
  lines.finish();
  if (!firstProblem.empty())
    diagnostics.warn("source lines may be missing: {}", firstProblem);
}

std::vector<UnitRange> readUnitRanges(const Bytes &file) {
  auto object = openObject(file, "the DWARF units");
  auto context =
      llvm::DWARFContext::create(*object, llvm::DWARFContext::ProcessDebugRelocations::Ignore,
                                 nullptr, "", llvm::consumeError, llvm::consumeError);
  auto nameOf = [](llvm::DWARFUnit &unit) {
    return llvm::dwarf::toStringRef(unit.getUnitDIE().find(llvm::dwarf::DW_AT_name))
        .take_front(1024);
  };
  std::map<llvm::StringRef, unsigned> unitsByName;
  for (const auto &unit : context->compile_units())
    ++unitsByName[nameOf(*unit)];
  std::vector<UnitRange> result;
  for (const auto &[start, range] : rangesOfUnits(*context)) {
    std::string name = nameOf(*range.unit).str();
    // Two files of one name were compiled in different folders.
    if (const char *folder = range.unit->getCompilationDir();
        folder && unitsByName[name] > 1 && !name.starts_with('/'))
      name.insert(0, llvm::StringRef(folder).take_front(1024).str() + "/");
    // The linker leaves the ranges of discarded code at 0.
    if (start > 1)
      result.push_back({start, range.end, std::move(name)});
  }
  return result;
}

} // namespace kloupe::formats::host
