// A texture unit works in fixed point. Coordinates and levels have eight bits after the point, and
// so have the weights of a filter, which share out 256 along z, then x, then y.
#include "front/ptx/texture/sampling.h"

#include "front/ptx/matrix/elements.h"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace kloupe::engine::ptx {
namespace {

using launch::TexelFormat;
using launch::TextureAddressing;
using launch::TextureLevel;
using Colour = std::array<double, 4>;
using Index = std::array<int64_t, 3>;

constexpr int64_t unit = 256;
constexpr unsigned cubeFaces = 6;

bool holdsFloats(const TextureDescriptor &texture) {
  return texture.format == TexelFormat::Half || texture.format == TexelFormat::Float;
}

double largestInteger(const TextureDescriptor &texture, unsigned bits) {
  return powerOfTwo(static_cast<int>(bits) - (isSigned(texture) ? 1 : 0)) - 1;
}

/// The hardware's table has eight significant bits.
double fromSrgb(double value) {
  const double exact = value <= 0.04045 ? value / 12.92 : std::pow((value + 0.055) / 1.055, 2.4);
  return valueOf(Element::BF16, nearest(Element::BF16, exact));
}

double decodeChannel(const TextureDescriptor &texture, uint32_t bits, unsigned channel) {
  if (holdsFloats(texture))
    return valueOf(texture.format == TexelFormat::Half ? Element::F16 : Element::F32, bits);
  const unsigned width = channelBytes(texture) * 8;
  const unsigned unused = 32 - width;
  const double whole = isSigned(texture)
                           ? static_cast<double>(static_cast<int32_t>(bits << unused) >> unused)
                           : static_cast<double>(bits << unused >> unused);
  if (!givesFloats(texture))
    return whole;
  const double value = std::max(whole / largestInteger(texture, width), -1.0);
  return texture.isSrgb && channel < 3 ? fromSrgb(value) : value;
}

/// The border colour is kept in the texture's own format.
double borderChannel(const TextureDescriptor &texture, unsigned channel) {
  const float value = texture.border[channel];
  if (texture.format == TexelFormat::Half)
    return valueOf(Element::F16, nearest(Element::F16, value));
  if (texture.format == TexelFormat::Float || !givesFloats(texture))
    return decodeChannel(texture, std::bit_cast<uint32_t>(value), channel);
  const double largest = largestInteger(texture, channelBytes(texture) * 8);
  const double bounded = std::fmin(std::fmax(value, isSigned(texture) ? -1 : 0), 1);
  return std::ceil(bounded * largest - 0.5) / largest;
}

/// What the filter keeps of a blend.
double rounded(const TextureDescriptor &texture, double value) {
  if (texture.format == TexelFormat::Half)
    return valueOf(Element::F16, nearest(Element::F16, value));
  if (texture.format == TexelFormat::Float)
    return value;
  const double largest = largestInteger(texture, 16);
  return std::floor(value * largest + 0.5) / largest;
}

double roughLength(std::array<double, 3> step) {
  for (double &part : step)
    part = std::isnan(part) ? 0 : std::fabs(part);
  std::ranges::sort(step);
  return step[2] + step[1] * 11 / 32 + step[0] / 4;
}

/// Turns a direction into a point of a face, and gives that face's number.
unsigned projectOnCube(std::array<double, 3> &at) {
  const auto [x, y, z] = at;
  const double largest = std::max({std::fabs(x), std::fabs(y), std::fabs(z)});
  unsigned face = 0;
  if (std::fabs(z) == largest) {
    face = z < 0 ? 5 : 4;
    at = {z < 0 ? -x : x, -y};
  } else if (std::fabs(y) == largest) {
    face = y < 0 ? 3 : 2;
    at = {x, y < 0 ? -z : z};
  } else {
    face = x < 0 ? 1 : 0;
    at = {x < 0 ? z : -z, -y};
  }
  at = {(at[0] / largest + 1) / 2, (at[1] / largest + 1) / 2};
  return face;
}

/// Most fetches take one texel of whole words from inside a single level, and give it as it is.
/// This gives its address, and nothing for any other fetch.
std::optional<uint64_t> plainTexel(const TextureDescriptor &texture,
                                   const TextureRequest &request) {
  if (channelBytes(texture) != sizeof(uint32_t) || texture.levelCount != 1 || request.gathered ||
      request.geometry.isCube || request.geometry.isLayered)
    return std::nullopt;
  const TextureLevel &level = texture.levels[0];
  const bool isExact = request.isWhole || texture.isLinearMemory;
  const bool filters = texture.filtersLinearly && holdsFloats(texture) && !isExact;
  const std::array sizes{level.width, level.height, level.depth};
  Index index{};
  for (size_t axis = 0; axis < request.geometry.dimensions; ++axis) {
    const double at =
        request.at[axis] * (texture.normalizedCoordinates && !isExact ? sizes[axis] : 1);
    if (!(at >= 0 && at < sizes[axis]) || request.offset[axis] != 0)
      return std::nullopt;
    index[axis] = static_cast<int64_t>(at);
    if (filters && at - static_cast<double>(index[axis]) != 0.5)
      return std::nullopt;
  }
  return level.address + (index[2] * level.height + index[1]) * level.rowPitch +
         index[0] * texelBytes(texture);
}

class Sampler {
public:
  Sampler(const TextureDescriptor &descriptor, const TextureRequest &wanted, TexelReader reader)
      : texture(descriptor), request(wanted), read(reader),
        isNormalized(texture.normalizedCoordinates || request.geometry.isCube),
        isExact(request.isWhole || texture.isLinearMemory) {
    slice = std::min(request.layer, std::max(texture.layers, 1U) - 1);
    if (request.geometry.isCube) {
      slice = slice * cubeFaces + projectOnCube(request.at);
      request.geometry.dimensions = 2;
    }
  }

