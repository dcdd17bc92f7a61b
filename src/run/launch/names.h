// How the launch file spells enumerations, and what those of images imply.
#pragma once

#include "launch/launch.h"

#include <span>
#include <string_view>

namespace kloupe::launch {

template <typename Enum> struct Named {
  Enum value;
  std::string_view name;
};

template <typename Enum> std::span<const Named<Enum>> namesOf();
template <> std::span<const Named<Access>> namesOf();
template <> std::span<const Named<ImageType>> namesOf();
template <> std::span<const Named<ChannelOrder>> namesOf();
template <> std::span<const Named<ChannelType>> namesOf();
template <> std::span<const Named<Addressing>> namesOf();
template <> std::span<const Named<Filter>> namesOf();

/// Empty for a value that has no name.
template <typename Enum> std::string_view spellingOf(Enum value) {
  for (const Named<Enum> &entry : namesOf<Enum>())
    if (entry.value == value)
      return entry.name;
  return {};
}

/// 1, 2 or 3. An array's length does not count.
unsigned axesOf(ImageType type);
bool isArray(ImageType type);
/// The type in which a channel is stored; for a packed type, the whole pixel.
Scalar storageOf(ChannelType type);

} // namespace kloupe::launch
