#include "protocol/patch.h"

#include <algorithm>
#include <cstring>

namespace kloupe::protocol {

uint64_t sizeOf(const launch::RangeSet &set) {
  uint64_t total = 0;
  for (const launch::Range &range : set.ranges())
    total += range.end - range.begin;
  return total;
}

Patch Patch::of(launch::RangeSet ranges, std::span<const uint8_t> memory) {
  Patch patch{std::move(ranges)};
  patch.bytes.reserve(sizeOf(patch.ranges));
  for (const launch::Range &range : patch.ranges.ranges())
    patch.bytes.insert(patch.bytes.end(), memory.data() + range.begin, memory.data() + range.end);
  return patch;
}

bool Patch::fits(uint64_t size) const {
  return (ranges.empty() || ranges.ranges().back().end <= size) && sizeOf(ranges) == bytes.size();
}

void Patch::applyTo(std::span<uint8_t> memory) const {
  const uint8_t *next = bytes.data();
  for (const launch::Range &range : ranges.ranges()) {
    std::memcpy(&memory[range.begin], next, range.end - range.begin);
    next += range.end - range.begin;
  }
}

void addDifferences(launch::RangeSet &found, std::span<const uint8_t> before,
                    std::span<const uint8_t> after, uint64_t offset, bool exact) {
  constexpr uint64_t block = 512;
  const uint8_t *old = before.data();
  const uint8_t *now = after.data();
  const uint64_t size = before.size();
  const auto blockDiffers = [&](uint64_t at) {
    return std::memcmp(old + at, now + at, std::min(block, size - at)) != 0;
  };
  for (uint64_t at = 0; at < size; at += block) {
    if (!blockDiffers(at))
      continue;
    uint64_t begin = at;
    while (at < size && blockDiffers(at))
      at += block;
    uint64_t end = std::min(at, size);
    while (old[end - 1] == now[end - 1])
      --end;
    while (begin < end) {
      while (old[begin] == now[begin])
        ++begin;
      uint64_t stop = exact ? begin : end;
      while (stop < end && old[stop] != now[stop])
        ++stop;
      found.add({offset + begin, offset + stop});
      begin = stop;
    }
  }
}

} // namespace kloupe::protocol