  Colour run() {
    const int64_t place = chooseLevel();
    if (request.gathered)
      return gather(texture.levels[0]);
    const int64_t share = texture.filtersLevels && givesFloats(texture) ? place % unit : 0;
    Colour colour{};
    addLevel(texture.levels[(share == 0 ? place + unit / 2 : place) / unit], unit - share, colour);
    if (share != 0)
      addLevel(texture.levels[place / unit + 1], share, colour);
    if (isBlend)
      for (double &value : colour)
        value = rounded(texture, value);
    return colour;
  }

private:
  static Index sizesOf(const TextureLevel &level) {
    return {level.width, level.height, level.depth};
  }

  int64_t chooseLevel() const {
    if (texture.levelCount == 1)
      return 0;
    double level = request.level;
    if (request.gradients) {
      const Index sizes = sizesOf(texture.levels[0]);
      const auto &[alongX, alongY] = *request.gradients;
      double longest = 0;
      // The hardware looks along both axes of the picture and both diagonals.
      constexpr double diagonal = 11.0 / 16;
      for (const auto &[x, y] :
           {std::pair(1.0, 0.0), {0.0, 1.0}, {diagonal, diagonal}, {diagonal, -diagonal}}) {
        std::array<double, 3> step{};
        for (size_t axis = 0; axis < step.size(); ++axis)
          step[axis] = (x * alongX[axis] + y * alongY[axis]) *
                       (isNormalized ? static_cast<double>(sizes[axis]) : 1);
        longest = std::max(longest, roughLength(step));
      }
      level = std::log2(longest);
    }
    level = std::fmin(std::fmax(level + texture.levelBias, texture.minLevel), texture.maxLevel);
    return static_cast<int64_t>(std::fmin(std::fmax(level, 0), texture.levelCount - 1) * unit);
  }

  /// In 256ths of a texel. For a filter, from the middle of the first texel.
  Index locate(const TextureLevel &level, bool filters) const {
    constexpr double farAway = 0x1p40;
    Index point{};
    for (size_t axis = 0; axis < request.geometry.dimensions; ++axis) {
      double at = std::isnan(request.at[axis]) ? 0 : request.at[axis];
      at = std::clamp(at, -farAway, farAway);
      if (isNormalized && !isExact)
        at = (std::fabs(at) > 4 ? std::fmod(at, 2) + std::copysign(2, at) : at) *
             static_cast<double>(sizesOf(level)[axis]);
      point[axis] = filters ? static_cast<int64_t>(std::floor((at - 0.5) * unit + 0.5))
                            : static_cast<int64_t>(std::floor(at)) * unit;
      point[axis] += request.offset[axis] * unit;
    }
    return point;
  }

  /// Nothing means the border.
  std::optional<int64_t> wrap(size_t axis, int64_t index, int64_t size) const {
    if (index >= 0 && index < size)
      return index;
    const TextureAddressing mode = texture.addressing[axis];
    if (isExact || (mode == TextureAddressing::Border && !request.geometry.isCube))
      return std::nullopt;
    if (mode == TextureAddressing::Clamp || !isNormalized || request.geometry.isCube)
      return std::clamp<int64_t>(index, 0, size - 1);
    const int64_t period = mode == TextureAddressing::Wrap ? size : 2 * size;
    const int64_t within = (index % period + period) % period;
    return within < size ? within : period - 1 - within;
  }

