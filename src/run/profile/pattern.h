// What a request costs wherever it lies. Most requests have the pattern of the last one from the
// same place in the code, and telling that is much quicker than finding the cost.
#pragma once

#include "profile/request.h"

#include <bit>
#include <bitset>

namespace kloupe::profile {

class Pattern {
public:
  /// The request has an address for so many lanes.
  template <unsigned lanes>
  [[gnu::always_inline]] bool fits(const Request &request, bool isLocal) const {
    const uint64_t first = firstOf(request);
    uint64_t differs = 0;
    for (size_t lane = 0; lane < lanes; ++lane)
      differs |= (request.addresses[lane] - first - offsets[lane]) & masks[lane];
    return differs == 0 && request.active == active && kindOf(request, isLocal) == kind;
  }
  void learn(const Rules &rules, const Request &request, bool isLocal, unsigned lanes);

  // These take a request that fits, of global memory.
  uint64_t lowestOf(const Request &request) const {
    return (firstOf(request) + toLowest) & Footprint::addressMask;
  }
  GlobalCost globalCostAt(const Rules &rules, uint64_t lowest) {
    const size_t phase = lowest & (rules.lineBytes - 1);
    if (!isKnown[phase]) {
      isKnown[phase] = true;
      globalCosts[phase] = globalCost(rules, lowest, spans());
    }
    return globalCosts[phase];
  }
  std::span<const Span> spans() const { return footprint.spans(); }

  LocalCost cost;          ///< Only for local memory.
  unsigned contending = 0; ///< Only for atomics.

private:
  static uint64_t firstOf(const Request &request) {
    return request.addresses[std::countr_zero(request.active)];
  }
  /// The size, and for local memory the byte in a word.
  static uint32_t kindOf(const Request &request, bool isLocal) {
    return request.size << 8 | (isLocal ? 1 + firstOf(request) % bankBytes : 0);
  }

  // What `fits` reads is small, since a loop may have many accesses.
  uint32_t kind = 0; ///< Zero if nothing fits.
  uint64_t active = 0;
  std::array<int8_t, maxLanes> masks{};    ///< All ones for an active lane.
  std::array<int32_t, maxLanes> offsets{}; ///< From the address of the first active lane.

  uint64_t toLowest = 0; ///< The offset of the lowest address.
  Footprint footprint;
  // By the lowest address within a cache line.
  std::bitset<longestCacheLine> isKnown;
  std::array<GlobalCost, longestCacheLine> globalCosts;
};

} // namespace kloupe::profile
