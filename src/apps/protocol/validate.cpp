#include "protocol/validate.h"

#include "launch/names.h"
#include "support/error.h"

#include <algorithm>

namespace kloupe::protocol {

using namespace launch;

void requireSound(bool holds, const char *part) {
  if (!holds)
    fail("a message between kloupe and its layer has a damaged {}", part);
}

namespace {

bool isKnown(Scalar scalar) { return scalar <= Scalar::Double; }
template <typename Enum> bool isKnown(Enum value) { return !spellingOf(value).empty(); }

/// Whether no factor is zero, and the product fits.
bool multiplies(std::span<const uint64_t> factors) {
  uint64_t product = 1;
  return std::ranges::all_of(factors, [&](uint64_t factor) {
    return factor != 0 && !__builtin_mul_overflow(product, factor, &product);
  });
}

bool endsBy(const RangeSet &set, uint64_t size) {
  return set.empty() || set.ranges().back().end <= size;
}

void validateSizes(const Launch &launch) {
  requireSound(launch.dimensions >= 1 && launch.dimensions <= 3, "number of dimensions");
  const Size3 local = launch.local.value_or(Size3{1, 1, 1});
  requireSound(multiplies(launch.global) && multiplies(local), "work size");
  for (unsigned axis = 0; axis < 3; ++axis)
    requireSound(axis < launch.dimensions
                     ? launch.offset[axis] <= UINT64_MAX - launch.global[axis]
                     : launch.global[axis] == 1 && local[axis] == 1 && launch.offset[axis] == 0,
                 "work size");
}

void validateImage(const Image &image) {
  requireSound(isKnown(image.type) &&
                   multiplies(std::array{image.pixelSize(), image.width, image.height, image.depth,
                                         image.arraySize}) &&
                   (axesOf(image.type) >= 2 || image.height == 1) &&
                   (axesOf(image.type) == 3 || image.depth == 1) &&
                   (isArray(image.type) || image.arraySize == 1),
               "image");
}

void validateArgument(const Argument &argument, std::span<const Memory> memory) {
  if (const auto *image = std::get_if<ImageArgument>(&argument))
    validateImage(image->image);
  if (const auto *buffer = std::get_if<BufferArgument>(&argument))
    requireSound(buffer->pointerOffset <= buffer->size, "pointer");
  if (const auto *sampler = std::get_if<Sampler>(&argument))
    requireSound(isKnown(sampler->addressing) && isKnown(sampler->filter), "sampler");
  if (const auto *value = std::get_if<ValueArgument>(&argument); value && value->element)
    requireSound(isKnown(*value->element) &&
                     value->bytes.size() % launch::sizeOf(*value->element) == 0,
                 "value");
  // A range whose end has wrapped around ends before it begins.
  if (const auto window = windowOf(argument))
    requireSound(window->memory < memory.size() && window->range.begin < window->range.end &&
                     window->range.end <= memory[window->memory].bytes.size() &&
                     isKnown(window->access),
                 "buffer");
}

} // namespace

void validate(const Launch &launch) {
  validateSizes(launch);
  for (const Memory &memory : launch.memory)
    requireSound(!memory.bytes.empty() && endsBy(memory.written, memory.bytes.size()) &&
                     isKnown(memory.element) && !memory.output,
                 "memory");
  for (const Argument &argument : launch.arguments)
    validateArgument(argument, launch.memory);
}

void validateOutputs(std::span<const Memory> before, std::span<const Memory> after) {
  const auto fits = [](const Memory &old, const Memory &now) {
    return now.bytes.size() == old.bytes.size() && endsBy(now.written, old.bytes.size());
  };
  requireSound(std::ranges::equal(before, after, fits), "result");
}

void validateResults(std::span<const uint64_t> sizes, std::span<const MemoryResult> results) {
  const auto fits = [](uint64_t size, const MemoryResult &result) {
    return result.changes.fits(size) && endsBy(result.written, size) &&
           (!result.read || endsBy(*result.read, size));
  };
  requireSound(std::ranges::equal(sizes, results, fits), "result");
}

} // namespace kloupe::protocol
