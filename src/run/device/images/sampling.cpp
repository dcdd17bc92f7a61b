// Coordinates to pixels, by "Image Addressing and Filtering" in the OpenCL C specification. The
// axes are independent: each gives one or two taps, and a read is the weighted sum over their
// combinations. The arithmetic is in single precision, as the specification writes it.
#include "device/images/pixel.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace kloupe::engine::images {
namespace {

using launch::Addressing;
using launch::ImageType;

constexpr uint32_t normalizedBit = 0x1;
constexpr uint32_t addressingBits = 0xe;
constexpr uint32_t nearestBit = 0x10;
constexpr uint32_t linearBit = 0x20;

struct Axis {
  int64_t size = 1;
  uint64_t stride = 0;
  bool isLayer = false; ///< An array's index is never normalized, wrapped or filtered.
};

/// In the order of the coordinate's components.
struct Axes {
  std::array<Axis, 3> each;
  size_t count = 0;
};

Axes axesOf(const launch::Image &image) {
  const uint64_t pixel = image.pixelSize();
  const Axis x{int64_t(image.width), pixel};
  const Axis y{int64_t(image.height), image.width * pixel};
  const uint64_t slice = image.height * y.stride;
  const Axis layer{int64_t(image.arraySize), slice, true};
  switch (image.type) {
  case ImageType::Image1DArray:
    return {{x, layer}, 2};
  case ImageType::Image2D:
    return {{x, y}, 2};
  case ImageType::Image2DArray:
    return {{x, y, layer}, 3};
  case ImageType::Image3D:
    return {{x, y, {int64_t(image.depth), slice}}, 3};
  case ImageType::Image1D:
  case ImageType::Image1DBuffer:
    break;
  }
  return {{x}, 1};
}

/// Where one axis samples. An index outside the axis stands for the border colour.
struct Taps {
  std::array<int64_t, 2> index{};
  float fraction = 0; ///< The weight of the second tap.
  bool undefined = false;
};

/// Brings infinities and NaN into a range that converts to an integer, and lies outside any image.
float finite(float value) {
  constexpr float far = 0x1p40F;
  return std::isnan(value) ? -far : std::clamp(value, -far, far);
}

int64_t address(int64_t index, int64_t size, Addressing mode) {
  if (mode == Addressing::Clamp)
    return index;
  if (mode == Addressing::Repeat)
    return (index % size + size) % size;
  return std::clamp<int64_t>(index, 0, size - 1);
}

Taps integerTaps(int64_t index, const Axis &axis, const launch::Sampler &sampler) {
  if (axis.isLayer)
    return {.index = {address(index, axis.size, Addressing::ClampToEdge)}};
  return {.index = {address(index, axis.size, sampler.addressing)},
          .undefined = sampler.addressing == Addressing::None && (index < 0 || index >= axis.size)};
}

/// The coordinate in pixels, after any repeating or mirroring.
float unnormalized(float coordinate, float size, const launch::Sampler &sampler) {
  if (sampler.addressing != Addressing::Repeat && sampler.addressing != Addressing::MirroredRepeat)
    return sampler.normalized ? coordinate * size : coordinate;
  const float s = sampler.normalized ? coordinate : coordinate / size;
  if (sampler.addressing == Addressing::Repeat)
    return (s - std::floor(s)) * size;
  return std::fabs(s - 2 * std::rint(0.5F * s)) * size;
}

Taps floatTaps(float coordinate, const Axis &axis, const launch::Sampler &sampler, bool linear) {
  if (axis.isLayer)
    return integerTaps(int64_t(std::rint(finite(coordinate))), axis, sampler);
  const float u = finite(unnormalized(coordinate, float(axis.size), sampler));
  if (!linear)
    return integerTaps(int64_t(std::floor(u)), axis, sampler);
  // CLK_ADDRESS_NONE only promises that the coordinate is inside; a tap beside it is clamped.
  const float first = std::floor(u - 0.5F);
  return {.index = {address(int64_t(first), axis.size, sampler.addressing),
                    address(int64_t(first) + 1, axis.size, sampler.addressing)},
          .fraction = u - 0.5F - first,
          .undefined = sampler.addressing == Addressing::None && (u < 0 || u > float(axis.size))};
}

/// One combination of taps: bit i of `corner` chooses the tap of axis i.
struct Corner {
  float weight = 1;
  uint64_t offset = 0;
  bool border = false;
};

Corner cornerOf(unsigned corner, const Axes &axes, const std::array<Taps, 3> &taps) {
  Corner result;
  for (size_t i = 0; i < axes.count; ++i) {
    const unsigned second = corner >> i & 1;
    const int64_t index = taps[i].index[second];
    result.weight *= second != 0 ? taps[i].fraction : 1 - taps[i].fraction;
    result.border |= index < 0 || index >= axes.each[i].size;
    result.offset += uint64_t(index) * axes.each[i].stride;
  }
  return result;
}

} // namespace

