// Writing numbers into the bytes of a file that is being made.
#pragma once

#include "formats/elf.h"
#include "support/error.h"

#include <string>

namespace kloupe::assemble::container {

namespace elf = formats::elf;

/// Stores the low `size` bytes of `value`.
inline void store(std::string &image, uint64_t at, unsigned size, uint64_t value) {
  if (at > image.size() || size > image.size() - at)
    fail("at offset {:#x}: a field to update lies outside the file", at);
  std::memcpy(image.data() + at, &value, size);
}

inline void append(std::string &image, unsigned size, uint64_t value) {
  image.append(reinterpret_cast<const char *>(&value), size);
}

/// One record of an ELF table, to be written.
struct RecordWriter {
  std::string &image;
  uint64_t at;
  bool is64;

  /// A new record of zeros at the end of `image`.
  static RecordWriter add(std::string &image, elf::RecordSize size, bool is64) {
    image.append(size(is64), '\0');
    return {image, image.size() - size(is64), is64};
  }
  const RecordWriter &set(elf::Field field, uint64_t value) const {
    store(image, at + field.at(is64), field.size(is64), value);
    return *this;
  }
};

/// A view that does not keep `image` alive.
inline Bytes viewOf(std::string_view image) {
  return {{reinterpret_cast<const uint8_t *>(image.data()), image.size()}, nullptr};
}

inline std::vector<uint8_t> toVector(std::string_view image) {
  return {image.begin(), image.end()};
}

} // namespace kloupe::assemble::container
