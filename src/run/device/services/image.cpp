// Checks and makes image accesses. device/images has the formats and the filters.
#include "device/images/access.h"
#include "device/services/services.h"

#include <bit>

namespace kloupe::engine {
namespace {

uint64_t propertyOf(const launch::Image &image, ImageProperty property) {
  // In the order of ImageProperty.
  const uint64_t properties[] = {image.width,
                                 image.height,
                                 image.depth,
                                 image.arraySize,
                                 static_cast<uint32_t>(image.channelType),
                                 static_cast<uint32_t>(image.order)};
  return properties[static_cast<size_t>(property)];
}

Texel lanesOf(const Operands &operands, size_t index) {
  Texel lanes{};
  for (unsigned lane = 0; lane < operands.shape(index).lanes; ++lane)
    lanes[lane] = operands.bits(index, lane);
  return lanes;
}

std::string spell(const ImageCoordinates &at, unsigned count) {
  std::string text;
  for (unsigned axis = 0; axis < count; ++axis)
    text += (axis == 0 ? "" : ", ") +
            (at.isFloat ? fmt::format("{}", std::bit_cast<float>(at.bits[axis]))
                        : fmt::format("{}", static_cast<int32_t>(at.bits[axis])));
  return text;
}

std::string spellSize(const launch::Image &image, unsigned coordinates) {
  const std::array<uint64_t, 3> region = image.region();
  std::string text = fmt::format("{}", region[0]);
  for (unsigned axis = 1; axis < coordinates; ++axis)
    text += fmt::format(" by {}", region[axis]);
  return text;
}

/// The one of the three that OpenCL defines for an image.
TexelType texelTypeOf(const launch::Image &image) {
  using launch::ChannelType;
  const ChannelType type = image.channelType;
  if (type >= ChannelType::SignedInt8 && type <= ChannelType::SignedInt32)
    return TexelType::Int;
  return type >= ChannelType::UnsignedInt8 && type <= ChannelType::UnsignedInt32 ? TexelType::UInt
                                                                                 : TexelType::Float;
}

/// Why the result of a read with this sampler is undefined, or null.
const char *faultOf(const launch::Sampler &sampler, const ImageCoordinates &at, TexelType type) {
  const bool repeats = sampler.addressing >= launch::Addressing::Repeat;
  if (sampler.filter == launch::Filter::Linear && type != TexelType::Float)
    return "a linear filter, which is undefined for integer pixels";
  if (sampler.filter == launch::Filter::Linear && !at.isFloat)
    return "a linear filter, which is undefined for integer coordinates";
  if (sampler.normalized && !at.isFloat)
    return "normalized coordinates, which cannot be integers";
  return repeats && !sampler.normalized
             ? "a repeating addressing mode, which is undefined without normalized coordinates"
             : nullptr;
}

void checkDomain(Group &group, uint32_t index, const abi::Object &object,
                 const ImageCoordinates &at, TexelType type) {
  const Site &site = group.info.sites[index];
  const Operands arguments = group.operands(index, group.context.item);
  if (const TexelType held = texelTypeOf(*object.detail->image); held != type)
    return group.report(FindingKind::InvalidArgument, index, [&](Finding &finding) {
      // In the order of TexelType.
      constexpr std::array contents{"floats or normalized integers", "signed integers",
                                    "unsigned integers"};
      constexpr std::array suffixes{"f", "i", "ui"};
      finding.message =
          fmt::format("`{}` is undefined for `{}`, which holds {}", site.builtin,
                      group.reporter.explainer.nameOf(object), contents[static_cast<size_t>(held)]);
      finding.hints = {fmt::format("use `{}_image{}`",
                                   site.operation == Operation::ImageRead ? "read" : "write",
                                   suffixes[static_cast<size_t>(held)])};
    });
  if (site.operation != Operation::ImageRead || arguments.size() != 3)
    return;
  if (const char *fault = faultOf(images::decodeSampler(arguments.bits(2)), at, type))
    group.report(FindingKind::InvalidArgument, index, [&](Finding &finding) {
      finding.message = fmt::format("`{}` is given a sampler with {}", site.builtin, fault);
    });
}

} // namespace

void accessImage(Group &group, uint32_t index) {
  const Site &site = group.info.sites[index];
  const Operands arguments = group.operands(index, group.context.item);
  const abi::Object &object = group.locate(arguments.bits(0)).object;
  const launch::Image *image = object.detail->image;
  abi::Exchange &result = arguments.result() = {};
  if (!image)
    return group.report(FindingKind::NullAccess, index, [&](Finding &finding) {
      finding.message = fmt::format("`{}` is given no image", site.builtin);
    });
  if (site.operation == Operation::ImageQuery)
    return arguments.answer(propertyOf(*image, static_cast<ImageProperty>(arguments.bits(1))));

  const bool writes = site.operation == Operation::ImageWrite;
  const ImageCoordinates at{arguments.shape(1).isFloat, lanesOf(arguments, 1)};
  const TexelType type = site.scalar == launch::Scalar::Float ? TexelType::Float
                         : site.scalar == launch::Scalar::Int ? TexelType::Int
                                                              : TexelType::UInt;
  checkDomain(group, index, object, at, type);
  ImageFootprint footprint;
  if (writes) {
    footprint = images::locate(*image, at);
  } else {
    const bool hasSampler = arguments.size() == 3;
    const launch::Sampler sampler =
        hasSampler ? images::decodeSampler(arguments.bits(2)) : launch::Sampler{};
    const Texel texel =
        images::read(*image, object.data, hasSampler ? &sampler : nullptr, at, type, footprint);
    std::memcpy(result.value, texel.data(), sizeof texel);
  }
  const auto complain = [&](FindingKind kind, const std::string &problem) {
    group.report(kind, index, [&](Finding &finding) {
      finding.message = fmt::format(
          "`{}` {} pixel ({}), and `{}` {}", site.builtin, writes ? "writes" : "reads",
          spell(at, arguments.shape(1).lanes), group.reporter.explainer.nameOf(object), problem);
    });
  };
  if (footprint.outside)
    return complain(writes ? FindingKind::OutOfBoundsWrite : FindingKind::OutOfBoundsRead,
                    fmt::format("has {} pixels", spellSize(*image, arguments.shape(1).lanes)));
  if (writes && object.writableSize == 0)
    return complain(FindingKind::ReadOnlyWrite, "was created read-only");

  const uint64_t size = image->pixelSize();
  for (const uint64_t offset : std::span(footprint.offsets).first(footprint.count)) {
    if (writes) {
      uint8_t pixel[sizeof(Texel)] = {};
      images::encode(*image, lanesOf(arguments, 2), type, pixel);
      if (object.claims && !Tags::claim(object, offset / size))
        group.reporter.runAlone();
      if (object.races)
        group.races.write(index, object, offset, size,
                          std::memcmp(pixel, object.data + offset, size) == 0);
      std::memcpy(object.data + offset, pixel, size);
      if (group.binding.kernel.variant.uninitialized)
        std::memset(object.unset + offset, 0, size);
      group.noteWrite(index, {object, offset}, size);
      continue;
    }
    group.noteRead(index, {object, offset}, size);
    if (object.races)
      group.races.read(index, object, offset, size);
    if (const std::optional<uint32_t> origin = group.unsetOrigin({object, offset}, size)) {
      std::memset(result.unset, 0xff, sizeof result.unset);
      result.origin = *origin;
    }
  }
}

} // namespace kloupe::engine
