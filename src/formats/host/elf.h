// What a loader reads of an ELF file: the file header and the program headers.
#pragma once

#include "support/bytes.h"

#include <optional>
#include <string>
#include <vector>

namespace kloupe::formats::host {

struct ElfSegment {
  uint32_t type = 0;
  uint32_t flags = 0;
  uint64_t offset = 0;
  uint64_t address = 0;
  uint64_t fileSize = 0;
  uint64_t memorySize = 0;
  uint64_t alignment = 0;
};

struct ElfHeaders {
  bool wide = false; ///< ELFCLASS64.
  bool littleEndian = true;
  uint16_t type = 0;
  uint16_t machine = 0;
  uint64_t entry = 0;
  uint64_t segmentTable = 0;
  uint16_t segmentEntrySize = 0;
  uint16_t segmentCount = 0;
  std::vector<ElfSegment> segments; ///< Empty if the table cannot be read.
  /// The contents of PT_INTERP, with the NUL that should end them.
  std::optional<std::string> interpreter;

  /// LLVM's name for the machine, such as "x86-64".
  std::string machineName() const;
};

/// Fails only if the file header itself cannot be read.
ElfHeaders readElfHeaders(const Bytes &bytes);

} // namespace kloupe::formats::host
