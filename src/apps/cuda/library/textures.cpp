// Texture and surface objects, and tensor maps: descriptions of memory that kernels read.
#include "cuda/library/arrays.h"
#include "cuda/library/link.h"
#include "cuda/library/memory.h"
#include "launch/tensor_map.h"

namespace kloupe::cuda {
namespace {

using launch::TensorMap;
using launch::TexelFormat;
using launch::TextureDescriptor;

/// CUDA_RESOURCE_DESC with a DriverFormat, and cudaResourceDesc with a ChannelFormat.
template <typename Format> struct Resource {
  enum Type : int { OfArray, OfMipmaps, Linear, Pitched }; // NOLINT(performance-enum-size)
  Type type;
  uint64_t handleOrAddress;
  Format format;
  size_t width; ///< In bytes if Linear.
  size_t height;
  size_t pitch;
};

struct DriverFormat {
  int format;
  unsigned channels;

  Texel texel() const { return Texel::of(format, channels); }
};

/// CUDA_TEXTURE_DESC.
struct DriverReading {
  static constexpr unsigned asInteger = 1;
  static constexpr unsigned normalized = 2;
  static constexpr unsigned srgb = 0x10;

  std::array<int, 3> addressing;
  int filter;
  unsigned flags;
  unsigned anisotropy;
  int levelFilter;
  std::array<float, 3> levelBiasAndRange;
  std::array<float, 4> border;
};

/// cudaTextureDesc.
struct RuntimeReading {
  std::array<int, 3> addressing;
  int filter;
  int readsNormalized;
  int srgb;
  std::array<float, 4> border;
  int normalized;
  unsigned anisotropy;
  int levelFilter;
  std::array<float, 3> levelBiasAndRange;
  int disablesTrilinearOptimization;
  int seamless;
};

/// What each object was made from, for the functions that give it back.
struct Made {
  std::optional<Resource<DriverFormat>> driverResource;
  std::optional<Resource<ChannelFormat>> runtimeResource;
  std::optional<DriverReading> driverReading;
  std::optional<RuntimeReading> runtimeReading;
};
using Objects = std::map<Address, Made>;

void addLevel(TextureDescriptor &texture, const Array &array, size_t level) {
  const Extent whole = array.whole();
  const bool isCube = (array.flags & Array::cubeMap) != 0;
  const bool isLayered = (array.flags & Array::layered) != 0;
  texture.format = array.texel.format;
  texture.channels = array.texel.channels;
  texture.levelCount = level + 1;
  texture.layers = isLayered ? whole.depth / (isCube ? 6 : 1) : 0;
  texture.levels.at(level) = {array.address, whole.width, static_cast<uint32_t>(array.extent.width),
                              static_cast<uint32_t>(whole.height),
                              static_cast<uint32_t>(isCube || isLayered ? 1 : whole.depth)};
}

template <typename Format> TextureDescriptor describe(const Resource<Format> &resource) {
  using Type = Resource<Format>::Type;
  TextureDescriptor texture;
  if (resource.type == Type::OfArray) {
    addLevel(texture, *handles<Array>().get(resource.handleOrAddress), 0);
    return texture;
  }
  if (resource.type == Type::OfMipmaps) {
    const auto &levels = handles<MipmappedArray>().get(resource.handleOrAddress)->levels;
    for (size_t level = 0; level < levels.size(); ++level)
      addLevel(texture, *levels[level], level);
    return texture;
  }
  const bool isLinear = resource.type == Type::Linear;
  require(isLinear || resource.type == Type::Pitched, "the kind of resource is not known");
  Allocation *memory = allocationAt(resource.handleOrAddress);
  require(memory != nullptr, "the resource is no device memory");
  require(resource.handleOrAddress % 512 == 0, "a texture's address must be a multiple of 512");
  require(isLinear || resource.pitch % 32 == 0, "a texture's pitch must be a multiple of 32");
  memory->isExposed = true;
  const Texel texel = resource.format.texel();
  texture.format = texel.format;
  texture.channels = texel.channels;
  texture.isLinearMemory = isLinear ? 1 : 0;
  texture.levels[0] = {resource.handleOrAddress, isLinear ? resource.width : resource.pitch,
                       static_cast<uint32_t>(resource.width / (isLinear ? texel.size() : 1)),
                       static_cast<uint32_t>(isLinear ? 1 : resource.height)};
  return texture;
}

void setReading(TextureDescriptor &texture, const DriverReading &reading) {
  for (size_t axis = 0; axis < reading.addressing.size(); ++axis)
    texture.addressing[axis] = static_cast<launch::TextureAddressing>(reading.addressing[axis] & 3);
  texture.filtersLinearly = reading.filter;
  texture.filtersLevels = reading.levelFilter;
  texture.readsAsInteger = (reading.flags & DriverReading::asInteger) != 0 ? 1 : 0;
  texture.normalizedCoordinates = (reading.flags & DriverReading::normalized) != 0 ? 1 : 0;
  texture.isSrgb = (reading.flags & DriverReading::srgb) != 0 ? 1 : 0;
  texture.levelBias = reading.levelBiasAndRange[0];
  texture.minLevel = reading.levelBiasAndRange[1];
  texture.maxLevel = reading.levelBiasAndRange[2];
  texture.border = reading.border;
}

void setReading(TextureDescriptor &texture, const RuntimeReading &reading) {
  const bool isFloat = texture.format == TexelFormat::Float || texture.format == TexelFormat::Half;
  const bool isWide = texture.format == TexelFormat::Int32 || texture.format == TexelFormat::UInt32;
  if (reading.readsNormalized != 0 && (isFloat || isWide))
    refuse(Status::InvalidNormSetting, "only integers of 8 and 16 bits can be read normalized");
  if (reading.filter != 0 && !isFloat && reading.readsNormalized == 0 && !texture.isLinearMemory)
    refuse(Status::InvalidFilterSetting, "integers that are read as such cannot be filtered");
  const unsigned flags = (reading.readsNormalized == 0 ? DriverReading::asInteger : 0) |
                         (reading.normalized != 0 ? DriverReading::normalized : 0) |
                         (reading.srgb != 0 ? DriverReading::srgb : 0);
  setReading(texture,
             DriverReading{reading.addressing, reading.filter, flags, reading.anisotropy,
                           reading.levelFilter, reading.levelBiasAndRange, reading.border});
}

Made &publish(Address *object, const TextureDescriptor &descriptor) {
  Address &result = given(object);
  const Block block = allocate(MemoryKind::Descriptor, {.size = sizeof descriptor}).block;
  std::memcpy(arenaAt(block.offset), &descriptor, sizeof descriptor);
  return lasting<Objects>()[result = block.address];
}

template <typename Format, typename Reading>
Made &makeTexture(Address *object, const Resource<Format> &resource, const Reading &reading,
                  const void *view) {
  if (view)
    refuseUnsupported("with a resource view");
  TextureDescriptor texture = describe(resource);
  setReading(texture, reading);
  return publish(object, texture);
}

template <typename Format> Made &makeSurface(Address *object, const Resource<Format> &resource) {
  require(resource.type == Resource<Format>::OfArray, "a surface needs an array");
  TextureDescriptor surface = describe(resource);
  const Array &array = *handles<Array>().get(resource.handleOrAddress);
  if ((array.flags & Array::cubeMap) != 0)
    surface.layers = array.extent.depth;
  surface.mark = TextureDescriptor::surfaceMark;
  return publish(object, surface);
}

void destroyObject(Address object) {
  if (object == 0)
    return;
  require(lasting<Objects>().erase(object) != 0, "there is no such object");
  release(object, MemoryKind::Descriptor);
}

template <auto member, typename Description> void giveBack(Description *result, Address object) {
  const auto found = lasting<Objects>().find(object);
  require(found != lasting<Objects>().end(), "there is no such object");
  if (!(found->second.*member))
    refuseUnsupported("of an object that the other API made");
  given(result) = *(found->second.*member);
}

/// What both kinds of tensor map have.
struct Tensor {
  int element;
  uint32_t rank;
  Address address;
  const uint64_t *sizes;
  const uint64_t *strides;
  const uint32_t *elementStrides;
  int interleave;
  int swizzle;
  int fill;

