// What a loader reads of an ELF file: the file header and the program headers.
#pragma once

#include "formats/elf.h"

#include <optional>
#include <string>
#include <vector>

namespace kloupe::formats::host {

struct ElfHeaders {
  bool wide = false; ///< ELFCLASS64.
  bool littleEndian = true;
  uint16_t type = 0;
  uint16_t machine = 0;
  uint64_t entry = 0;
  uint64_t segmentTable = 0;
  uint16_t segmentEntrySize = 0;
  uint16_t segmentCount = 0;
  std::vector<formats::elf::Segment> segments; ///< Empty if the table cannot be read.
  /// The contents of PT_INTERP, with the NUL that should end them.
  std::optional<std::string> interpreter;

  /// LLVM's name for the machine, such as "x86-64".
  std::string machineName() const;
};

/// Fails only if the file header itself cannot be read.
ElfHeaders readElfHeaders(const Bytes &bytes);

} // namespace kloupe::formats::host
