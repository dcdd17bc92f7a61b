// Writes a new ELF file. LLVM's writers make only object files for machines that LLVM knows.
#pragma once

#include "assemble/container/image.h"

namespace kloupe::assemble::container {

class StringTable {
public:
  /// Where the text is in the table.
  uint32_t add(std::string_view text);
  const std::string &bytes() const { return table; }

private:
  std::string table{'\0'};
};

/// The entries of a symbol table, after a null one. Their names go into `names`.
std::string symbolTable(std::span<const elf::Symbol> symbols, StringTable &names, bool is64);
std::string noteRecord(std::string_view owner, uint32_t type, std::string_view contents);

struct NewSection {
  elf::Section header; ///< The index and size are not used.
  std::string contents;
};

/// The file is the header, the segment table, the sections and then the section table.
struct NewElf {
  elf::Header header;
  std::vector<elf::Segment> segments;
  /// After the null section, so the first is number 1. One must be called .shstrtab.
  std::vector<NewSection> sections;

  /// Fills in .shstrtab, and gives each section an offset. One that has an offset already is put
  /// there or, failing that, as soon after as its alignment allows.
  void layOut();
  /// The section table goes at the end, unless a place has been left for it.
  std::string write(std::optional<uint64_t> sectionTableAt = std::nullopt) const;
};

} // namespace kloupe::assemble::container
