// OpenCL leaves it undefined to use an integer builtin on a floating-point format or the reverse.
// Here the value is then converted numerically, so that a run is still repeatable.
#include "device/images/pixel.h"

#include "launch/scalar.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <span>
#include <string_view>

namespace kloupe::engine::images {
namespace {

using launch::ChannelOrder;
using launch::ChannelType;

/// A double holds every value of every channel type exactly.
using Colour = std::array<double, 4>;
constexpr size_t alpha = 3;

/// The channels in memory order. 'i' stands for all four components and 'l' for red, green and
/// blue.
std::string_view channelsOf(ChannelOrder order) {
  using enum ChannelOrder;
  switch (order) {
  case R:
  case Rx:
  case Depth:
    return "r";
  case A:
    return "a";
  case RG:
  case RGx:
    return "rg";
  case RA:
    return "ra";
  case RGB:
  case RGBx:
  case SRGB:
  case SRGBx:
    return "rgb";
  case BGRA:
  case SBGRA:
    return "bgra";
  case ARGB:
    return "argb";
  case ABGR:
    return "abgr";
  case Intensity:
    return "i";
  case Luminance:
    return "l";
  case RGBA:
  case SRGBA:
    break;
  }
  return "rgba";
}

size_t componentOf(char channel) {
  return channel == 'g' ? 1 : channel == 'b' ? 2 : channel == 'a' ? alpha : 0;
}

bool isSrgb(ChannelOrder order) {
  using enum ChannelOrder;
  return order == SRGB || order == SRGBx || order == SRGBA || order == SBGRA;
}

double srgbToLinear(double value) {
  return value <= 0.04045 ? value / 12.92 : std::pow((value + 0.055) / 1.055, 2.4);
}

double linearToSrgb(double value) {
  return value < 0.0031308 ? value * 12.92 : 1.055 * std::pow(value, 1 / 2.4) - 0.055;
}

/// How a channel type with one number for each channel is stored.
struct Storage {
  launch::Scalar scalar;
  double lowest = 0; ///< The integers that it holds; both 0 for a floating-point type.
  double highest = 0;
  bool normalized = false;
};

Storage storageOf(ChannelType type) {
  using enum ChannelType;
  using launch::Scalar;
  switch (type) {
  case SnormInt8:
  case SignedInt8:
    return {Scalar::Char, INT8_MIN, INT8_MAX, type == SnormInt8};
  case SnormInt16:
  case SignedInt16:
    return {Scalar::Short, INT16_MIN, INT16_MAX, type == SnormInt16};
  case UnormInt8:
  case UnsignedInt8:
    return {Scalar::UChar, 0, UINT8_MAX, type == UnormInt8};
  case UnormInt16:
  case UnsignedInt16:
    return {Scalar::UShort, 0, UINT16_MAX, type == UnormInt16};
  case SignedInt32:
    return {Scalar::Int, INT32_MIN, INT32_MAX};
  case UnsignedInt32:
    return {Scalar::UInt, 0, UINT32_MAX};
  case HalfFloat:
    return {Scalar::Half};
  default:
    return {Scalar::Float};
  }
}

struct BitField {
  unsigned shift;
  unsigned width;

  uint32_t mask() const { return (1U << width) - 1; }
};

/// Red, green, blue and perhaps alpha, for a type that packs them into one word. Otherwise empty.
std::span<const BitField> packedFields(ChannelType type) {
  static constexpr BitField of565[] = {{11, 5}, {5, 6}, {0, 5}};
  static constexpr BitField of555[] = {{10, 5}, {5, 5}, {0, 5}};
  static constexpr BitField of101010[] = {{20, 10}, {10, 10}, {0, 10}};
  static constexpr BitField of1010102[] = {{22, 10}, {12, 10}, {2, 10}, {0, 2}};
  switch (type) {
  case ChannelType::UnormShort565:
    return of565;
  case ChannelType::UnormShort555:
    return of555;
  case ChannelType::UnormInt101010:
    return of101010;
  case ChannelType::UnormInt1010102:
    return of1010102;
  default:
    return {};
  }
}

/// As convert_T_sat_rte does.
double saturate(double value, double lowest, double highest) {
  return std::isnan(value) ? 0 : std::clamp(std::nearbyint(value), lowest, highest);
}

/// The specification scales in single precision, which decides ties.
double scaled(double value, double factor) { return float(value) * float(factor); }

Texel toTexel(const Colour &colour, TexelType type) {
  Texel texel;
  for (size_t i = 0; i < texel.size(); ++i)
    texel[i] = type == TexelType::Float
                   ? std::bit_cast<uint32_t>(float(colour[i]))
                   : uint32_t(int64_t(saturate(colour[i], INT32_MIN, UINT32_MAX)));
  return texel;
}

double toNumber(uint32_t bits, TexelType type) {
  if (type == TexelType::Float)
    return std::bit_cast<float>(bits);
  return type == TexelType::Int ? double(int32_t(bits)) : double(bits);
}

} // namespace

Texel decode(const launch::Image &image, const uint8_t *pixel, TexelType type) {
  Colour colour = {0, 0, 0, 1};
  if (std::span<const BitField> fields = packedFields(image.channelType); !fields.empty()) {
    uint32_t word = 0;
    std::memcpy(&word, pixel, image.pixelSize());
    for (size_t i = 0; i < fields.size(); ++i)
      colour[i] = double(word >> fields[i].shift & fields[i].mask()) / fields[i].mask();
    return toTexel(colour, type);
  }
  const Storage storage = storageOf(image.channelType);
  const unsigned size = launch::sizeOf(storage.scalar);
  for (char channel : channelsOf(image.order)) {
    double value = launch::loadNumber(storage.scalar, pixel);
    pixel += size;
    if (storage.normalized)
      value = std::max(value / storage.highest, -1.0);
    if (channel != 'a' && isSrgb(image.order))
      value = srgbToLinear(value);
    if (channel == 'i' || channel == 'l')
      colour = {value, value, value, channel == 'i' ? value : 1};
    else
      colour[componentOf(channel)] = value;
  }
  return toTexel(colour, type);
}

void encode(const launch::Image &image, const Texel &value, TexelType type, uint8_t *pixel) {
  if (std::span<const BitField> fields = packedFields(image.channelType); !fields.empty()) {
    uint32_t word = 0;
    for (size_t i = 0; i < fields.size(); ++i) {
      const double highest = fields[i].mask();
      word |= uint32_t(saturate(scaled(toNumber(value[i], type), highest), 0, highest))
              << fields[i].shift;
    }
    std::memcpy(pixel, &word, image.pixelSize());
    return;
  }
  std::memset(pixel, 0, image.pixelSize());
  const Storage storage = storageOf(image.channelType);
  for (char channel : channelsOf(image.order)) {
    double number = toNumber(value[componentOf(channel)], type);
    if (channel != 'a' && isSrgb(image.order))
      number = linearToSrgb(number);
    if (storage.normalized)
      number = scaled(number, storage.highest);
    if (!launch::isFloating(storage.scalar))
      number = saturate(number, storage.lowest, storage.highest);
    launch::storeNumber(storage.scalar, number, pixel);
    pixel += launch::sizeOf(storage.scalar);
  }
}

Texel borderColour(const launch::Image &image, TexelType type) {
  using enum ChannelOrder;
  const ChannelOrder order = image.order;
  const bool opaque =
      order == R || order == RG || order == RGB || order == Luminance || order == SRGB;
  return toTexel({0, 0, 0, opaque ? 1.0 : 0.0}, type);
}

} // namespace kloupe::engine::images
