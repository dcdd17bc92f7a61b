#include "front/amd/meaning/numbers.h"

#include <algorithm>

namespace kloupe::amd {
namespace {

using Specials = SmallFloat::Specials;

/// `bump` is what to add, in units of the last place, before rounding down. Negative: to nearest.
uint32_t encodeAs(const SmallFloat &format, float value, double bump) {
  const uint32_t signBit = 1U << (format.width() - 1), top = signBit - 1;
  const uint32_t infinity = lowBits(format.exponentBits) << format.fractionBits;
  const bool hasMinusZero = format.specials != Specials::NanAtMinusZero;
  const uint32_t sign = std::signbit(value) ? signBit : 0;
  const uint32_t nan = hasMinusZero ? sign | top : signBit;
  if (std::isnan(value))
    return nan;
  double magnitude = std::min<double>(std::abs(value), 0x1p40);
  int exponent = std::max(magnitude == 0 ? -128 : std::ilogb(magnitude), 1 - format.bias);
  double units = std::ldexp(magnitude, static_cast<int>(format.fractionBits) - exponent);
  auto code = static_cast<uint32_t>(bump < 0 ? units - std::remainder(units, 1.0) : units + bump) +
              ((exponent + format.bias - 1) << format.fractionBits);
  if (format.specials == Specials::Ieee)
    return sign | std::min(code, infinity);
  if (code > top)
    return nan;
  return code == 0 && !hasMinusZero ? 0 : sign | code;
}

} // namespace

float SmallFloat::decode(uint32_t bits) const {
  const uint32_t signBit = 1U << (width() - 1), magnitude = bits & (signBit - 1);
  const float sign = bits & signBit ? -1 : 1;
  const uint32_t exponent = magnitude >> fractionBits, fraction = bits & lowBits(fractionBits);
  if ((specials == Specials::NanAtTop && magnitude == signBit - 1) ||
      (specials == Specials::NanAtMinusZero && magnitude == 0 && sign < 0))
    return NAN;
  if (specials == Specials::Ieee && exponent == lowBits(exponentBits))
    return fraction == 0 ? sign * INFINITY : NAN;
  return sign * std::ldexp(static_cast<float>(fraction + (exponent != 0 ? 1U << fractionBits : 0)),
                           static_cast<int>(std::max(exponent, 1U) - fractionBits) - bias);
}

uint32_t SmallFloat::encode(float value) const { return encodeAs(*this, value, -1); }

uint32_t SmallFloat::encodeStochastically(float value, uint32_t random) const {
  return encodeAs(*this, value, std::ldexp(random, -32));
}

} // namespace kloupe::amd
