#include "driver/compare.h"

#include "support/error.h"

#include "launch/names.h"
#include "launch/tensor_map.h"
#include "support/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>

namespace kloupe::driver {
namespace {

using launch::Scalar;

/// Maps a floating-point number to an integer, so that neighbours differ by one.
uint64_t ordinal(const uint8_t *bytes, unsigned size) {
  uint64_t bits = 0;
  std::memcpy(&bits, bytes, size);
  const uint64_t sign = uint64_t{1} << ((8 * size) - 1);
  return (bits & sign) != 0 ? sign - (bits ^ sign) : sign + bits;
}

/// Nothing if the two are not numbers that a distance applies to.
std::optional<uint64_t> ulpsBetween(Scalar element, const uint8_t *left, const uint8_t *right) {
  if (!isFloating(element))
    return std::nullopt;
  const bool leftIsNan = std::isnan(loadNumber(element, left));
  const bool rightIsNan = std::isnan(loadNumber(element, right));
  if (leftIsNan || rightIsNan)
    return leftIsNan == rightIsNan ? std::optional<uint64_t>(0) : std::nullopt;
  const uint64_t one = ordinal(left, sizeOf(element));
  const uint64_t other = ordinal(right, sizeOf(element));
  return std::max(one, other) - std::min(one, other);
}

Difference compare(Scalar element, const uint8_t *expected, const uint8_t *actual, uint64_t bytes,
                   uint64_t allowedUlps) {
  const unsigned size = sizeOf(element);
  Difference difference{.element = element, .elements = bytes / size};
  for (uint64_t index = 0; index < difference.elements; ++index, expected += size, actual += size) {
    if (std::memcmp(expected, actual, size) == 0)
      continue;
    const std::optional<uint64_t> ulps = ulpsBetween(element, expected, actual);
    if (ulps == 0)
      continue;
    difference.mostUlps = std::max(difference.mostUlps, ulps);
    const bool mismatch = !ulps || *ulps > allowedUlps;
    if (difference.count++ == 0 || (mismatch && difference.mismatches == 0)) {
      difference.first = index;
      difference.expected = formatNumber(element, expected);
      difference.actual = formatNumber(element, actual);
    }
    difference.mismatches += mismatch ? 1 : 0;
  }
  return difference;
}

} // namespace

std::string Difference::describe(const std::string &expectedName,
                                 const std::string &actualName) const {
  std::string text = fmt::format("{}: {} of {} {} elements differ",
                                 argument ? fmt::format("argument {}", *argument)
                                          : fmt::format("the memory at {:#x}", address),
                                 count, elements, nameOf(element));
  if (mostUlps)
    text += fmt::format(", by at most {}", counted(*mostUlps, "ULP"));
  if (mismatches != count)
    text += mismatches == 0 ? ", which is allowed"
                            : fmt::format(", {} by more than is allowed", mismatches);
  return text + fmt::format("; the first is [{}]: {} {}, {} {}", first, expectedName, expected,
                            actualName, actual);
}

std::vector<Difference> compareWithOutputs(const launch::Launch &launch, uint64_t allowedUlps) {
  std::vector<Difference> differences;
  const auto add = [&](const launch::Memory &memory, launch::Range range,
                       std::optional<size_t> argument) {
    if (!memory.output)
      return;
    const auto *image =
        argument ? std::get_if<launch::ImageArgument>(&launch.arguments[*argument]) : nullptr;
    const Scalar element = image ? storageOf(image->image.channelType) : memory.element;
    const auto [begin, end] = range;
    Difference difference =
        compare((end - begin) % sizeOf(element) == 0 ? element : Scalar::UChar,
                &(*memory.output)[begin], &memory.bytes[begin], end - begin, allowedUlps);
    difference.argument = argument;
    difference.address = argument ? 0 : memory.svmAddress;
    if (difference.count > 0)
      differences.push_back(std::move(difference));
  };
  std::vector<bool> isShown(launch.memory.size());
  for (size_t index = 0; index < launch.arguments.size(); ++index)
    if (const auto window = windowReachedBy(launch.arguments[index], launch)) {
      add(launch.memory[window->memory], window->range, index);
      isShown[window->memory] = true;
    }
  for (size_t index = 0; index < launch.memory.size(); ++index)
    if (const launch::Memory &memory = launch.memory[index];
        !isShown[index] && !memory.bytes.empty())
      add(memory, {0, memory.bytes.size()}, std::nullopt);
  return differences;
}

std::vector<Difference> compareLaunches(launch::Launch variant, const launch::Launch &baseline,
                                        uint64_t allowedUlps) {
  // The variant may have other arguments after those that the two have in common.
  variant.arguments.resize(std::min(variant.arguments.size(), baseline.arguments.size()));
  for (launch::Memory &memory : variant.memory) {
    memory.output.reset();
    for (const launch::Memory &theirs : baseline.memory)
      if (memory.svmAddress != 0 && memory.svmAddress == theirs.svmAddress &&
          memory.bytes.size() == theirs.bytes.size())
        memory.output = theirs.bytes;
  }
  for (size_t index = 0; index < baseline.arguments.size(); ++index) {
    const auto theirs = windowReachedBy(baseline.arguments[index], baseline);
    const auto ours = index < variant.arguments.size()
                          ? windowReachedBy(variant.arguments[index], variant)
                          : std::nullopt;
    if (!theirs && !ours)
      continue;
    if (!theirs || !ours || theirs->range != ours->range ||
        baseline.memory[theirs->memory].bytes.size() != variant.memory[ours->memory].bytes.size())
      fail("argument {} is not the same buffer in both launches, so their outputs cannot be "
           "compared",
           index);
    variant.memory[ours->memory].output = baseline.memory[theirs->memory].bytes;
    variant.memory[ours->memory].element = baseline.memory[theirs->memory].element;
  }
  return compareWithOutputs(variant, allowedUlps);
}

bool agree(const std::vector<Difference> &differences) {
  return std::ranges::all_of(
      differences, [](const Difference &difference) { return difference.mismatches == 0; });
}

} // namespace kloupe::driver
