#include "device/zeroed.h"

#include <array>
#include <cstring>

#include <sys/mman.h>

namespace kloupe::engine {

void adviseLargePages(std::span<uint8_t> bytes) {
  constexpr size_t largePage = size_t{2} << 20;
  void *start = bytes.data();
  size_t size = bytes.size();
  if (std::align(largePage, largePage, start, size))
    madvise(start, size / largePage * largePage, MADV_HUGEPAGE);
}

Zeroed<uint8_t> copyOf(std::span<const uint8_t> bytes) {
  static constexpr std::array<uint8_t, 4096> zeros{};
  Zeroed<uint8_t> copy(bytes.size());
  copy.expectDense();
  for (size_t at = 0; at < bytes.size(); at += zeros.size())
    if (const size_t size = std::min(zeros.size(), bytes.size() - at);
        std::memcmp(&bytes[at], zeros.data(), size) != 0)
      std::memcpy(copy.data() + at, &bytes[at], size);
  return copy;
}

} // namespace kloupe::engine
