#include "front/ptx/matrix/elements.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace kloupe::engine::ptx {
namespace {

struct Format {
  std::string_view name;
  unsigned bits;
  unsigned exponentBits = 0;
  unsigned fractionBits = 0;

  int bias() const { return (1 << (exponentBits - 1)) - 1; }
  uint64_t topExponent() const { return (uint64_t{1} << exponentBits) - 1; }
  uint64_t exponentField(uint64_t value) const {
    return value >> (bits - 1 - exponentBits) & topExponent();
  }
};

/// In the order of Element.
constexpr Format formats[] = {{"f16", 16, 5, 10}, {"bf16", 16, 8, 7},  {"tf32", 32, 8, 10},
                              {"f32", 32, 8, 23}, {"f64", 64, 11, 52}, {"e4m3", 8, 4, 3},
                              {"e5m2", 8, 5, 2},  {"s32", 32},         {"s8", 8},
                              {"u8", 8},          {"s4", 4},           {"u4", 4},
                              {"b1", 1}};

const Format &formatOf(Element element) { return formats[static_cast<size_t>(element)]; }

} // namespace

std::optional<Element> findElement(std::string_view word) {
  const Format *found = std::ranges::find(formats, word, &Format::name);
  return found == std::end(formats) ? std::nullopt
                                    : std::optional(static_cast<Element>(found - formats));
}

unsigned bitsOf(Element element) { return formatOf(element).bits; }

int exponentOf(Element element, uint64_t bits) {
  const Format &format = formatOf(element);
  return std::max(static_cast<int>(format.exponentField(bits)), 1) - format.bias();
}

double valueOf(Element element, uint64_t bits) {
  const Format &format = formatOf(element);
  if (element == Element::F64)
    return std::bit_cast<double>(bits);
  if (element == Element::F32)
    return std::bit_cast<float>(static_cast<uint32_t>(bits));
  if (format.name.starts_with('s'))
    return static_cast<int32_t>(bits << (32 - format.bits)) >> (32 - format.bits);
  if (!isFloat(element))
    return static_cast<double>(bits);

  const uint64_t one = uint64_t{1} << format.fractionBits;
  const uint64_t exponent = format.exponentField(bits);
  const uint64_t fraction =
      bits >> (format.bits - 1 - format.exponentBits - format.fractionBits) & (one - 1);
  double size = static_cast<double>(fraction + (exponent == 0 ? 0 : one)) *
                powerOfTwo(exponentOf(element, bits) - static_cast<int>(format.fractionBits));
  // e4m3 has no infinity, and one NaN of each sign.
  if (exponent == format.topExponent() && (element != Element::E4M3 || fraction == one - 1))
    size = fraction == 0 ? std::numeric_limits<double>::infinity()
                         : std::numeric_limits<double>::quiet_NaN();
  return bits >> (format.bits - 1) & 1 ? -size : size;
}

uint64_t nearest(Element element, double value) {
  const Format &format = formatOf(element);
  const uint64_t signBit = uint64_t{1} << (format.bits - 1);
  if (element == Element::F64)
    return std::bit_cast<uint64_t>(value);
  if (std::isnan(value))
    return signBit - 1;
  if (element == Element::F32)
    return std::bit_cast<uint32_t>(static_cast<float>(value));

  const uint64_t sign = std::signbit(value) ? signBit : 0;
  const uint64_t infinity = format.topExponent() << format.fractionBits;
  const int exponent = std::max(std::ilogb(value), 1 - format.bias());
  if (exponent > format.bias())
    return sign | infinity;
  // The leading bit, and any carry from rounding, add to the exponent.
  const double steps = std::nearbyint(std::fabs(value) *
                                      powerOfTwo(static_cast<int>(format.fractionBits) - exponent));
  return sign | ((static_cast<uint64_t>(exponent + format.bias() - 1) << format.fractionBits) +
                 static_cast<uint64_t>(steps));
}

} // namespace kloupe::engine::ptx
