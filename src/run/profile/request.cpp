#include "profile/request.h"

#include "support/lanes.h"

#include <algorithm>

namespace kloupe::profile {
namespace {

/// Puts each value after those that are less, which takes no branch that could be mispredicted.
template <size_t most> [[gnu::always_inline]] inline void sortByRank(std::span<uint64_t> values) {
  std::array<int32_t, most> keys{}, ranks{};
  std::ranges::copy(values, keys.begin());
  for (size_t other = 0; other < values.size(); ++other)
    for (size_t index = 0; index < most; ++index)
      ranks[index] += keys[other] < keys[index];
  std::array<uint8_t, most> equals{};
  for (size_t index = 0; index < values.size(); ++index)
    values[ranks[index] + equals[ranks[index]]++] = keys[index];
}

[[gnu::always_inline]] inline void findFootprint(const Request &request, Footprint &footprint) {
  std::array<uint64_t, maxLanes> room;
  size_t lanes = 0;
  uint64_t lowest = UINT64_MAX, last = 0;
  bool isSorted = true;
  forEachLane(request.active, [&](unsigned lane) {
    const uint64_t address = room[lanes++] = request.addresses[lane] & Footprint::addressMask;
    isSorted &= address >= std::exchange(last, address);
    lowest = std::min(lowest, address);
  });
  const std::span<uint64_t> offsets = std::span(room).first(lanes);
  uint64_t bits = 0;
  for (uint64_t &offset : offsets)
    bits |= offset -= lowest;
  if (!isSorted && bits > INT32_MAX)
    std::ranges::sort(offsets);
  else if (!isSorted)
    lanes <= maxLanes / 2 ? sortByRank<maxLanes / 2>(offsets) : sortByRank<maxLanes>(offsets);

  unsigned index = 0;
  Span span{0, request.size};
  footprint.room[0] = span;
  for (const uint64_t offset : offsets.subspan(1)) {
    const bool hasGap = offset > span.end;
    span = {__builtin_unpredictable(hasGap) ? offset : span.begin, offset + request.size};
    footprint.room[index += hasGap] = span;
  }
  footprint.lowest = lowest;
  footprint.count = index + 1;
}

bool isActive(const Request &request, unsigned lane) { return (request.active >> lane & 1) != 0; }

/// Whether each lane asks for what the lane at this distance asks for, if that is active.
bool agreesInPairs(const Request &request, unsigned distance) {
  for (uint64_t rest = request.active; rest != 0; rest &= rest - 1) {
    const unsigned lane = std::countr_zero(rest);
    if (isActive(request, lane ^ distance) &&
        request.addresses[lane] != request.addresses[lane ^ distance])
      return false;
  }
  return true;
}

/// The most words that the lanes need of one bank. Atomics do not share a word.
unsigned deepestBank(const Rules &rules, const Request &request) {
  std::array<uint8_t, maxLanes> depths{};
  const uint64_t lastBank = rules.banks - 1;
  const auto add = [&](uint64_t word, uint64_t endAddress) {
    for (; word * bankBytes < endAddress; ++word)
      ++depths[word & lastBank];
    return word;
  };
  if (request.isAtomic()) {
    forEachLane(request.active, [&](unsigned lane) {
      const uint64_t address = request.addresses[lane] & Footprint::addressMask;
      add(address / bankBytes, address + request.size);
    });
  } else {
    Footprint footprint;
    footprint.find(request);
    uint64_t next = 0;
    for (const Span &span : footprint.spans())
      next = add(std::max(next, (footprint.lowest + span.begin) / bankBytes),
                 footprint.lowest + span.end);
  }
  uint8_t deepest = 0;
  for (const uint8_t depth : depths)
    deepest = std::max(deepest, depth);
  return deepest;
}

/// The units of so many bytes that the spans touch.
uint8_t unitsIn(uint64_t address, std::span<const Span> spans, unsigned unitBytes) {
  const unsigned shift = std::countr_zero(unitBytes);
  unsigned count = 0;
  uint64_t next = 0;
  for (const Span &span : spans) {
    const uint64_t end = ((address + span.end - 1) >> shift) + 1;
    count += end - std::max((address + span.begin) >> shift, next);
    next = end;
  }
  return count;
}

} // namespace

void Footprint::find(const Request &request) { Widest<findFootprint>::choose()(request, *this); }

GlobalCost globalCost(const Rules &rules, uint64_t address, std::span<const Span> spans) {
  unsigned bytes = 0;
  for (const Span &span : spans)
    bytes += span.end - span.begin;
  return {unitsIn(address, spans, rules.sectorBytes),
          static_cast<uint8_t>((bytes + rules.sectorBytes - 1) / rules.sectorBytes),
          unitsIn(address, spans, rules.lineBytes)};
}

// One pass serves as many lanes, in order, as would fill all banks. A wave with more lanes than
// there are banks always goes in two halves, and only the slower of them counts.
LocalCost localCost(const Rules &rules, const Request &request) {
  unsigned together = rules.banks * bankBytes / std::bit_ceil(std::max(request.size, bankBytes));
  if (rules.pairsReads && request.size > bankBytes && !request.writes && !request.isTile &&
      (agreesInPairs(request, 1) || agreesInPairs(request, 2)))
    together *= 2;
  std::array<LocalCost, 2> halves;
  for (unsigned first = 0; first < maxLanes; first += together) {
    Request part = request;
    part.active &= UINT64_MAX >> (maxLanes - together) << first;
    if (part.active == 0)
      continue;
    const unsigned depth = deepestBank(rules, part);
    LocalCost &cost = halves[first / rules.banks];
    cost.passes += depth;
    cost.deepest = std::max(cost.deepest, depth);
    ++cost.fewestPasses;
  }
  return std::ranges::max(halves, {}, &LocalCost::passes);
}

// Each lane signs a slot for its address. Where one with another address has signed over it, it
// tries again.
unsigned contendingLanes(const Request &request) {
  constexpr unsigned slotBits = 12;
  std::array<uint8_t, 1 << slotBits> slots;
  const uint64_t *addresses = request.addresses;
  const auto slotOf = [&](unsigned lane) -> uint8_t & {
    return slots[addresses[lane] * 0x9e3779b97f4a7c15 >> (64 - slotBits)];
  };
  unsigned count = 0;
  for (uint64_t rest = request.active; rest != 0;) {
    forEachLane(rest, [&](unsigned lane) { slotOf(lane) = lane; });
    forEachLane(std::exchange(rest, 0), [&](unsigned lane) {
      const unsigned last = slotOf(lane);
      if (addresses[last] == addresses[lane])
        count += last != lane;
      else
        rest |= uint64_t{1} << lane;
    });
  }
  return count;
}

} // namespace kloupe::profile
