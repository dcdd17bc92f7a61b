// What the direct forms of all Meanings share: reading a Direct's sources from a wave, and writing
// its results. It is inlined in each of them, so that an instruction costs one indirect call.
#pragma once

#include "front/amd/execute/lanes.h"
#include "front/amd/execute/wave.h"
#include "front/amd/meaning/numbers.h"

namespace kloupe::amd::direct {

using Scalars = std::array<uint32_t, place::scalarCount>;
/// Where the low and the high word of a source's lanes are.
using Words = std::array<const uint32_t *, 2>;

template <unsigned bits>
[[gnu::always_inline]] inline uint64_t read(const Scalars &scalars, unsigned index) {
  return bits == 64 ? scalars[index] | uint64_t{scalars[index + 1]} << 32 : scalars[index];
}

template <unsigned bits>
[[gnu::always_inline]] inline void write(Wave &wave, unsigned index, uint64_t value) {
  constexpr size_t bytes = bits == 64 ? 8 : 4;
  std::memcpy(&wave.scalars[index], &value, bytes);
  std::memset(&wave.scalarUnset[index], 0, bytes);
}

/// Of a source that is no vector. Adds its unset bits to `unset`.
template <unsigned bits>
[[gnu::always_inline]] inline uint64_t scalarOf(const Wave &wave, const Direct::Source &source,
                                                uint64_t &unset) {
  unset |= read<bits>(wave.scalarUnset, source.index);
  return read<bits>(wave.scalars, source.index) | int64_t{source.constant};
}

/// `unset` becomes other than zero if the source is unset in a lane of `exec`.
template <unsigned lanes, Type type>
[[gnu::always_inline]] inline Words fetch(Wave &wave, const Direct::Source &source, LaneMask exec,
                                          std::array<Lanes, 2> &copy, uint64_t &unset) {
  constexpr unsigned top = bitsOf(type) == 64;
  Words words{copy[0].data(), copy[1].data()};
  if constexpr (type == Type::Bit)
    return words;
  if (source.isVector) {
    const VectorRegister *from = wave.vectors() + source.index;
    unset |= (from[0].unsetLanes | from[top].unsetLanes) & exec;
    words = {from[0].lanes.data(), from[top].lanes.data()};
  } else {
    const uint64_t value = scalarOf<bitsOf(type)>(wave, source, unset);
    for (unsigned word = 0; word <= top; ++word)
      std::fill_n(copy[word].begin(), lanes, value >> 32 * word);
  }
  if (source.modifiers == 0) [[likely]]
    return words;
  constexpr uint32_t sign = 0x80000000;
  const uint32_t kept = source.modifiers & Direct::absolute ? ~sign : ~0U;
  const uint32_t flipped = source.modifiers & Direct::negate ? sign : 0;
  std::memmove(copy[top].data(), words[top], lanes * sizeof(uint32_t));
  for (unsigned lane = 0; lane < lanes; ++lane)
    copy[top][lane] = (copy[top][lane] & kept) ^ flipped;
  words[top] = copy[top].data();
  return words;
}

} // namespace kloupe::amd::direct
