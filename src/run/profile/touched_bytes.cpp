#include "profile/touched_bytes.h"

#include "support/lanes.h"

namespace kloupe::profile {

void TouchedBytes::Page::note(uint64_t fresh) {
  count += fresh;
  if (count == pageBytes)
    bits = std::vector<uint64_t>();
}

[[gnu::always_inline]] inline TouchedBytes::Page &TouchedBytes::pageAt(uint64_t number) {
  auto &[known, page] = recent[(number ^ number >> 6 ^ number >> 20) % recent.size()];
  if (!page || known != number) {
    known = number;
    page = &pages[number];
    if (page->count == 0)
      page->bits.resize(pageBytes / 64);
  }
  return *page;
}

[[gnu::always_inline]] inline void TouchedBytes::addSpans(TouchedBytes &touched, uint64_t address,
                                                          std::span<const Span> spans) {
  auto span = spans.begin();
  for (uint64_t at = address + span->begin; span != spans.end();) {
    Page &page = touched.pageAt(at / pageBytes);
    uint64_t *bits = page.count == pageBytes ? nullptr : page.bits.data();
    uint64_t fresh = 0;
    for (const uint64_t pageEnd = (at / pageBytes + 1) * pageBytes; at < pageEnd;) {
      const uint64_t end = address + span->end;
      const uint64_t size = std::min(end - at, bits ? 64 - at % 64 : pageEnd - at);
      if (bits) {
        const uint64_t mask = UINT64_MAX >> (64 - size) << at % 64;
        uint64_t &word = bits[at % pageBytes / 64];
        fresh += std::popcount(mask & ~word);
        word |= mask;
      }
      if ((at += size) != end)
        continue;
      if (++span == spans.end())
        break;
      at = address + span->begin;
    }
    if (fresh != 0)
      page.note(fresh);
  }
}

void TouchedBytes::add(uint64_t address, std::span<const Span> spans) {
  Widest<addSpans>::choose()(*this, address, spans);
}

void TouchedBytes::add(TouchedBytes other) {
  pages.merge(other.pages);
  for (const auto &[number, page] : other.pages) {
    Page &own = pages[number];
    uint64_t fresh = 0;
    for (size_t word = 0; word < own.bits.size(); ++word) {
      const uint64_t mask = page.bits.empty() ? UINT64_MAX : page.bits[word];
      fresh += std::popcount(mask & ~own.bits[word]);
      own.bits[word] |= mask;
    }
    own.note(fresh);
  }
}

uint64_t TouchedBytes::count() const {
  uint64_t sum = 0;
  for (const auto &[number, page] : pages)
    sum += page.count;
  return sum;
}

} // namespace kloupe::profile
