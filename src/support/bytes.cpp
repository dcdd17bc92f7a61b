#include "support/bytes.h"

#include "support/error.h"

namespace kloupe {
namespace {

template <typename Container> Bytes adopt(Container data) {
  auto owner = std::make_shared<const Container>(std::move(data));
  return {{reinterpret_cast<const uint8_t *>(owner->data()), owner->size()}, owner};
}

} // namespace

Bytes Bytes::own(std::string data) { return adopt(std::move(data)); }
Bytes Bytes::own(std::vector<uint8_t> data) { return adopt(std::move(data)); }

Bytes Bytes::slice(uint64_t at, uint64_t count, std::string_view what) const {
  if (!holds(at, count))
    truncated(at, count, what);
  return {view.subspan(at, count), storage, start + at};
}

Bytes Bytes::from(uint64_t at, std::string_view what) const {
  return slice(at, at <= size() ? size() - at : 1, what);
}

Bytes Bytes::table(uint64_t at, uint64_t count, uint64_t entrySize, std::string_view what) const {
  uint64_t total = 0;
  if (__builtin_mul_overflow(count, entrySize, &total))
    fail("at offset {:#x}: {} claims {} entries of {} bytes", start + at, what, count, entrySize);
  return slice(at, total, what);
}

std::string_view Bytes::cString(uint64_t at, std::string_view what) const {
  if (!holds(at, 1))
    truncated(at, 1, what);
  size_t end = text().find('\0', at);
  if (end == std::string_view::npos)
    fail("at offset {:#x}: expected {}, but its final NUL is missing", start + at, what);
  return text().substr(at, end - at);
}

void Bytes::truncated(uint64_t at, uint64_t count, std::string_view what) const {
  fail("at offset {:#x}: expected {} ({} bytes), but the data ends at {:#x}", start + at, what,
       count, start + size());
}

} // namespace kloupe
