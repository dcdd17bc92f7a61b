#include "support/large_pages.h"

#include <memory>

#include <sys/mman.h>

namespace kloupe {

void adviseLargePages(std::span<uint8_t> bytes) {
  void *start = bytes.data();
  size_t size = bytes.size();
  if (std::align(largePageSize, largePageSize, start, size))
    madvise(start, size / largePageSize * largePageSize, MADV_HUGEPAGE);
}

void reserveInLargePages(std::vector<uint8_t> &bytes, size_t size) {
  bytes.reserve(size);
  adviseLargePages({bytes.data(), size});
}

} // namespace kloupe
