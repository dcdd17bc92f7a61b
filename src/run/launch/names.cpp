#include "launch/names.h"

namespace kloupe::launch {

template <> std::span<const Named<Access>> namesOf() {
  using enum Access;
  static constexpr Named<Access> names[] = {
      {ReadWrite, "read_write"}, {ReadOnly, "read_only"}, {WriteOnly, "write_only"}};
  return names;
}

template <> std::span<const Named<ImageType>> namesOf() {
  using enum ImageType;
  static constexpr Named<ImageType> names[] = {
      {Image1D, "1d"}, {Image1DArray, "1d_array"}, {Image1DBuffer, "1d_buffer"},
      {Image2D, "2d"}, {Image2DArray, "2d_array"}, {Image3D, "3d"}};
  return names;
}

template <> std::span<const Named<ChannelOrder>> namesOf() {
  using enum ChannelOrder;
  static constexpr Named<ChannelOrder> names[] = {{R, "R"},
                                                  {A, "A"},
                                                  {RG, "RG"},
                                                  {RA, "RA"},
                                                  {RGB, "RGB"},
                                                  {RGBA, "RGBA"},
                                                  {BGRA, "BGRA"},
                                                  {ARGB, "ARGB"},
                                                  {ABGR, "ABGR"},
                                                  {Intensity, "INTENSITY"},
                                                  {Luminance, "LUMINANCE"},
                                                  {Rx, "Rx"},
                                                  {RGx, "RGx"},
                                                  {RGBx, "RGBx"},
                                                  {Depth, "DEPTH"},
                                                  {SRGB, "sRGB"},
                                                  {SRGBx, "sRGBx"},
                                                  {SRGBA, "sRGBA"},
                                                  {SBGRA, "sBGRA"}};
  return names;
}

template <> std::span<const Named<ChannelType>> namesOf() {
  using enum ChannelType;
  static constexpr Named<ChannelType> names[] = {{SnormInt8, "SNORM_INT8"},
                                                 {SnormInt16, "SNORM_INT16"},
                                                 {UnormInt8, "UNORM_INT8"},
                                                 {UnormInt16, "UNORM_INT16"},
                                                 {UnormShort565, "UNORM_SHORT_565"},
                                                 {UnormShort555, "UNORM_SHORT_555"},
                                                 {UnormInt101010, "UNORM_INT_101010"},
                                                 {UnormInt1010102, "UNORM_INT_101010_2"},
                                                 {SignedInt8, "SIGNED_INT8"},
                                                 {SignedInt16, "SIGNED_INT16"},
                                                 {SignedInt32, "SIGNED_INT32"},
                                                 {UnsignedInt8, "UNSIGNED_INT8"},
                                                 {UnsignedInt16, "UNSIGNED_INT16"},
                                                 {UnsignedInt32, "UNSIGNED_INT32"},
                                                 {HalfFloat, "HALF_FLOAT"},
                                                 {Float, "FLOAT"}};
  return names;
}

template <> std::span<const Named<Addressing>> namesOf() {
  using enum Addressing;
  static constexpr Named<Addressing> names[] = {{None, "none"},
                                                {ClampToEdge, "clamp_to_edge"},
                                                {Clamp, "clamp"},
                                                {Repeat, "repeat"},
                                                {MirroredRepeat, "mirrored_repeat"}};
  return names;
}

template <> std::span<const Named<Filter>> namesOf() {
  using enum Filter;
  static constexpr Named<Filter> names[] = {{Nearest, "nearest"}, {Linear, "linear"}};
  return names;
}

unsigned axesOf(ImageType type) {
  if (type == ImageType::Image3D)
    return 3;
  return type == ImageType::Image2D || type == ImageType::Image2DArray ? 2 : 1;
}

bool isArray(ImageType type) {
  return type == ImageType::Image1DArray || type == ImageType::Image2DArray;
}

Scalar storageOf(ChannelType type) {
  using enum ChannelType;
  switch (type) {
  case SnormInt8:
  case SignedInt8:
    return Scalar::Char;
  case UnormInt8:
  case UnsignedInt8:
    return Scalar::UChar;
  case SnormInt16:
  case SignedInt16:
    return Scalar::Short;
  case UnormInt16:
  case UnsignedInt16:
  case UnormShort565:
  case UnormShort555:
    return Scalar::UShort;
  case SignedInt32:
    return Scalar::Int;
  case HalfFloat:
    return Scalar::Half;
  case Float:
    return Scalar::Float;
  default:
    return Scalar::UInt;
  }
}

} // namespace kloupe::launch