  Colour texel(const TextureLevel &level, Index index) const {
    Colour colour{};
    for (size_t axis = 0; axis < index.size(); ++axis) {
      const std::optional<int64_t> wrapped = wrap(axis, index[axis], sizesOf(level)[axis]);
      for (unsigned channel = 0; !wrapped && !isExact && channel < texture.channels; ++channel)
        colour[channel] = borderChannel(texture, channel);
      if (!wrapped)
        return colour;
      index[axis] = *wrapped;
    }
    std::array<uint8_t, sizeof(Channels)> bytes{};
    read(level.address + ((slice + index[2]) * level.height + index[1]) * level.rowPitch +
             index[0] * texelBytes(texture),
         std::span(bytes).first(texelBytes(texture)));
    for (unsigned channel = 0; channel < texture.channels; ++channel) {
      uint32_t bits = 0;
      std::memcpy(&bits, &bytes[size_t{channel} * channelBytes(texture)], channelBytes(texture));
      colour[channel] = decodeChannel(texture, bits, channel);
    }
    return colour;
  }

  void addLevel(const TextureLevel &level, int64_t share, Colour &sum) {
    const bool filters = texture.filtersLinearly && givesFloats(texture) && !isExact;
    Index point = locate(level, filters);
    for (size_t axis = 0; axis < point.size(); ++axis)
      if (!isExact && texture.addressing[axis] == TextureAddressing::Clamp)
        point[axis] = std::clamp<int64_t>(point[axis], 0, (sizesOf(level)[axis] - 1) * unit);
    for (unsigned corner = 0; corner < (filters ? 1U << request.geometry.dimensions : 1);
         ++corner) {
      int64_t weight = share;
      Index index{};
      for (const size_t axis : {2, 0, 1}) {
        const bool isUpper = (corner >> axis & 1) != 0;
        // A tie goes to the upper texel, except along y in the left column.
        const int64_t half = unit / 2 - (axis == 1 && (corner & 1) == 0 ? 1 : 0);
        const int64_t upper = (weight * (point[axis] & (unit - 1)) + half) / unit;
        weight = isUpper ? upper : weight - upper;
        index[axis] = (point[axis] >> 8) + isUpper;
      }
      if (weight == 0)
        continue;
      const Colour colour = texel(level, index);
      isBlend |= weight != unit;
      for (size_t channel = 0; channel < sum.size(); ++channel)
        sum[channel] = weight == unit
                           ? colour[channel]
                           : sum[channel] + colour[channel] * static_cast<double>(weight) / unit;
    }
  }

  Colour gather(const TextureLevel &level) const {
    const Index point = locate(level, true);
    const auto at = [&](int64_t right, int64_t up) {
      return texel(level, {(point[0] >> 8) + right, (point[1] >> 8) + up})[*request.gathered];
    };
    return {at(0, 1), at(1, 1), at(1, 0), at(0, 0)};
  }

  const TextureDescriptor &texture;
  TextureRequest request;
  TexelReader read;
  bool isNormalized;
  bool isExact; ///< The coordinates name a texel, and there is only zero outside.
  uint64_t slice = 0;
  bool isBlend = false;
};

} // namespace

bool isSigned(const TextureDescriptor &texture) {
  return texture.format >= TexelFormat::Int8 && texture.format <= TexelFormat::Int32;
}

bool givesFloats(const TextureDescriptor &texture) {
  return holdsFloats(texture) || (!texture.readsAsInteger && channelBytes(texture) < 4);
}

bool isWellFormed(const TextureDescriptor &texture) {
  const auto hasTexels = [](const TextureLevel &level) {
    return level.width != 0 && level.height != 0 && level.depth != 0;
  };
  return texelBytes(texture) != 0 && texture.channels <= 4 && texture.levelCount != 0 &&
         texture.levelCount <= TextureDescriptor::maxLevels &&
         std::ranges::all_of(std::span(texture.levels).first(texture.levelCount), hasTexels);
}

Channels sample(const TextureDescriptor &texture, const TextureRequest &request, TexelReader read) {
  if (const std::optional<uint64_t> address = plainTexel(texture, request)) {
    Channels bits{};
    read(*address, {reinterpret_cast<uint8_t *>(bits.data()), texelBytes(texture)});
    return bits;
  }
  const Colour colour = Sampler(texture, request, read).run();
  Channels bits{};
  std::ranges::transform(colour, bits.begin(), [&](double value) {
    return givesFloats(texture) ? std::bit_cast<uint32_t>(static_cast<float>(value))
                                : static_cast<uint32_t>(static_cast<int64_t>(value));
  });
  return bits;
}

} // namespace kloupe::engine::ptx
