#include "debug/expression/images.h"

#include "debug/expression/arithmetic.h"
#include "device/images/pixel.h"
#include "launch/names.h"

#include <algorithm>
#include <cstring>

namespace kloupe::debug {
namespace {

using engine::ImageView;
using engine::Texel;
using engine::TexelType;
using launch::ChannelType;

bool isImage(const Type &type) {
  return type.kind == Type::Kind::Opaque && type.name.starts_with("image");
}

TexelType texelTypeOf(const launch::Image &image) {
  const ChannelType channels = image.channelType;
  if (channels >= ChannelType::SignedInt8 && channels <= ChannelType::SignedInt32)
    return TexelType::Int;
  bool isUnsigned = channels >= ChannelType::UnsignedInt8 && channels <= ChannelType::UnsignedInt32;
  return isUnsigned ? TexelType::UInt : TexelType::Float;
}

const Type &typeOf(TexelType texel, Types &types) {
  return *types.named(texel == TexelType::Float ? "float4"
                      : texel == TexelType::Int ? "int4"
                                                : "uint4");
}

ImageView viewOf(const Value &handle, Context &context) {
  std::optional<ImageView> view =
      isImage(*handle.type) && !handle.isUnset() ? context.image(handle.bits()) : std::nullopt;
  if (!view)
    fail("a value of type {} is no image of this launch", typeName(*handle.type));
  return *view;
}

bool isUnset(const ImageView &view, uint64_t offset) {
  return view.unset &&
         std::any_of(view.unset + offset, view.unset + offset + view.image->pixelSize(),
                     [](uint8_t bits) { return bits != 0; });
}

Value readPixel(const std::string &name, TexelType type, std::span<const Value> arguments,
                Context &context) {
  if (arguments.size() != 2 && arguments.size() != 3)
    fail("{} takes an image, perhaps a sampler, and coordinates", name);
  const ImageView view = viewOf(arguments.front(), context);
  if (type != texelTypeOf(*view.image))
    fail("{} cannot read {} pixels", name, launch::spellingOf(view.image->channelType));
  const Type &given = *arguments.back().type;
  const unsigned axes = launch::axesOf(view.image->type) + launch::isArray(view.image->type);
  if (!given.lane().isNumber() || given.laneCount() < axes || given.laneCount() > 4)
    fail("this image takes {} coordinates, not {}", axes, typeName(given));
  Types &types = context.types();
  engine::ImageCoordinates at{given.lane().isFloat()};
  const Type &lane = types.number(at.isFloat ? Type::Kind::Float : Type::Kind::Signed, 4);
  const Value coordinates = convert(arguments.back(), types.vector(lane, given.laneCount()));
  std::copy_n(coordinates.lanes.begin(), given.laneCount(), at.bits.begin());

  const launch::Sampler sampler = engine::images::decodeSampler(arguments[1].bits());
  engine::ImageFootprint footprint;
  const Texel texel = engine::images::read(
      *view.image, view.pixels, arguments.size() == 3 ? &sampler : nullptr, at, type, footprint);
  if (footprint.outside)
    fail("the coordinates are outside the image");
  Value result = Value::integer(typeOf(type, types), 0);
  for (unsigned index = 0; index < texel.size(); ++index)
    result.setBits(index, texel[index]);
  if (coordinates.unsetLanes != 0 ||
      std::any_of(footprint.offsets.begin(), footprint.offsets.begin() + footprint.count,
                  [&](uint64_t offset) { return isUnset(view, offset); }))
    result.unsetLanes = 0xf;
  return result;
}

} // namespace

std::optional<Value> pixelsOf(Value value, Context &context) {
  if (!isImage(*value.type))
    return std::nullopt;
  load(value, context);
  const ImageView view = viewOf(value, context);
  const launch::Image &image = *view.image;
  const TexelType texelType = texelTypeOf(image);
  const Type *type = &typeOf(texelType, context.types());
  const std::array<uint64_t, 3> region = image.region();
  for (unsigned axis = 0; axis < launch::axesOf(image.type) + launch::isArray(image.type); ++axis)
    type = &context.types().array(*type, region[axis]);

  std::vector<uint8_t> bytes(type->size);
  std::vector<uint8_t> unset(type->size);
  for (uint64_t index = 0; index < type->size / sizeof(Texel); ++index) {
    const uint64_t offset = index * image.pixelSize();
    const Texel texel = engine::images::decode(image, view.pixels + offset, texelType);
    std::memcpy(&bytes[index * sizeof texel], texel.data(), sizeof texel);
    std::memset(&unset[index * sizeof texel], isUnset(view, offset) ? 0xff : 0, sizeof texel);
  }
  return Value::of(*type, std::move(bytes), std::move(unset));
}

std::string describeOpaque(const Value &value, Context &context) {
  if (value.type->name == "sampler_t") {
    const launch::Sampler sampler = engine::images::decodeSampler(value.bits());
    return fmt::format(": {} coordinates, {}, {}", sampler.normalized ? "normalized" : "pixel",
                       launch::spellingOf(sampler.addressing), launch::spellingOf(sampler.filter));
  }
  const std::optional<ImageView> view =
      isImage(*value.type) ? context.image(value.bits()) : std::nullopt;
  if (!view)
    return {};
  const launch::Image &image = *view->image;
  std::string size;
  for (unsigned axis = 0; axis < launch::axesOf(image.type) + launch::isArray(image.type); ++axis)
    size += fmt::format("{}{}", axis == 0 ? "" : " by ", image.region()[axis]);
  return fmt::format(": {}, {} {}", size, launch::spellingOf(image.order),
                     launch::spellingOf(image.channelType));
}

std::optional<Value> callImageBuiltin(const std::string &name, std::span<const Value> arguments,
                                      Context &context) {
  for (auto [reader, type] : {std::pair{"read_imagef", TexelType::Float},
                              {"read_imagei", TexelType::Int},
                              {"read_imageui", TexelType::UInt}})
    if (name == reader)
      return readPixel(name, type, arguments, context);
  for (auto [query, length] : {std::pair{"get_image_width", &launch::Image::width},
                               {"get_image_height", &launch::Image::height},
                               {"get_image_depth", &launch::Image::depth},
                               {"get_image_array_size", &launch::Image::arraySize}}) {
    if (name != query)
      continue;
    if (arguments.size() != 1)
      fail("{} takes one image", name);
    return Value::integer(context.types().intType(), viewOf(arguments[0], context).image->*length);
  }
  return std::nullopt;
}

} // namespace kloupe::debug