  TensorMap encode() const;
};

TensorMap Tensor::encode() const {
  if (!gpu().hasClusters())
    refuse(Status::NotSupported, "tensor maps need sm_90; give kloupe --arch sm_90");
  if (element < 0 || element > static_cast<int>(launch::TensorElement::TensorFloatFlushed))
    refuseUnsupported(fmt::format("with element type {}", element));
  if (interleave != 0)
    refuseUnsupported("with interleaving");
  require(rank >= 1 && rank <= TensorMap::maxRank, "the rank must be from 1 to 5");
  require(address % 16 == 0, "the address must be a multiple of 16");
  require(sizes && elementStrides && (strides || rank == 1), "a list is null");
  TensorMap map{.address = address,
                .rankLessOne = static_cast<uint8_t>(rank - 1),
                .element = static_cast<launch::TensorElement>(element),
                .interleave = static_cast<uint8_t>(interleave),
                .swizzle = static_cast<uint8_t>(swizzle),
                .fillsWithNan = static_cast<uint8_t>(fill),
                .mark = TensorMap::hostMark};
  for (uint32_t axis = 0; axis < rank; ++axis) {
    require(sizes[axis] != 0 && sizes[axis] <= UINT32_MAX, "a size is 0 or too large");
    require(elementStrides[axis] - 1 < 8, "an element stride must be from 1 to 8");
    require(axis == 0 || strides[axis - 1] % 16 == 0, "a stride must be a multiple of 16");
    map.sizes[axis] = sizes[axis];
    map.elementStrides[axis] = elementStrides[axis];
    if (axis > 0)
      map.strides[axis - 1] = strides[axis - 1];
  }
  return map;
}

void encodeTiled(TensorMap *result, int element, uint32_t rank, Address address,
                 const uint64_t *sizes, const uint64_t *strides, const uint32_t *box,
                 const uint32_t *elementStrides, int interleave, int swizzle, int, int fill) {
  const Tensor tensor{element,        rank,       address, sizes, strides,
                      elementStrides, interleave, swizzle, fill};
  TensorMap map = tensor.encode();
  std::copy_n(&given(box), rank, map.box.begin());
  require(std::all_of(box, box + rank, [](uint32_t side) { return side - 1 < 256; }),
          "a side of the box must be from 1 to 256");
  const uint64_t rowBytes = box[0] * uint64_t{sizeOf(map.element)};
  require(rowBytes % 16 == 0, "a row of the box must be a multiple of 16 bytes");
  require(swizzle == 0 || rowBytes <= uint64_t{16} << std::min(swizzle, 3),
          "a row of the box is longer than the swizzle");
  given(result) = map;
}

void encodeIm2col(TensorMap *result, int element, uint32_t rank, Address address,
                  const uint64_t *sizes, const uint64_t *strides, const int *lower,
                  const int *upper, uint32_t channels, uint32_t pixels,
                  const uint32_t *elementStrides, int interleave, int swizzle, int, int fill) {
  TensorMap map =
      Tensor{element, rank, address, sizes, strides, elementStrides, interleave, swizzle, fill}
          .encode();
  require(rank >= 3, "the rank must be from 3 to 5");
  map.isIm2col = 1;
  map.box = {channels, pixels};
  std::copy_n(&given(lower), rank - 2, map.lowerCorner.begin());
  std::copy_n(&given(upper), rank - 2, map.upperCorner.begin());
  given(result) = map;
}

} // namespace

KLOUPE_ENTRY(cuTexObjectCreate, Context,
             [](Address *object, const Resource<DriverFormat> *resource,
                const DriverReading *reading, const void *view) {
               Made &made = makeTexture(object, given(resource), given(reading), view);
               made = {.driverResource = *resource, .driverReading = *reading};
             });
KLOUPE_ENTRY(cudaCreateTextureObject, Context,
             [](Address *object, const Resource<ChannelFormat> *resource,
                const RuntimeReading *reading, const void *view) {
               Made &made = makeTexture(object, given(resource), given(reading), view);
               made = {.runtimeResource = *resource, .runtimeReading = *reading};
             });
KLOUPE_ENTRY(cuSurfObjectCreate, Context,
             [](Address *object, const Resource<DriverFormat> *resource) {
               Made &made = makeSurface(object, given(resource));
               made.driverResource = *resource;
             });
KLOUPE_ENTRY(cudaCreateSurfaceObject, Context,
             [](Address *object, const Resource<ChannelFormat> *resource) {
               Made &made = makeSurface(object, given(resource));
               made.runtimeResource = *resource;
             });
KLOUPE_ENTRIES(cuTexObjectDestroy, cudaDestroyTextureObject, Context, destroyObject);
KLOUPE_ENTRIES(cuSurfObjectDestroy, cudaDestroySurfaceObject, Context, destroyObject);
KLOUPE_ENTRIES(cuTexObjectGetResourceDesc, cuSurfObjectGetResourceDesc, Context,
               &giveBack<&Made::driverResource, Resource<DriverFormat>>);
KLOUPE_ENTRIES(cudaGetTextureObjectResourceDesc, cudaGetSurfaceObjectResourceDesc, Context,
               &giveBack<&Made::runtimeResource, Resource<ChannelFormat>>);
KLOUPE_ENTRY(cuTexObjectGetTextureDesc, Context, &giveBack<&Made::driverReading, DriverReading>);
KLOUPE_ENTRY(cudaGetTextureObjectTextureDesc, Context,
             &giveBack<&Made::runtimeReading, RuntimeReading>);

KLOUPE_ENTRY(cuTensorMapEncodeTiled, Driver, encodeTiled);
KLOUPE_ENTRY(cuTensorMapEncodeIm2col, Driver, encodeIm2col);
KLOUPE_ENTRY(cuTensorMapReplaceAddress, Driver, [](TensorMap *map, Address address) {
  require(address % 16 == 0, "the address must be a multiple of 16");
  given(map).address = address;
});

} // namespace kloupe::cuda
