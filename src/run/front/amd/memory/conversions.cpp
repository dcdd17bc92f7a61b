// What happens to data on its way to and from memory: buffer formats, and atomics.
#include "front/amd/memory/transfer.h"

namespace kloupe::amd {
namespace {

using Number = BufferFormat::Number;
using Element = Transfer::Element;

constexpr std::array<uint8_t, 4> layouts[] = {{},
                                              {8},
                                              {16},
                                              {8, 8},
                                              {32},
                                              {16, 16},
                                              {},
                                              {},
                                              {2, 10, 10, 10},
                                              {10, 10, 10, 2},
                                              {8, 8, 8, 8},
                                              {32, 32},
                                              {16, 16, 16, 16},
                                              {32, 32, 32},
                                              {32, 32, 32, 32}};

/// From gfx10 on, the pairs of a layout and a number type that exist are simply counted.
uint32_t splitFormat(uint32_t unified, unsigned generation) {
  constexpr uint8_t small = 0x3f, all = 0xbf, wide = 0xb0;
  const bool isShort = generation >= 11;
  const uint8_t packedFloats = isShort ? 0x80 : all, tens = isShort ? 0x33 : small;
  const uint8_t numbers[] = {0,    small, all,   small, wide, all,  packedFloats, packedFloats,
                             tens, small, small, wide,  all,  wide, wide};
  for (uint32_t layout = 0, count = 0; layout < std::size(numbers); ++layout)
    for (uint32_t number = 0; number < 8; ++number)
      if ((numbers[layout] >> number & 1) && ++count == unified)
        return layout | number << 4;
  return 0;
}

bool isInteger(Number number) { return number == Number::Uint || number == Number::Sint; }
bool isSigned(Number number) {
  return number != Number::Float && (static_cast<unsigned>(number) & 1) != 0;
}

/// The number that stands for 1.
double unitOf(Number number, unsigned width) {
  return number <= Number::Snorm ? static_cast<double>(lowBits(width - isSigned(number))) : 1;
}

uint32_t toRegister(uint32_t bits, unsigned width, Number number, bool toHalf16) {
  const int64_t integer = isSigned(number) ? signExtend(bits, width) : bits;
  if (isInteger(number) || (number == Number::Float && width == (toHalf16 ? 16 : 32)))
    return integer;
  double value = static_cast<double>(integer) / unitOf(number, width);
  if (number == Number::Float)
    value = width == 16 ? fromHalf(bits) : std::bit_cast<float>(bits);
  else if (number == Number::Snorm)
    value = std::max(value, -1.0);
  return toHalf16 ? toHalf(value) : std::bit_cast<uint32_t>(static_cast<float>(value));
}

uint32_t toMemory(uint32_t bits, unsigned width, Number number, bool isHalf) {
  if (number == Number::Float && width == (isHalf ? 16 : 32))
    return bits;
  double value = isHalf ? fromHalf(bits) : std::bit_cast<float>(bits);
  if (number == Number::Float)
    return width == 16 ? toHalf(value) : std::bit_cast<uint32_t>(static_cast<float>(value));
  if (isInteger(number))
    value = static_cast<double>(isSigned(number) ? signExtend(bits, isHalf ? 16 : 32) : bits);
  const auto most = static_cast<double>(lowBits(width - isSigned(number)));
  const double least = !isSigned(number) ? 0 : number == Number::Snorm ? -most : -most - 1;
  return std::isnan(value) ? 0
                           : std::llrint(std::clamp(value * unitOf(number, width), least, most));
}

template <typename Real> Real applyToFloat(AtomicKind kind, Real old, Real data, Real second) {
  switch (kind) {
  case AtomicKind::Add:
    return old + data;
  case AtomicKind::Min:
    return leastNumber(old, data);
  case AtomicKind::Max:
    return greatestNumber(old, data);
  default:
    return old == second ? data : old;
  }
}

uint64_t applyToInteger(AtomicKind kind, uint64_t old, uint64_t data, uint64_t second,
                        bool isLess) {
  using enum AtomicKind;
  switch (kind) {
  case Swap:
    return data;
  case CompareSwap:
    return old == second ? data : old;
  case Add:
    return old + data;
  case Subtract:
    return old - data;
  case SubtractReversed:
    return data - old;
  case SubtractIfFits:
    return old >= data ? old - data : old;
  case SubtractToZero:
    return old >= data ? old - data : 0;
  case Min:
    return isLess ? old : data;
  case Max:
    return isLess ? data : old;
  case And:
    return old & data;
  case Or:
    return old | data;
  case Xor:
    return old ^ data;
  case MaskOr:
    return (old & ~data) | second;
  case Increment:
    return old >= data ? 0 : old + 1;
  case Decrement:
    return old == 0 || old > data ? data : old - 1;
  case Wrap:
    return old >= data ? old - data : old + second;
  }
  return old;
}

} // namespace

std::optional<BufferFormat> BufferFormat::decode(uint32_t encoded, unsigned generation) {
  if (generation >= 10)
    encoded = splitFormat(encoded, generation);
  const uint32_t layout = encoded & 15, number = encoded >> 4;
  if (layout >= std::size(layouts) || layouts[layout][0] == 0 || number == 6)
    return std::nullopt;
  BufferFormat format{layouts[layout], static_cast<Number>(number)};
  // The hardware converts no channel of 32 bits.
  if (format.widths[0] == 32 && !isInteger(format.number))
    format.number = Number::Float;
  for (unsigned channel = 0; channel < 4; ++channel)
    if (format.widths[channel] == 0)
      format.selects[channel] = channel == 3;
  return format.number == Number::Float && format.widths[0] < 16 ? std::nullopt
                                                                 : std::optional(format);
}

unsigned BufferFormat::bytesFor(unsigned channels) const {
  unsigned bits = 0;
  for (unsigned channel = 0; channel < 4; ++channel)
    if (widths[0] % 8 != 0 || channel < channels ||
        std::any_of(
            selects.begin(), selects.begin() + channels,
            [&](unsigned select) { return select >= 4 + channel; }))
      bits += widths[channel];
  return bits / 8;
}

void BufferFormat::unpack(uint32_t *words, uint32_t *unset, bool toHalves) const {
  const uint32_t one = isInteger(number) ? 1 : toHalves ? 0x3c00 : 0x3f800000;
  std::array<uint32_t, 8> values{0, one}, flags{};
  for (unsigned channel = 0, bit = 0; channel < 4 && widths[channel] != 0;
       bit += widths[channel++]) {
    const uint32_t mask = lowBits(widths[channel]), missing = unset[bit / 32] >> bit % 32 & mask;
    values[4 + channel] =
        toRegister(words[bit / 32] >> bit % 32 & mask, widths[channel], number, toHalves);
    flags[4 + channel] = widths[channel] == 32 || missing == 0 ? missing : ~0U;
  }
  for (unsigned channel = 0; channel < 4; ++channel) {
    words[channel] = values[selects[channel]] & (toHalves ? 0xffff : ~0U);
    unset[channel] = flags[selects[channel]] & (toHalves ? 0xffff : ~0U);
  }
}

void BufferFormat::pack(uint32_t *words, uint32_t *unset, unsigned channels,
                        bool fromHalves) const {
  std::array<uint32_t, 4> values{}, flags{};
  for (unsigned channel = 0, bit = 0; channel < channels && widths[channel] != 0;
       bit += widths[channel++]) {
    const uint32_t mask = lowBits(widths[channel]);
    values[bit / 32] |= (toMemory(words[channel], widths[channel], number, fromHalves) & mask)
                        << bit % 32;
    flags[bit / 32] |= (widths[channel] == 32 || unset[channel] == 0 ? unset[channel] : mask)
                       << bit % 32;
  }
  std::ranges::copy(values, words);
  std::ranges::copy(flags, unset);
}

uint64_t applyAtomic(const Transfer &transfer, uint64_t old, uint64_t data, uint64_t second) {
  auto asFloat = [](uint64_t bits) { return std::bit_cast<float>(static_cast<uint32_t>(bits)); };
  auto asDouble = [](uint64_t bits) { return std::bit_cast<double>(bits); };
  switch (transfer.element) {
  case Element::Float:
    if (transfer.bytes == 4)
      return std::bit_cast<uint32_t>(
          applyToFloat(transfer.atomic, asFloat(old), asFloat(data), asFloat(second)));
    return std::bit_cast<uint64_t>(
        applyToFloat(transfer.atomic, asDouble(old), asDouble(data), asDouble(second)));
  case Element::Halves:
    return toHalf(fromHalf(old) + fromHalf(data)) |
           uint32_t{toHalf(fromHalf(old >> 16) + fromHalf(data >> 16))} << 16;
  case Element::Bfloats:
    return toBfloat(fromBfloat(old) + fromBfloat(data)) |
           toBfloat(fromBfloat(old >> 16) + fromBfloat(data >> 16)) << 16;
  default:
    const unsigned bits = 8 * transfer.bytes;
    return applyToInteger(transfer.atomic, old, data, second,
                          transfer.element == Element::Signed
                              ? signExtend(old, bits) < signExtend(data, bits)
                              : old < data);
  }
}

} // namespace kloupe::amd