launch::Sampler decodeSampler(uint32_t bits) {
  const uint32_t mode = uint32_t(Addressing::None) + (bits & addressingBits) / 2;
  return {.normalized = (bits & normalizedBit) != 0,
          .addressing = Addressing(std::min(mode, uint32_t(Addressing::MirroredRepeat))),
          .filter = (bits & linearBit) != 0 ? launch::Filter::Linear : launch::Filter::Nearest};
}

uint32_t encodeSampler(const launch::Sampler &sampler) {
  return (sampler.normalized ? normalizedBit : 0) |
         (uint32_t(sampler.addressing) - uint32_t(Addressing::None)) * 2 |
         (sampler.filter == launch::Filter::Linear ? linearBit : nearestBit);
}

ImageFootprint locate(const launch::Image &image, const ImageCoordinates &at) {
  const Axes axes = axesOf(image);
  ImageFootprint footprint{.count = 1};
  for (size_t i = 0; i < axes.count; ++i) {
    const auto index = int32_t(at.bits[i]);
    if (index < 0 || index >= axes.each[i].size)
      return {.outside = true};
    footprint.offsets[0] += uint64_t(index) * axes.each[i].stride;
  }
  return footprint;
}

Texel read(const launch::Image &image, const uint8_t *pixels, const launch::Sampler *sampler,
           const ImageCoordinates &at, TexelType type, ImageFootprint &footprint) {
  if (sampler == nullptr) {
    footprint = locate(image, at);
    return footprint.outside ? Texel{} : decode(image, pixels + footprint.offsets[0], type);
  }
  footprint = {};
  const Axes axes = axesOf(image);
  const bool linear =
      sampler->filter == launch::Filter::Linear && at.isFloat && type == TexelType::Float;
  std::array<Taps, 3> taps;
  for (size_t i = 0; i < axes.count; ++i) {
    taps[i] = at.isFloat
                  ? floatTaps(std::bit_cast<float>(at.bits[i]), axes.each[i], *sampler, linear)
                  : integerTaps(int32_t(at.bits[i]), axes.each[i], *sampler);
    footprint.outside |= taps[i].undefined;
  }
  if (footprint.outside)
    return {};

  const auto fetch = [&](const Corner &corner) {
    if (corner.border)
      return borderColour(image, type);
    footprint.offsets[footprint.count++] = corner.offset;
    return decode(image, pixels + corner.offset, type);
  };
  if (!linear)
    return fetch(cornerOf(0, axes, taps));

  using Floats = std::array<float, 4>;
  Floats sum{};
  for (unsigned number = 0; number < 1U << axes.count; ++number) {
    const Corner corner = cornerOf(number, axes, taps);
    if (corner.weight == 0)
      continue;
    const auto colour = std::bit_cast<Floats>(fetch(corner));
    for (size_t i = 0; i < sum.size(); ++i)
      sum[i] += corner.weight * colour[i];
  }
  return std::bit_cast<Texel>(sum);
}

} // namespace kloupe::engine::images
