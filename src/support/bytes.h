// The checked view through which all untrusted bytes are read.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kloupe {

static_assert(std::endian::native == std::endian::little, "kloupe needs a little-endian host");

/// An immutable run of bytes that keeps its storage alive, so it is cheap and safe to copy.
/// A read outside it throws an Error that gives the offset in the file and `what` was expected.
class Bytes {
public:
  Bytes() = default;
  /// A view of `data`, which lives as long as `owner` (null if the caller sees to that).
  Bytes(std::span<const uint8_t> data, std::shared_ptr<const void> owner, uint64_t origin = 0)
      : view(data), storage(std::move(owner)), start(origin) {}
  static Bytes own(std::string data);
  static Bytes own(std::vector<uint8_t> data);

  uint64_t size() const { return view.size(); }
  bool empty() const { return view.empty(); }
  const uint8_t *data() const { return view.data(); }
  std::span<const uint8_t> span() const { return view; }
  std::string_view text() const { return {reinterpret_cast<const char *>(data()), size()}; }
  /// The offset of the first byte in the file, or in the unpacked data, that this was cut from.
  uint64_t origin() const { return start; }

  bool holds(uint64_t at, uint64_t count) const { return at <= size() && count <= size() - at; }
  bool startsWith(std::string_view magic) const { return text().starts_with(magic); }

  Bytes slice(uint64_t at, uint64_t count, std::string_view what) const;
  /// Everything from `at` to the end.
  Bytes from(uint64_t at, std::string_view what) const;
  /// A table of `count` entries; the product is checked for overflow.
  Bytes table(uint64_t at, uint64_t count, uint64_t entrySize, std::string_view what) const;
  /// The text from `at` up to a NUL, which must be there.
  std::string_view cString(uint64_t at, std::string_view what) const;

  template <typename Integer> Integer read(uint64_t at, std::string_view what) const {
    if (!holds(at, sizeof(Integer)))
      truncated(at, sizeof(Integer), what);
    Integer value;
    std::memcpy(&value, data() + at, sizeof value);
    return value;
  }
  uint8_t u8(uint64_t at, std::string_view what) const { return read<uint8_t>(at, what); }
  uint16_t u16(uint64_t at, std::string_view what) const { return read<uint16_t>(at, what); }
  uint32_t u32(uint64_t at, std::string_view what) const { return read<uint32_t>(at, what); }
  uint64_t u64(uint64_t at, std::string_view what) const { return read<uint64_t>(at, what); }

private:
  [[noreturn]] void truncated(uint64_t at, uint64_t count, std::string_view what) const;

  std::span<const uint8_t> view;
  std::shared_ptr<const void> storage;
  uint64_t start = 0;
};

} // namespace kloupe
