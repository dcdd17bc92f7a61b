// The headers of a PE image, field by field. LLVM's reader refuses many of the broken files whose
// faults `verify` has to name, so these are read directly.
#pragma once

#include "support/bytes.h"

#include <optional>
#include <string>
#include <vector>

namespace kloupe::formats::host {

struct PeField {
  std::string_view name; ///< As Microsoft's specification spells it.
  uint64_t offset = 0;   ///< In the file.
  uint64_t value = 0;

  operator uint64_t() const { return value; }
};

struct PeSection {
  std::string name;
  PeField virtualSize, address, rawSize, rawOffset, characteristics;

  /// The size that the loader maps, before rounding.
  uint64_t size() const { return virtualSize ? virtualSize : rawSize; }
};

struct PeDirectory {
  PeField address, size;
};

struct PeHeaders {
  PeField machine, sectionCount, optionalHeaderSize, characteristics;
  PeField magic, entry, imageBase, sectionAlignment, fileAlignment;
  PeField subsystemMajor, subsystemMinor, imageSize, headersSize, subsystem, dllCharacteristics;
  PeField stackReserve, stackCommit, heapReserve, heapCommit, directoryCount;
  std::vector<PeDirectory> directories; ///< Always 16; those that the file lacks are 0.
  uint64_t directoriesEnd = 0;          ///< In the file.
  uint64_t sectionTable = 0;            ///< In the file.
  std::vector<PeSection> sections;      ///< Those that lie inside the file.

  bool wide() const { return magic == 0x20b; }
  bool isLibrary() const { return characteristics & 0x2000; }
  const PeSection *sectionAt(uint64_t rva) const;
};

/// The offset that e_lfanew holds, if the PE signature stands there.
std::optional<uint32_t> findPeSignature(const Bytes &bytes);

/// Fails if there is no signature, or the fixed fields after it are cut off.
PeHeaders readPeHeaders(const Bytes &bytes);

/// "x86-64", "i386", "aarch64", or a name made of the number.
std::string coffMachineName(uint64_t machine);

} // namespace kloupe::formats::host
