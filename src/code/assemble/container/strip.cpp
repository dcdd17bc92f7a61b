#include "assemble/container/strip.h"

#include "assemble/container/elf_writer.h"
#include "formats/amd/catalyst.h"
#include "formats/walk.h"

#include <llvm/BinaryFormat/ELF.h>

#include <algorithm>

namespace kloupe::assemble::container {
namespace {

namespace amd = formats::amd;

/// Which form of the program a section holds; empty for one that every file needs.
std::string_view formOf(const elf::Section &section) {
  auto found = std::ranges::find(amd::catalystForms(), section.name, &amd::CatalystForm::section);
  return found == amd::catalystForms().end() ? "" : found->form;
}

void rewriteSymbols(const elf::File &old, const elf::Section &table,
                    const std::vector<uint32_t> &newIndex, NewElf &file) {
  std::vector<elf::Symbol> kept;
  for (elf::Symbol symbol : old.symbols(table)) {
    bool inSection = symbol.section != 0 && symbol.section < newIndex.size();
    if ((inSection && newIndex[symbol.section] == 0) ||
        (symbol.section == 0 && symbol.name.empty()))
      continue;
    if (inSection)
      symbol.section = newIndex[symbol.section];
    kept.push_back(symbol);
  }
  if (table.link >= newIndex.size() || newIndex[table.link] == 0)
    fail("the symbol table has no string table");
  if (old.sections()[table.link].name == ".shstrtab")
    fail("symbols and sections share one string table, which no Catalyst driver writes");
  StringTable names;
  file.sections[newIndex[table.index] - 1].contents = symbolTable(kept, names, file.header.is64);
  file.sections[newIndex[table.link] - 1].contents = names.bytes();
}

std::string stripCatalyst(const Bytes &bytes, const std::set<std::string> &keep,
                          const Diagnostics &diagnostics) {
  elf::File old(bytes, Diagnostics([](Severity, const std::string &message) {
                  fail("{}; a damaged file cannot be rewritten", message);
                }));
  NewElf file{old.header()};
  std::vector<uint32_t> newIndex(old.sections().size());
  std::set<std::string_view> held;
  uint64_t total = 0;
  for (elf::Section section : old.sections()) {
    std::string_view form = formOf(section);
    if (section.index == 0 || (!form.empty() && !keep.contains(std::string(form))))
      continue;
    if (!form.empty() && section.size != 0)
      held.insert(form);
    Bytes contents = old.contents(section);
    if (total += contents.size(); total > bytes.size())
      fail("at offset {:#x}: section {} overlaps others", section.offset, section.name);
    section.offset = 0;
    file.sections.push_back({section, std::string(contents.text())});
    newIndex[section.index] = file.sections.size();
  }
  if (held.empty())
    fail("the file holds none of the forms to keep, so no program would be left");
  for (const std::string &form : keep)
    if (!held.contains(form))
      diagnostics.note("there is no {} to keep", form);
  if (file.sections.size() + 1 == old.sections().size())
    return std::string(bytes.text());

  for (NewSection &section : file.sections)
    section.header.link = section.header.link < newIndex.size() ? newIndex[section.header.link] : 0;
  for (const elf::Section &section : old.sections())
    if (section.type == llvm::ELF::SHT_SYMTAB && newIndex[section.index] != 0)
      rewriteSymbols(old, section, newIndex, file);
  file.layOut();
  return file.write();
}

} // namespace

std::string strip(const model::Part &file, const std::set<std::string> &keep,
                  const Diagnostics &diagnostics) {
  const formats::Format &format = formats::requireKnown(file);
  return withContext(file.name, [&] {
    if (!format.name.starts_with("catalyst-"))
      fail("only Catalyst files hold a program in several forms, and this is: {}",
           format.description);
    return stripCatalyst(file.load(), keep, diagnostics.within(file.name));
  });
}

} // namespace kloupe::assemble::container
