#include "device/zeroed.h"

#include <sys/mman.h>

namespace kloupe::engine {

void adviseLargePages(std::span<uint8_t> bytes) {
  constexpr size_t largePage = size_t{2} << 20;
  void *start = bytes.data();
  size_t size = bytes.size();
  if (std::align(largePage, largePage, start, size))
    madvise(start, size / largePage * largePage, MADV_HUGEPAGE);
}

} // namespace kloupe::engine
