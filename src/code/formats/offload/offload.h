// The containers in which Clang ships code for several targets.
#pragma once

#include "formats/format.h"

namespace kloupe::formats::offload {

extern const Format bundleFormat;
extern const Format compressedBundleFormat;
extern const Format binaryFormat;

/// The table of a plain Clang offload bundle.
struct Bundle {
  struct Entry {
    std::string_view id;
    uint64_t fieldsAt = 0; ///< Where its offset and then its size are stored.
    uint64_t offset = 0;
    uint64_t size = 0;
  };

  std::vector<Entry> entries;
  uint64_t size = 0; ///< Up to the end of the last entry, as the table has it.

  explicit Bundle(const Bytes &bytes);
};

/// The header of a compressed bundle.
struct CompressedBundle {
  uint16_t version = 0;
  uint16_t method = 0;
  uint64_t size = 0; ///< With the header.
  uint64_t unpackedSize = 0;
  Bytes hash;
  Bytes packed;

  explicit CompressedBundle(const Bytes &bytes);
  Bytes unpack() const;
  /// A compressed bundle of the same version and method, with other contents.
  std::string repack(std::string_view contents) const;
};

/// In an LLVM offload binary, where the total size and the offset of the entry are stored, and in
/// the entry, those of the string table and of the image.
constexpr uint64_t binarySizeAt = 8, binaryEntryAt = 16;
constexpr uint64_t entryStringsAt = 8, entryImageAt = 24;

/// Each container in `bytes` that starts with `magic`. `measure` gives the size of the one at the
/// start of its argument, or throws if there is none.
std::vector<model::Part> findAll(const Bytes &bytes, std::string_view magic, const Format &format,
                                 const ReadOptions &options, uint64_t (*measure)(const Bytes &));

/// If more containers follow the first `size` bytes, makes a part of each, and returns true.
bool splitSequence(const Bytes &bytes, uint64_t size, const Format &format,
                   const ReadOptions &options, Contents &contents);

} // namespace kloupe::formats::offload
