// Textures, surfaces and tensor maps as a PTX kernel finds them in device memory. CUDA keeps their
// bytes opaque, so these layouts are kloupe's own. Enumerators have the driver API's values.
#pragma once

#include <array>
#include <cstdint>

namespace kloupe::launch {

/// CUarray_format.
enum class TexelFormat : uint8_t {
  UInt8 = 0x01,
  UInt16 = 0x02,
  UInt32 = 0x03,
  Int8 = 0x08,
  Int16 = 0x09,
  Int32 = 0x0a,
  Half = 0x10,
  Float = 0x20,
};
/// CUaddress_mode.
enum class TextureAddressing : uint8_t { Wrap, Clamp, Mirror, Border };

/// The texels of one mipmap level. Rows make a slice: a plane of a 3D texture, a layer, or a face
/// of a cube map, whose six faces follow each other within each layer.
struct TextureLevel {
  uint64_t address = 0; ///< In device memory.
  uint64_t rowPitch = 0;
  uint32_t width = 1;
  uint32_t height = 1;
  uint32_t depth = 1; ///< 1 unless the texture is 3D.
  uint32_t unused = 0;
};

/// The handle of a texture or surface object is the device address of one of these. A `.texref` or
/// `.surfref` variable is one.
struct TextureDescriptor {
  static constexpr uint32_t textureMark = 0x7865546b;
  static constexpr uint32_t surfaceMark = 0x7275536b;
  static constexpr unsigned maxLevels = 18;

  uint32_t mark = textureMark;
  TexelFormat format = TexelFormat::Float;
  uint8_t channels = 1; ///< 1, 2 or 4.
  uint8_t levelCount = 1;
  uint8_t isLinearMemory = 0; ///< CU_RESOURCE_TYPE_LINEAR: no filter, and zero outside.
  std::array<TextureAddressing, 3> addressing{};
  uint8_t filtersLinearly = 0;
  uint8_t filtersLevels = 0;         ///< The mipmap filter mode is linear.
  uint8_t normalizedCoordinates = 0; ///< CU_TRSF_NORMALIZED_COORDINATES.
  uint8_t readsAsInteger = 0;        ///< CU_TRSF_READ_AS_INTEGER, or cudaReadModeElementType.
  uint8_t isSrgb = 0;
  uint32_t layers = 0; ///< Zero if it is not layered. For a cube map, the number of cubes.
  float levelBias = 0;
  float minLevel = 0;
  float maxLevel = 0;
  std::array<float, 4> border{};
  std::array<TextureLevel, maxLevels> levels{};
};

/// CUtensorMapDataType.
enum class TensorElement : uint8_t {
  UInt8,
  UInt16,
  UInt32,
  Int32,
  UInt64,
  Int64,
  Half,
  Float,
  Double,
  BFloat16,
  FloatFlushed,
  TensorFloat,
  TensorFloatFlushed,
};

/// The 128 bytes of a CUtensorMap. Index 0 is the innermost dimension. No field marks the map as
/// valid, since a kernel may build one from zeros with `tensormap.replace`.
struct TensorMap {
  static constexpr unsigned maxRank = 5;
  static constexpr unsigned alignment = 64;
  static constexpr uint64_t hostMark = 0x70616d726f736e54;

  uint64_t address = 0;
  std::array<uint64_t, maxRank - 1> strides{}; ///< In bytes, of dimensions 1 and up.
  std::array<uint32_t, maxRank> sizes{};       ///< In elements.
  std::array<uint32_t, maxRank> box{};         ///< For im2col: the channels, then the pixels.
  std::array<uint32_t, maxRank> elementStrides{};
  uint8_t rankLessOne = 0;
  TensorElement element = TensorElement::UInt8;
  uint8_t interleave = 0;   ///< CUtensorMapInterleave.
  uint8_t swizzle = 0;      ///< CUtensorMapSwizzle.
  uint8_t fillsWithNan = 0; ///< CUtensorMapFloatOOBfill.
  uint8_t isIm2col = 0;
  std::array<int16_t, maxRank - 2> lowerCorner{};
  std::array<int16_t, maxRank - 2> upperCorner{};
  uint16_t unused = 0;
  /// `hostMark` if the host made it. A replay on a GPU finds the maps by this, to encode them anew.
  uint64_t mark = 0;
};
static_assert(sizeof(TensorMap) == 128);

} // namespace kloupe::launch
