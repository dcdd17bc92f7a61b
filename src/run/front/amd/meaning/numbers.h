// Operations on bits and on small formats of floats, which several instructions share.
#pragma once

#include "front/amd/meaning/meaning.h"

#include <bit>
#include <cmath>
#include <cstdint>

namespace kloupe::amd {

constexpr uint64_t lowBits(unsigned count) {
  return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1;
}

/// `width` is from 1 to 64.
constexpr int64_t signExtend(uint64_t value, unsigned width) {
  return static_cast<int64_t>(value << (64 - width)) >> (64 - width);
}

/// A field that reaches past the top of a signed value is filled with its sign.
template <typename Integer> Integer extractField(Integer value, unsigned offset, unsigned width) {
  if (width == 0 || width >= sizeof value * 8)
    return width == 0 ? 0 : value >> offset;
  uint64_t field = static_cast<uint64_t>(value >> offset) & lowBits(width);
  return std::is_signed_v<Integer> ? signExtend(field, width) : field;
}

template <typename Unsigned> Unsigned reverseBits(Unsigned value) {
  // Swaps the halves, then the halves of each half, and so on.
  Unsigned lower = ~Unsigned{0};
  for (unsigned width = sizeof value * 4; width != 0; width /= 2) {
    lower ^= lower << width;
    value = (value >> width & lower) | (value << width & ~lower);
  }
  return value;
}

// These give -1 if there is no such bit.
template <typename Unsigned> int32_t lowestOne(Unsigned value) {
  return value == 0 ? -1 : std::countr_zero(value);
}
template <typename Unsigned> int32_t leadingZeros(Unsigned value) {
  return value == 0 ? -1 : std::countl_zero(value);
}
template <typename Signed> int32_t leadingSignBits(Signed value) {
  return leadingZeros(static_cast<std::make_unsigned_t<Signed>>(value < 0 ? ~value : value));
}

inline float flushed(float value) {
  return std::bit_cast<float>(flushedBits(std::bit_cast<uint32_t>(value)));
}

/// The smaller of the two, where a NaN does not count and -0 is less than 0.
template <typename Real> Real leastNumber(Real a, Real b) {
  return std::isnan(b) || a < b || (a == b && std::signbit(a)) ? a : b;
}
template <typename Real> Real greatestNumber(Real a, Real b) {
  return std::isnan(b) || a > b || (a == b && !std::signbit(a)) ? a : b;
}

inline float fromBfloat(uint32_t bits) { return std::bit_cast<float>(bits << 16); }
inline uint32_t toBfloat(float value) {
  auto bits = std::bit_cast<uint32_t>(value);
  return std::isnan(value) ? bits >> 16 | 0x40 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

/// A float of eight bits.
struct SmallFloat {
  enum class Specials : uint8_t {
    NanAtTop, ///< No infinity; all ones is NaN.
    Ieee,
    NanAtMinusZero ///< No infinity and no -0, as on gfx942.
  };

  unsigned exponentBits;
  unsigned fractionBits;
  int bias;
  Specials specials;

  unsigned width() const { return 1 + exponentBits + fractionBits; }
  float decode(uint32_t bits) const;
  /// To nearest. What is too large becomes infinity or NaN.
  uint32_t encode(float value) const;
  /// Adds the high bits of `random` below the last place, and rounds towards zero.
  uint32_t encodeStochastically(float value, uint32_t random) const;
};

constexpr SmallFloat fp8{4, 3, 7, SmallFloat::Specials::NanAtTop};
constexpr SmallFloat bf8{5, 2, 15, SmallFloat::Specials::Ieee};
constexpr SmallFloat fp8Fnuz{4, 3, 8, SmallFloat::Specials::NanAtMinusZero};
constexpr SmallFloat bf8Fnuz{5, 2, 16, SmallFloat::Specials::NanAtMinusZero};

} // namespace kloupe::amd
