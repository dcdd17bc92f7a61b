// Changes the size of things inside an ELF file's sections, and keeps all else as it was.
//
// What follows a section moves only if the padding after it is too small, and then by a multiple
// of every later alignment. Headers, segments, symbols, relocations and dynamic entries follow.
#pragma once

#include "assemble/container/image.h"

#include <map>

namespace kloupe::assemble::container {

struct Splice {
  uint32_t section = 0;
  uint64_t offset = 0; ///< In the section.
  uint64_t oldSize = 0;
  std::string bytes;
  /// Padding after the bytes is replaced too, but counts in no symbol's size.
  uint64_t oldPadding = 0;
  std::string padding;
};

class ElfEditor {
public:
  /// Splices may not overlap. `file` must outlive the editor.
  ElfEditor(const elf::File &file, std::vector<Splice> splices);

  /// The new file, for further changes that move nothing.
  std::string image;

  /// Where an offset in a section is now. For the `end` of something, what was added right after
  /// it does not count.
  uint64_t newOffset(uint32_t section, uint64_t offset, bool end = false) const;
  /// The same for an offset in the file, and for an address of a linked file.
  uint64_t newFileOffset(uint64_t offset, bool end = false) const;
  uint64_t newAddress(uint64_t address, bool end = false) const;
  /// A section with its new offset, address and size.
  const elf::Section &newSection(uint32_t index) const { return sections[index]; }

private:
  /// A section that has splices.
  struct Change {
    const elf::Section *old = nullptr;
    std::vector<Splice> splices;  ///< By offset.
    std::vector<uint64_t> starts; ///< Where each is now.
    std::string contents;
    int64_t fileStep = 0;    ///< How far this change moves what follows it in the file,
    int64_t fileShift = 0;   ///< and how far it does together with earlier ones.
    int64_t addressStep = 0; ///< How far it moves what follows it in memory.

    uint64_t end() const { return old->offset + old->size; }
    int64_t growth() const { return int64_t(contents.size() - old->size); }
  };

  void splice(Change &change) const;
  void planFile();
  void planAddresses(Change &change) const;
  void copy();
  void updateHeaders();
  void updateSymbols(const elf::Section &table);
  void updateRelocations(const elf::Section &table);
  void updateDynamic(const elf::Section &table);

  const elf::File &file;
  bool is64;
  bool linked;
  uint64_t pageSize = 1;
  std::map<uint32_t, Change> changes;
  std::vector<Change *> inFileOrder;
  std::vector<elf::Section> sections;
  std::map<uint32_t, std::vector<elf::Symbol>> symbolTables;
};

} // namespace kloupe::assemble::container
