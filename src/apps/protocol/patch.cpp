#include "protocol/patch.h"

#include <algorithm>
#include <cstring>

namespace kloupe::protocol {

namespace {

/// For a few bytes, where calling memcmp would take longer than comparing.
bool differs(const uint8_t *first, const uint8_t *second, uint64_t size) {
  switch (size) {
  case 4:
    return std::memcmp(first, second, 4) != 0;
  case 8:
    return std::memcmp(first, second, 8) != 0;
  case 16:
    return std::memcmp(first, second, 16) != 0;
  default:
    return std::mismatch(first, first + size, second).first != first + size;
  }
}

} // namespace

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
                    std::span<const uint8_t> after, uint64_t offset, uint64_t unit) {
  constexpr uint64_t block = 512;
  const uint8_t *old = before.data();
  const uint8_t *now = after.data();
  const uint64_t size = before.size();
  const auto blockDiffers = [&](uint64_t at) {
    return std::memcmp(old + at, now + at, std::min(block, size - at)) != 0;
  };
  const auto nextDifference = [&](uint64_t from, uint64_t end) -> uint64_t {
    while (from + sizeof from <= end && !differs(old + from, now + from, sizeof from))
      from += sizeof from;
    return std::mismatch(old + from, old + end, now + from).first - old;
  };
  const auto endOfUnit = [&](uint64_t at) {
    return std::min(((offset + at) | (unit - 1)) + 1 - offset, size);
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
      begin = nextDifference(begin, end);
      uint64_t stop = end;
      if (unit != 0) {
        stop = endOfUnit(begin);
        begin -= std::min(begin, (offset + begin) & (unit - 1));
        while (stop < end && differs(old + stop, now + stop, endOfUnit(stop) - stop))
          stop = endOfUnit(stop);
      }
      found.add({offset + begin, offset + stop});
      begin = stop;
    }
  }
}

} // namespace kloupe::protocol
