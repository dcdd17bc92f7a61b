// Images and samplers. The enumerators have OpenCL's values, so they convert to and from the API's
// constants and to the CLK_* constants that get_image_channel_order and get_image_channel_data_type
// return.
#pragma once

#include <array>
#include <cstdint>

namespace kloupe::launch {

enum class ImageType : uint32_t {
  Image2D = 0x10F1,
  Image3D = 0x10F2,
  Image2DArray = 0x10F3,
  Image1D = 0x10F4,
  Image1DArray = 0x10F5,
  Image1DBuffer = 0x10F6,
};

enum class ChannelOrder : uint32_t {
  R = 0x10B0,
  A,
  RG,
  RA,
  RGB,
  RGBA,
  BGRA,
  ARGB,
  Intensity,
  Luminance,
  Rx,
  RGx,
  RGBx,
  Depth,
  SRGB = 0x10BF,
  SRGBx,
  SRGBA,
  SBGRA,
  ABGR,
};

enum class ChannelType : uint32_t {
  SnormInt8 = 0x10D0,
  SnormInt16,
  UnormInt8,
  UnormInt16,
  UnormShort565,
  UnormShort555,
  UnormInt101010,
  SignedInt8,
  SignedInt16,
  SignedInt32,
  UnsignedInt8,
  UnsignedInt16,
  UnsignedInt32,
  HalfFloat,
  Float,
  UnormInt1010102 = 0x10E0,
};

/// Pixels lie in rows, rows in slices. A slice is a plane of a 3D image or one member of an array.
struct Image {
  ImageType type = ImageType::Image2D;
  ChannelOrder order = ChannelOrder::RGBA;
  ChannelType channelType = ChannelType::Float;
  uint64_t width = 1;
  uint64_t height = 1;    ///< 1 for the 1D types.
  uint64_t depth = 1;     ///< 1 unless the image is 3D.
  uint64_t arraySize = 1; ///< 1 unless the image is an array.

  /// Zero if OpenCL has no such pair of channel order and type.
  uint64_t pixelSize() const;
  uint64_t rowPitch() const { return width * pixelSize(); }
  uint64_t slicePitch() const { return height * rowPitch(); }
  uint64_t byteSize() const { return depth * arraySize * slicePitch(); }
  /// The whole image as the `region` of clEnqueueReadImage.
  std::array<uint64_t, 3> region() const;

  bool operator==(const Image &) const = default;
};

enum class Addressing : uint32_t { None = 0x1130, ClampToEdge, Clamp, Repeat, MirroredRepeat };
enum class Filter : uint32_t { Nearest = 0x1140, Linear };

struct Sampler {
  bool normalized = false;
  Addressing addressing = Addressing::Clamp;
  Filter filter = Filter::Nearest;

  bool operator==(const Sampler &) const = default;
};

} // namespace kloupe::launch
