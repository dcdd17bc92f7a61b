// Arrays: device memory in rows, which textures and surfaces read.
#pragma once

#include "cuda/library/handles.h"
#include "launch/cuda_descriptors.h"

namespace kloupe::cuda {

struct Texel {
  launch::TexelFormat format = launch::TexelFormat::UInt8;
  unsigned channels = 1;

  uint64_t size() const;
  /// From a CUarray_format.
  static Texel of(int format, unsigned channels);
};

/// cudaChannelFormatDesc.
struct ChannelFormat {
  std::array<int, 4> bits{};
  int kind = 0;

  Texel texel() const;
};

struct Array {
  static constexpr const char *noun = "array";
  static constexpr unsigned layered = 1;
  static constexpr unsigned cubeMap = 4;

  Handle handle = 0;
  Extent extent; ///< In texels, as it was asked for: 0 in the dimensions that it lacks.
  Texel texel;
  unsigned flags = 0;
  Address address = 0;

  /// In bytes, rows and slices.
  Extent whole() const;
  /// The end of a copy that starts at `corner`, whose width is in bytes. Refuses one that leaves
  /// the array.
  End endAt(Extent corner, Extent size) const;
};

struct MipmappedArray {
  static constexpr const char *noun = "mipmapped array";

  Handle handle = 0;
  std::vector<std::shared_ptr<Array>> levels;
};

} // namespace kloupe::cuda
