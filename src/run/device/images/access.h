// What the engine asks of src/engine/images: pixel formats, addressing and filtering, as pure
// functions. The engine lowers the builtins, and checks the pixels that an access names.
#pragma once

#include "launch/image.h"

#include <array>
#include <cstdint>

namespace kloupe::engine {

/// Which of read_imagef, read_imagei and read_imageui. The half forms go through Float.
enum class TexelType : uint8_t { Float, Int, UInt };

/// Four floats or integers, as bits. A depth image uses the first.
using Texel = std::array<uint32_t, 4>;

struct ImageCoordinates {
  bool isFloat = false;
  std::array<uint32_t, 4> bits{}; ///< The builtin's coordinate argument, padded with zeros.
};

/// The pixels that an access touched.
struct ImageFootprint {
  /// A coordinate is outside the image where OpenCL leaves that undefined: in a write, a read with
  /// no sampler, or with CLK_ADDRESS_NONE. Nothing was touched, and a read gives zero.
  bool outside = false;
  unsigned count = 0;
  std::array<uint64_t, 8> offsets{}; ///< In bytes. Pixels with a weight of zero are left out.
};

namespace images {

/// Where an image argument's value slot has the width and the height, in 32 bits each.
constexpr uint64_t sizeOffset = 8;

/// From the CLK_* bits of a sampler that is declared in the source.
launch::Sampler decodeSampler(uint32_t bits);
uint32_t encodeSampler(const launch::Sampler &sampler);

/// `sampler` is null for the forms without one.
Texel read(const launch::Image &image, const uint8_t *pixels, const launch::Sampler *sampler,
           const ImageCoordinates &at, TexelType type, ImageFootprint &footprint);

/// The one pixel that a write at `at` changes.
ImageFootprint locate(const launch::Image &image, const ImageCoordinates &at);
/// Converts `value` to the image's format: image.pixelSize() bytes, at most 16.
void encode(const launch::Image &image, const Texel &value, TexelType type, uint8_t *pixel);

} // namespace images
} // namespace kloupe::engine
