#include "debug/save_array.h"

#include "launch/npy.h"
#include "support/error.h"
#include "support/text.h"

#include <png.h>

#include <algorithm>
#include <cmath>

namespace kloupe::debug {
namespace {

using Colour = std::array<uint8_t, 3>;
constexpr Colour nanColour{255, 0, 255};
constexpr Colour infinityColour{255, 255, 0};
constexpr Colour unsetColour{0, 255, 255};

/// An array as numbers: `shape` has the dimensions of the array, without the lanes.
struct Numbers {
  Numbers(const Value &array, Context &context) {
    const Type *type = array.type;
    for (; type->isArray(); type = type->element)
      shape.push_back(type->count);
    if (shape.empty() || !type->lane().isNumber() || array.type->size == 0)
      fail("{} is not an array of numbers or vectors; cast it, as in (global float *)p",
           typeName(*array.type));
    scalar = launch::parseElementType(context.types().vector(type->lane(), 2).name)->scalar;
    lanes = type->laneCount();
    stride = type->size;
    count = array.type->size / stride;
    copy = copyBytes(array, context);
  }

  const uint8_t *element(uint64_t index) const { return &copy.bytes[index * stride]; }
  uint64_t elementSize() const { return uint64_t{lanes} * launch::sizeOf(scalar); }
  double at(uint64_t index, unsigned lane) const {
    return launch::loadNumber(scalar, element(index) + uint64_t{lane} * launch::sizeOf(scalar));
  }
  bool isUnset(uint64_t index) const {
    const uint8_t *bits = &copy.unset[index * stride];
    return std::any_of(bits, bits + elementSize(), [](uint8_t byte) { return byte != 0; });
  }
  /// The colour of an element that has no ordinary value.
  std::optional<Colour> mark(uint64_t index) const {
    if (isUnset(index))
      return unsetColour;
    std::optional<Colour> result;
    for (unsigned lane = 0; lane < lanes && result != nanColour; ++lane)
      if (double number = at(index, lane); !std::isfinite(number))
        result = std::isnan(number) ? nanColour : infinityColour;
    return result;
  }

  std::vector<uint64_t> shape;
  launch::Scalar scalar;
  unsigned lanes;
  uint64_t stride;
  uint64_t count;
  Snapshot copy;
};

std::pair<double, double> finiteRange(const Numbers &numbers) {
  if (numbers.scalar == launch::Scalar::UChar)
    return {0, 255};
  double least = INFINITY;
  double greatest = -INFINITY;
  for (uint64_t index = 0; index < numbers.count; ++index) {
    for (unsigned lane = 0; lane < std::min(numbers.lanes, 3U) && !numbers.mark(index); ++lane) {
      least = std::min(least, numbers.at(index, lane));
      greatest = std::max(greatest, numbers.at(index, lane));
    }
  }
  return least <= greatest ? std::pair(least, greatest) : std::pair(0.0, 0.0);
}

std::string encodePng(const std::vector<Colour> &pixels, uint64_t width) {
  png_image image{.version = PNG_IMAGE_VERSION,
                  .width = static_cast<uint32_t>(width),
                  .height = static_cast<uint32_t>(pixels.size() / width),
                  .format = PNG_FORMAT_RGB};
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string file(size, 0);
  if (!png_image_write_to_memory(&image, file.data(), &size, 0, pixels.data(), 0, nullptr))
    fail("cannot make a picture of {} by {}: {}", image.width, image.height, image.message);
  file.resize(size);
  return file;
}

} // namespace

ArrayFile asNpy(const Value &array, uint64_t width, Context &context) {
  Numbers numbers(array, context);
  std::vector<uint64_t> shape = numbers.shape;
  if (width != 0) {
    if (shape[0] % width != 0)
      fail("{} elements do not make whole rows of {}", shape[0], width);
    shape[0] /= width;
    shape.insert(shape.begin() + 1, width);
  }
  if (numbers.lanes > 1)
    shape.push_back(numbers.lanes);
  std::string axes;
  for (uint64_t length : shape)
    axes += fmt::format("{}{}", axes.empty() ? "" : ", ", length);

  std::string header = fmt::format("{{'descr': '<{}', 'fortran_order': False, 'shape': ({},)}}",
                                   launch::npyTypeCode(numbers.scalar), axes);
  constexpr std::string_view magic("\x93NUMPY\1\0", 8);
  header.append(63 - (magic.size() + 2 + header.size()) % 64, ' ').push_back('\n');
  std::string file = fmt::format("{}{:c}{:c}{}", magic, static_cast<char>(header.size()),
                                 static_cast<char>(header.size() >> 8), header);
  uint64_t unset = 0;
  for (uint64_t index = 0; index < numbers.count; ++index) {
    file.append(reinterpret_cast<const char *>(numbers.element(index)), numbers.elementSize());
    unset += numbers.isUnset(index);
  }
  return {std::move(file),
          fmt::format("{} of shape ({}){}", launch::nameOf(numbers.scalar), axes,
                      unset == 0 ? "" : fmt::format(", with {}", counted(unset, "unset element")))};
}

ArrayFile asPng(const Value &array, uint64_t width, bool isImage, Context &context) {
  Numbers numbers(array, context);
  if (width == 0)
    width = numbers.shape.size() > 1 ? numbers.shape.back()
                                     : static_cast<uint64_t>(std::ceil(std::sqrt(numbers.count)));
  width = std::min(width, numbers.count);
  uint64_t height = (numbers.count + width - 1) / width;
  auto [least, greatest] = finiteRange(numbers);
  if (isImage) {
    least = std::min(least, 0.0);
    greatest = std::max(greatest, 1.0);
  }
  double scale = greatest > least ? 255 / (greatest - least) : 0;
  std::vector<Colour> pixels(width * height);
  std::map<Colour, uint64_t> marks;
  for (uint64_t index = 0; index < numbers.count; ++index) {
    if (std::optional<Colour> mark = numbers.mark(index)) {
      ++marks[pixels[index] = *mark];
      continue;
    }
    for (unsigned channel = 0; channel < 3; ++channel)
      if (unsigned lane = numbers.lanes == 1 ? 0 : channel; lane < numbers.lanes)
        pixels[index][channel] = std::lround((numbers.at(index, lane) - least) * scale);
  }
  return {encodePng(pixels, width),
          fmt::format("{} by {}, black {:g} to white {:g}; {} NaN (magenta), {} infinite (yellow), "
                      "{} unset (cyan)",
                      width, height, least, greatest, marks[nanColour], marks[infinityColour],
                      marks[unsetColour])};
}

} // namespace kloupe::debug
