#include "cuda/library/arrays.h"

#include "cuda/library/memory.h"

namespace kloupe::cuda {
namespace {

using launch::TexelFormat;

constexpr uint64_t longestSide = 131072;

struct FormatRow {
  TexelFormat format;
  int kind; ///< cudaChannelFormatKind: signed, unsigned or float.
  int bits;
};

constexpr FormatRow formats[] = {
    {TexelFormat::Int8, 0, 8},  {TexelFormat::Int16, 0, 16},  {TexelFormat::Int32, 0, 32},
    {TexelFormat::UInt8, 1, 8}, {TexelFormat::UInt16, 1, 16}, {TexelFormat::UInt32, 1, 32},
    {TexelFormat::Half, 2, 16}, {TexelFormat::Float, 2, 32},
};

const FormatRow &rowOf(TexelFormat format) {
  return *std::ranges::find(formats, format, &FormatRow::format);
}

ChannelFormat channelFormatOf(const Texel &texel) {
  ChannelFormat result{.kind = rowOf(texel.format).kind};
  std::fill_n(result.bits.begin(), texel.channels, rowOf(texel.format).bits);
  return result;
}

/// CUDA_ARRAY_DESCRIPTOR.
struct FlatDescription {
  size_t width;
  size_t height;
  int format;
  unsigned channels;
};

/// CUDA_ARRAY3D_DESCRIPTOR.
struct Description {
  Extent extent;
  int format;
  unsigned channels;
  unsigned flags;
};

std::shared_ptr<Array> makeArray(Extent extent, Texel texel, unsigned flags) {
  require(extent.width != 0 && std::max({extent.width, extent.height, extent.depth}) <= longestSide,
          "a side is 0 or too long");
  require((flags & Array::cubeMap) == 0 ||
              (extent.width == extent.height && extent.depth != 0 && extent.depth % 6 == 0),
          "a cube map needs square faces, six to a layer");
  Array array{.extent = extent, .texel = texel, .flags = flags};
  const Extent whole = array.whole();
  array.address =
      allocate(MemoryKind::Array, {.size = whole.width * whole.height * whole.depth}).block.address;
  return handles<Array>().add(array);
}

void destroyArray(Handle handle) {
  synchronize(currentContext());
  release(handles<Array>().remove(handle)->address, MemoryKind::Array);
}

Handle makeMipmaps(Extent extent, Texel texel, unsigned levels, unsigned flags) {
  const bool hasLayers = (flags & (Array::layered | Array::cubeMap)) != 0;
  const unsigned most =
      std::bit_width(std::max({extent.width, extent.height, hasLayers ? 1 : extent.depth}));
  const auto halved = [](uint64_t side) { return side > 1 ? side / 2 : side; };
  MipmappedArray made;
  do {
    made.levels.push_back(makeArray(extent, texel, flags));
    extent = {halved(extent.width), halved(extent.height),
              hasLayers ? extent.depth : halved(extent.depth)};
  } while (made.levels.size() < std::min(levels, most));
  return handles<MipmappedArray>().add(made)->handle;
}

void destroyMipmaps(Handle handle) {
  const auto mipmaps = handles<MipmappedArray>().remove(handle);
  for (const auto &level : mipmaps->levels)
    destroyArray(level->handle);
}

} // namespace

uint64_t Texel::size() const { return uint64_t{channels} * rowOf(format).bits / 8; }

Texel Texel::of(int format, unsigned channels) {
  const auto *row = std::ranges::find(
      formats, format, [](const FormatRow &it) { return static_cast<int>(it.format); });
  if (row == std::end(formats))
    refuseUnsupported(fmt::format("with format {:#x}", format));
  require(channels == 1 || channels == 2 || channels == 4, "a texel has 1, 2 or 4 channels");
  return {row->format, channels};
}

Texel ChannelFormat::texel() const {
  if (kind > 3)
    refuseUnsupported(fmt::format("with channel format kind {}", kind));
  for (const FormatRow &row : formats)
    for (const unsigned channels : {1, 2, 4})
      if (row.kind == kind && channelFormatOf({row.format, channels}).bits == bits)
        return {row.format, channels};
  refuse(Status::InvalidChannelDescriptor, "a texel has 1, 2 or 4 channels of one size");
}

Extent Array::whole() const {
  return {extent.width * texel.size(), std::max<uint64_t>(extent.height, 1),
          std::max<uint64_t>(extent.depth, 1)};
}

End Array::endAt(Extent corner, Extent size) const {
  const Extent all = whole();
  const auto fits = [](uint64_t start, uint64_t count, uint64_t room) {
    return start <= room && count <= room - start;
  };
  if (!fits(corner.width, size.width, all.width) || !fits(corner.height, size.height, all.height) ||
      !fits(corner.depth, size.depth, all.depth))
    refuse(Status::InvalidValue,
           "{} bytes by {} by {}, from ({}, {}, {}), leave the array of {} bytes by {} by {}",
           size.width, size.height, size.depth, corner.width, corner.height, corner.depth,
           all.width, all.height, all.depth);
  const uint64_t slice = all.width * all.height;
  return {address + corner.depth * slice + corner.height * all.width + corner.width, all.width,
          slice};
}

KLOUPE_PLAIN_ENTRY(cudaCreateChannelDesc, [](int x, int y, int z, int w, int kind) {
  return ChannelFormat{{x, y, z, w}, kind};
});

KLOUPE_ENTRY(cuArrayCreate_v2, Context, [](Handle *made, const FlatDescription *wanted) {
  const FlatDescription &it = given(wanted);
  given(made) = makeArray({it.width, it.height, 0}, Texel::of(it.format, it.channels), 0)->handle;
});
KLOUPE_ENTRY(cuArray3DCreate_v2, Context, [](Handle *made, const Description *wanted) {
  const Description &it = given(wanted);
  given(made) = makeArray(it.extent, Texel::of(it.format, it.channels), it.flags)->handle;
});
KLOUPE_ENTRY(cudaMalloc3DArray, Context,
             [](Handle *made, const ChannelFormat *format, Extent extent, unsigned flags) {
               given(made) = makeArray(extent, given(format).texel(), flags)->handle;
             });
KLOUPE_ENTRY(cudaMallocArray, Context,
             [](Handle *made, const ChannelFormat *format, size_t width, size_t height,
                unsigned flags) {
               body_cudaMalloc3DArray(made, format, {width, height, 0}, flags);
             });
KLOUPE_ENTRY(cuArrayDestroy, Context, destroyArray);
KLOUPE_ENTRY(cudaFreeArray, Context, [](Handle array) {
  if (array != 0)
    destroyArray(array);
});

KLOUPE_ENTRY(cuArrayGetDescriptor_v2, Context, [](FlatDescription *result, Handle handle) {
  const Array &it = *handles<Array>().get(handle);
  given(result) = {it.extent.width, it.extent.height, static_cast<int>(it.texel.format),
                   it.texel.channels};
});
KLOUPE_ENTRY(cuArray3DGetDescriptor_v2, Context, [](Description *result, Handle handle) {
  const Array &it = *handles<Array>().get(handle);
  given(result) = {it.extent, static_cast<int>(it.texel.format), it.texel.channels, it.flags};
});
KLOUPE_ENTRY(cudaArrayGetInfo, Context,
             [](ChannelFormat *format, Extent *extent, unsigned *flags, Handle handle) {
               const Array &it = *handles<Array>().get(handle);
               offer(format, channelFormatOf(it.texel));
               offer(extent, it.extent);
               offer(flags, it.flags);
             });
KLOUPE_ENTRY(cudaGetChannelDesc, Context, [](ChannelFormat *format, Handle array) {
  given(format) = channelFormatOf(handles<Array>().get(array)->texel);
});

KLOUPE_ENTRY(cuMipmappedArrayCreate, Context,
             [](Handle *made, const Description *wanted, unsigned levels) {
               const Description &it = given(wanted);
               given(made) =
                   makeMipmaps(it.extent, Texel::of(it.format, it.channels), levels, it.flags);
             });
KLOUPE_ENTRY(cudaMallocMipmappedArray, Context,
             [](Handle *made, const ChannelFormat *format, Extent extent, unsigned levels,
                unsigned flags) {
               given(made) = makeMipmaps(extent, given(format).texel(), levels, flags);
             });
KLOUPE_ENTRIES(cuMipmappedArrayGetLevel, cudaGetMipmappedArrayLevel, Context,
               [](Handle *array, Handle mipmaps, unsigned level) {
                 const auto &levels = handles<MipmappedArray>().get(mipmaps)->levels;
                 require(level < levels.size(), "there is no such level");
                 given(array) = levels[level]->handle;
               });
KLOUPE_ENTRY(cuMipmappedArrayDestroy, Context, destroyMipmaps);
KLOUPE_ENTRY(cudaFreeMipmappedArray, Context, [](Handle mipmaps) {
  if (mipmaps != 0)
    destroyMipmaps(mipmaps);
});

} // namespace kloupe::cuda
