// A CAL image: the ELF32 file in which Catalyst keeps one OpenCL 1.2 kernel.
#pragma once

#include "formats/amd/layout.h"

namespace kloupe::formats::amd {

namespace cal {
constexpr uint16_t elfMachine = 0x7d;
constexpr uint8_t osAbi = 0x64;
/// The segment that lists the image's encodings of the kernel, in entries of five words.
constexpr uint32_t directorySegment = 0x70000002;
constexpr uint64_t entryBytes = 20, entryOffsetAt = 8, entrySizeAt = 12;
constexpr std::string_view noteOwner = "ATI CAL";
constexpr uint32_t programInfoNote = 1, scratchNote = 13;

/// Keys of the program-info note.
constexpr uint32_t userDataCount = 0x80001000, firstUserData = 0x80001001, vgprs = 0x80001041,
                   sgprs = 0x80001042, floatMode = 0x80001043, ieeeMode = 0x80001044,
                   scratchWords = 0x80001045, rsrc2 = 0x2e13, ldsBlocks = 0x80000082,
                   teraScaleRegisters = 0x80000080;
} // namespace cal

class CalImage {
public:
  CalImage(const Bytes &bytes, const Diagnostics &diagnostics);

  static bool recognizes(const Bytes &bytes);
  const elf::File &file() const { return image; }
  /// The number by which the directory names the device that the code is for.
  uint32_t machine() const { return codeMachine; }
  /// Binary AMD IL, which old drivers put in an entry before the code. Otherwise empty.
  const Bytes &intermediateCode() const { return amdIl; }
  /// Sets the function's code, and adds the fields of the notes.
  void readKernel(const Gpu *gpu, model::Function &function, FunctionLayout &layout) const;

private:
  void readEntry(const Bytes &entry, const Diagnostics &diagnostics);

  elf::File image;
  uint32_t codeMachine = 0;
  std::optional<elf::Section> code;
  std::vector<elf::Note> notes;
  Bytes amdIl;
};

} // namespace kloupe::formats::amd
