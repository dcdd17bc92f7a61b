// The outer ELF file that all of Catalyst's OpenCL binaries share.
#pragma once

#include "formats/amd/layout.h"
#include "formats/format.h"

namespace kloupe::formats::amd {

/// A section that holds the program in some form, and the name by which `strip` knows that form.
struct CatalystForm {
  std::string_view section;
  std::string_view form;   ///< "source", "llvmir", "amdil" or "exe".
  std::string_view format; ///< Of the part; empty to have it probed.
};

std::span<const CatalystForm> catalystForms();

/// What `name` has between the two, or nothing.
std::optional<std::string_view> between(std::string_view name, std::string_view prefix,
                                        std::string_view suffix);

class CatalystFile {
public:
  CatalystFile(const Bytes &bytes, const Diagnostics &diagnostics);

  const elf::File &file() const { return outer; }
  const std::vector<elf::Symbol> &symbols() const { return symbolList; }
  /// As much as the file holds of a symbol's bytes. Empty if there is no such symbol.
  Bytes contents(std::string_view symbol) const;
  Bytes contents(const elf::Symbol &symbol) const;
  /// Empty if there is no machine code.
  Bytes text() const;
  /// Adds the driver version, the build options and the forms of the program but machine code.
  void describe(Contents &contents) const;
  /// Where ELF files start within this one: all that is left to go by when the tables are lost.
  std::vector<uint64_t> embeddedImages() const;

private:
  elf::File outer;
  Diagnostics messages;
  std::vector<elf::Symbol> symbolList;
  std::map<std::string_view, size_t> byName;
};

/// An OpenCL C type, and its code in the text that describes a kernel.
struct ScalarType {
  std::string_view code, name;
  unsigned size;
};

std::span<const ScalarType> scalarTypes();

/// Reads the text that describes an OpenCL 1.2 kernel.
void readCatalyst12Metadata(const Bytes &text, model::Function &function, FunctionLayout &layout);
/// Reads the records that describe an OpenCL 2.0 kernel.
void readCatalyst20Metadata(const Bytes &records, bool is64, model::Function &function,
                            FunctionLayout &layout);

} // namespace kloupe::formats::amd
