// What a texture gives at a point: addressing, filters, cube faces and mipmaps.
#pragma once

#include "launch/cuda_descriptors.h"

#include <llvm/ADT/STLFunctionalExtras.h>

#include <optional>
#include <span>

namespace kloupe::engine::ptx {

using launch::TextureDescriptor;
/// Four floats or integers, as bits.
using Channels = std::array<uint32_t, 4>;

struct TextureGeometry {
  unsigned dimensions = 1; ///< Three for a cube map.
  bool isLayered = false;
  bool isCube = false;
};

struct TextureRequest {
  TextureGeometry geometry;
  bool isWhole = false; ///< The coordinates are integers.
  uint32_t layer = 0;
  std::array<double, 3> at{};
  std::array<int32_t, 3> offset{};
  double level = 0;
  /// How the coordinates change along x and y of the picture, which then chooses the level.
  std::optional<std::array<std::array<double, 3>, 2>> gradients;
  /// Give this channel of each of the four texels around the point.
  std::optional<unsigned> gathered;
};

/// Whether the bytes can be those of a texture or surface.
bool isWellFormed(const TextureDescriptor &texture);
inline unsigned channelBytes(const TextureDescriptor &texture) {
  switch (texture.format) {
    using enum launch::TexelFormat;
  case UInt8:
  case Int8:
    return 1;
  case UInt16:
  case Int16:
  case Half:
    return 2;
  case UInt32:
  case Int32:
  case Float:
    return 4;
  }
  return 0;
}
inline unsigned texelBytes(const TextureDescriptor &texture) {
  return channelBytes(texture) * texture.channels;
}
bool isSigned(const TextureDescriptor &texture);
/// Whether `sample` gives floats.
bool givesFloats(const TextureDescriptor &texture);

/// Copies the bytes of the texel at an address.
using TexelReader = llvm::function_ref<void(uint64_t address, std::span<uint8_t> bytes)>;
/// A texel whose weight is zero is not read.
Channels sample(const TextureDescriptor &texture, const TextureRequest &request, TexelReader read);

} // namespace kloupe::engine::ptx
