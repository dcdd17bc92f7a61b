// Loops over a wave's lanes, written so that the compiler makes vector code of them.
#pragma once

#include "front/amd/meaning/meaning.h"
#include "support/lanes.h"

#include <cstring>

namespace kloupe::amd {

/// `lanes` is the size of the wave.
template <typename Visit>
[[gnu::always_inline]] inline void forAllLanes(unsigned lanes, Visit visit) {
  for (size_t first = 0; first < lanes; first += blockLanes)
    for (size_t lane = 0; lane < blockLanes; ++lane)
      visit(first + lane);
}

/// The lanes that are not zero.
[[gnu::always_inline]] inline LaneMask maskOf(const Lanes &bits, unsigned lanes) {
  LaneMask mask = 0;
  for (size_t first = 0; first < lanes; first += blockLanes) {
    uint32_t block = 0;
    for (size_t lane = 0; lane < blockLanes; ++lane)
      block |= laneBits[lane] & (bits[first + lane] != 0 ? UINT32_MAX : 0);
    mask |= LaneMask{block} << first;
  }
  return mask;
}

/// The reverse.
[[gnu::always_inline]] inline void spread(LaneMask mask, Lanes &bits, unsigned lanes) {
  for (size_t first = 0; first < lanes; first += blockLanes)
    for (size_t lane = 0; lane < blockLanes; ++lane)
      bits[first + lane] = (static_cast<uint32_t>(mask >> first) & laneBits[lane]) != 0;
}

[[gnu::always_inline]] inline void merge(uint32_t *__restrict to, const uint32_t *__restrict from,
                                         LaneMask mask) {
  for (; mask != 0; mask >>= blockLanes, to += blockLanes, from += blockLanes) {
    const auto block = static_cast<uint32_t>(mask);
    if (block == UINT32_MAX) {
      std::memcpy(to, from, blockLanes * sizeof *to);
      continue;
    }
    for (size_t lane = 0; lane < blockLanes; ++lane) {
      const uint32_t chosen = (block & laneBits[lane]) != 0 ? UINT32_MAX : 0;
      to[lane] = (from[lane] & chosen) | (to[lane] & ~chosen);
    }
  }
}

} // namespace kloupe::amd
