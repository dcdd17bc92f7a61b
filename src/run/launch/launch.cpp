#include "launch/launch.h"

#include <fmt/core.h>

namespace kloupe::launch {
namespace {

/// The channels that are stored. The x of Rx and RGx is not.
unsigned channelCount(ChannelOrder order) {
  using enum ChannelOrder;
  switch (order) {
  case R:
  case A:
  case Rx:
  case Intensity:
  case Luminance:
  case Depth:
    return 1;
  case RG:
  case RA:
  case RGx:
    return 2;
  case SRGB:
    return 3;
  case RGBA:
  case BGRA:
  case ARGB:
  case ABGR:
  case SRGBx:
  case SRGBA:
  case SBGRA:
    return 4;
  default: // RGB and RGBx exist only with packed types.
    return 0;
  }
}

std::string asStringLiteral(std::string_view text) {
  std::string literal = "\"";
  for (const char letter : text) {
    if (letter == '"' || letter == '\\' || (letter >= 0 && letter < ' '))
      literal += fmt::format("\\{:03o}", static_cast<int>(letter));
    else
      literal += letter;
  }
  return literal + '"';
}

} // namespace

uint64_t Image::pixelSize() const {
  using enum ChannelType;
  const bool packed = order == ChannelOrder::RGB || order == ChannelOrder::RGBx;
  const uint64_t channels = channelCount(order);
  switch (channelType) {
  case SnormInt8:
  case UnormInt8:
  case SignedInt8:
  case UnsignedInt8:
    return channels;
  case SnormInt16:
  case UnormInt16:
  case SignedInt16:
  case UnsignedInt16:
  case HalfFloat:
    return 2 * channels;
  case SignedInt32:
  case UnsignedInt32:
  case Float:
    return 4 * channels;
  case UnormShort565:
  case UnormShort555:
    return packed ? 2 : 0;
  case UnormInt101010:
    return packed ? 4 : 0;
  case UnormInt1010102:
    return order == ChannelOrder::RGBA ? 4 : 0;
  }
  return 0;
}

std::array<uint64_t, 3> Image::region() const {
  if (type == ImageType::Image1DArray)
    return {width, arraySize, 1};
  return {width, height, depth * arraySize};
}

std::string joinedSource(const Unit &unit) {
  if (unit.sources.size() == 1)
    return unit.sources.front().text;
  std::string text;
  for (const SourceFile &source : unit.sources)
    text += fmt::format("#line 1 {}\n{}\n", asStringLiteral(source.name), source.text);
  return text;
}

std::optional<Window> windowOf(const Argument &argument) {
  if (const auto *buffer = std::get_if<BufferArgument>(&argument))
    return Window{buffer->memory, {buffer->offset, buffer->offset + buffer->size}, buffer->access};
  if (const auto *image = std::get_if<ImageArgument>(&argument))
    return Window{
        image->memory, {image->offset, image->offset + image->image.byteSize()}, image->access};
  return std::nullopt;
}

} // namespace kloupe::launch
