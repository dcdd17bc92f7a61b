// A lenient reader of little-endian ELF32 and ELF64.
//
// GPU drivers write ELF that LLVM's reader refuses: misaligned tables, images at odd offsets,
// symbol tables without a null entry, section indices that mean something else. This reader asks
// only that what is read lies inside the file. The constants are in llvm/BinaryFormat/ELF.h.
#pragma once

#include "formats/elf_layout.h"
#include "support/bytes.h"
#include "support/diagnostics.h"

#include <optional>
#include <string_view>
#include <vector>

namespace kloupe::formats::elf {

struct Header {
  bool is64 = false;
  uint8_t osAbi = 0;
  uint8_t abiVersion = 0;
  uint16_t type = 0;
  uint16_t machine = 0;
  uint32_t flags = 0; ///< 0 if the file ends before them.
};

/// What a probe needs, or nothing if this is no little-endian ELF file. Never throws.
std::optional<Header> peek(const Bytes &bytes);

struct Section {
  uint32_t index = 0;
  std::string_view name;
  uint32_t type = 0;
  uint64_t flags = 0;
  uint64_t address = 0;
  uint64_t offset = 0;
  uint64_t size = 0;
  uint32_t link = 0;
  uint32_t info = 0;
  uint64_t alignment = 0;
  uint64_t entrySize = 0;

  bool allocated() const;
  bool executable() const;
  /// 0 for a section that takes no room in the file.
  uint64_t fileSize() const;
};

struct Segment {
  uint32_t type = 0;
  uint32_t flags = 0;
  uint64_t offset = 0;
  uint64_t address = 0;
  uint64_t fileSize = 0;
  uint64_t memorySize = 0;
  uint64_t alignment = 0;
};

struct Symbol {
  std::string_view name; ///< For a nameless section symbol, the section's.
  uint64_t value = 0;
  uint64_t size = 0;
  uint8_t type = 0;
  uint8_t binding = 0;
  uint8_t other = 0;
  uint32_t section = 0; ///< Not checked.
};

struct Relocation {
  uint64_t offset = 0;
  uint32_t type = 0;
  uint32_t symbol = 0; ///< Not checked.
  int64_t addend = 0;
};

struct Note {
  std::string_view owner;
  uint32_t type = 0;
  Bytes data;
  Bytes whole; ///< With its header and padding.
};

/// One field of the record that starts at `record`.
uint64_t readField(const Bytes &bytes, uint64_t record, Field field, bool is64);
/// The notes in a note section or segment, up to the first damaged one.
std::vector<Note> readNotes(const Bytes &data, const Diagnostics &diagnostics);

/// Names are views of the file's bytes.
class File {
public:
  /// Throws only if the header is unusable, or a budget is spent. Other damage is reported, and the
  /// rest is kept.
  explicit File(Bytes bytes, Diagnostics diagnostics = {});

  const Bytes &bytes() const { return image; }
  const Header &header() const { return head; }
  uint64_t headerField(Field field) const { return readField(image, 0, field, head.is64); }
  const std::vector<Segment> &segments() const { return segmentList; }
  const std::vector<Section> &sections() const { return sectionList; }
  /// Whether the section table is lost, and sections() were worked out from the segments.
  bool recovered() const { return fromSegments; }

  /// Null if there is none. Of several with one name, the first.
  const Section *section(std::string_view name) const;
  const Section *section(uint64_t index) const;
  /// The allocated section that holds an address of a linked file, or null.
  const Section *sectionAt(uint64_t address) const;

  /// Throws if the section does not lie inside the file.
  Bytes contents(const Section &section) const;
  /// As much of the section as the file holds; the loss is reported.
  Bytes readableContents(const Section &section) const;
  /// Where a symbol is in its section.
  uint64_t offsetInSection(const Symbol &symbol) const;

  /// Every entry, so that a relocation's symbol number is an index.
  std::vector<Symbol> symbols(const Section &table) const;
  /// Those of the full table, or else of the dynamic one.
  std::vector<Symbol> symbols() const;
  /// The entries of a REL or RELA section; none for any other.
  std::vector<Relocation> relocations(const Section &table) const;
  /// Those of every note section.
  std::vector<Note> notes() const;

private:
  void readSegments();
  void readSections();
  void nameSections();
  void recoverSections();
  void recoverDynamicSymbols(const Segment &dynamic);
  Section &addSection(std::string_view name, uint32_t type, uint64_t offset, uint64_t size);

  Bytes image;
  Diagnostics messages;
  Header head;
  std::vector<Segment> segmentList;
  std::vector<Section> sectionList;
  bool fromSegments = false;
};

} // namespace kloupe::formats::elf
