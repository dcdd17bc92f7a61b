// A host program, library or object file as plain data, the same for ELF, PE/COFF and Mach-O.
//
// Addresses are those that the file states. Every section of an ELF or COFF object starts at 0,
// so a place is a section and an address.
#pragma once

#include "formats/budget.h"
#include "model/module.h"

#include <deque>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kloupe::formats::host {

struct Place {
  uint32_t section = 0; ///< Index in Image::sections.
  uint64_t address = 0;

  auto operator<=>(const Place &) const = default;
};

/// A field in an object file that the linker fills in.
struct Relocation {
  uint64_t address = 0;
  std::string_view symbol;
  std::string_view type;
  int64_t addend = 0;          ///< Only ELF's RELA has one; elsewhere it is the field's value.
  std::optional<Place> target; ///< Of the symbol, if this file defines it.
};

struct Section {
  std::string_view name;
  uint64_t address = 0;
  uint64_t size = 0; ///< In memory.
  Bytes data;        ///< Shorter than `size` where the rest is zeros.
  bool loaded = false;
  bool code = false;
  bool writable = false;
  bool threadLocal = false;            ///< Its addresses are only a template's.
  bool searchable = false;             ///< It may hold embedded GPU code.
  std::vector<Relocation> relocations; ///< By address.

  bool contains(uint64_t at) const { return at >= address && at - address < size; }
};

struct Symbol {
  /// In order of preference, where several name one place.
  enum class Kind : uint8_t {
    Function,
    Data,
    Stub,  ///< A jump to an imported function.
    Slot,  ///< A pointer that the loader sets to the named import.
    Label, ///< A local name with no type.
  };

  std::string_view name;
  Place place;
  uint64_t size = 0; ///< 0 if the file does not say.
  Kind kind = Kind::Function;
  bool global = false;
  std::string_view sourceFile; ///< Where the symbol table says.
  uint32_t sourceNumber = 0;   ///< From 1, among the source files of that name.
};

/// The code of one function.
struct Extent {
  Place place;
  uint64_t size = 0;
  const Symbol *symbol = nullptr; ///< Null if nothing names it.
  /// Whether a symbol's size or the unwind table gives the end, and not just what comes next.
  bool exact = false;
  /// Code that no symbol or table describes. It may be several functions.
  bool leftOver = false;

  bool contains(Place at) const {
    return at.section == place.section && at.address >= place.address &&
           at.address - place.address < size;
  }
};

struct Image final : model::ModuleDetail {
  explicit Image(const Bytes &file) : bytes(file), nameBudget(file), sectionBudget(file) {}
  Image(const Image &) = delete;
  Image &operator=(const Image &) = delete;

  Bytes bytes;
  std::string format; ///< "elf", "pe", "coff" or "mach-o".
  model::Isa isa = model::Isa::Unknown;
  std::string arch;
  bool relocatable = false;  ///< An object file.
  bool fixedAddress = false; ///< Its code may hold absolute addresses.
  uint64_t base = 0;         ///< The address of the first byte that is mapped.
  uint64_t entry = 0;        ///< 0 if there is none.
  bool stripped = true;      ///< It names no more than its exports.
  bool hasDwarf = false;     ///< In this file itself.
  std::string pdbPath;
  std::string pdbGuid; ///< 16 bytes.
  std::vector<Section> sections;
  std::vector<Symbol> symbols;   ///< By place, the preferred name first.
  std::vector<Extent> unwound;   ///< What unwind tables say of functions; a size may be 0.
  std::vector<Extent> functions; ///< By place, with no overlaps.

  /// The place of an address in a linked file.
  std::optional<Place> placeOf(uint64_t address) const;
  /// The section from whose data `code` was cut.
  std::optional<Place> placeOf(const Bytes &code) const;
  /// Every symbol that starts exactly there.
  std::span<const Symbol> symbolsAt(Place place) const;
  /// The symbol that holds the place, or null.
  const Symbol *symbolOver(Place place) const;
  const Extent *functionOver(Place place) const;
  /// The file's bytes from there to the end of the section; empty if it has none.
  Bytes bytesAt(Place place) const;
  model::Function function(const Extent &extent) const;

  // For the readers.
  NameBudget nameBudget;
  void setArch(std::string name);
  void addSection(Section section);
  /// Keeps a name that is not in the file for as long as the image.
  std::string_view keep(std::string name) { return names.emplace_back(std::move(name)); }

private:
  std::deque<std::string> names;
  SectionBudget sectionBudget;
  std::map<uint64_t, uint32_t> codeSections; ///< By the origin of their data.
};

/// "main", "puts@plt", or "sub_401020" for a function with no name.
std::string nameOf(const Extent &extent);
std::string nameOf(const Symbol &symbol);

/// Whether the bytes only fill the room between functions.
bool isPadding(const Bytes &bytes, model::Isa isa);

enum class Depth : uint8_t { Sections, Symbols };

/// Reads an ELF, PE, COFF or Mach-O file, and fails on anything else.
std::shared_ptr<const Image> readImage(const Bytes &bytes, Depth depth);

/// The image behind a module, or null if the module is not host code.
const Image *imageOf(const model::Module &module);

} // namespace kloupe::formats::host
