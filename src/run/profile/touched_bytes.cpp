#include "profile/touched_bytes.h"

#include <bit>

namespace kloupe::profile {

void TouchedBytes::Page::set(size_t word, uint64_t mask) {
  if (count == pageBytes)
    return;
  if (bits.empty())
    bits.resize(pageBytes / 64);
  const uint64_t fresh = mask & ~bits[word];
  if (fresh == 0)
    return;
  bits[word] |= fresh;
  count += std::popcount(fresh);
  if (count == pageBytes)
    bits = std::vector<uint64_t>();
}

void TouchedBytes::add(Span span) {
  while (span.begin < span.end) {
    const uint64_t number = span.begin / pageBytes;
    auto &[known, page] = recent[(number ^ number >> 6 ^ number >> 20) % recent.size()];
    if (!page || known != number) {
      known = number;
      page = &pages[number];
    }
    const uint64_t size = std::min(span.end - span.begin, 64 - span.begin % 64);
    page->set(span.begin % pageBytes / 64, UINT64_MAX >> (64 - size) << span.begin % 64);
    span.begin += size;
  }
}

void TouchedBytes::add(TouchedBytes other) {
  pages.merge(other.pages);
  for (const auto &[number, page] : other.pages) {
    Page &own = pages[number];
    for (size_t word = 0; word < pageBytes / 64; ++word)
      own.set(word, page.bits.empty() ? UINT64_MAX : page.bits[word]);
  }
}

uint64_t TouchedBytes::count() const {
  uint64_t sum = 0;
  for (const auto &[number, page] : pages)
    sum += page.count;
  return sum;
}

} // namespace kloupe::profile
