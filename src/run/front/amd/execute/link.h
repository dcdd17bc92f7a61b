// One piece of a Chain: a function that does a small thing to a wave, and jumps to the next link's.
#pragma once

#include "front/amd/execute/wave.h"

#include <cstring>

namespace kloupe::amd {

struct Link {
  /// Gives the link that met something unusual, and so did nothing. Null means that the chain has
  /// ended after Machine::current.
  LinkRun run = nullptr;
  /// Each is a place among the scalars, or what `offsetOf` gives for a vector register.
  std::array<uint16_t, 4> sources{};
  uint16_t result = 0;
  uint16_t bit = 0; ///< The place that takes the mask, or SCC.
  /// A scalar source's bits are joined with its constant. Other links have their own uses for
  /// these.
  std::array<int32_t, 2> constants{};
  uint32_t step : 31 = 0;
  uint32_t isSecond : 1 = 0; ///< It is of Step::second, and the first half has been done.

  static constexpr size_t unit = 8;
  /// A meaning's sources from this offset on are among Wave::constants.
  static constexpr size_t firstConstant = 40000;
  /// Of a vector register from its wave, in units. The spare ones have negative indexes.
  static constexpr uint16_t offsetOf(int index) {
    return (sizeof(Wave) + index * sizeof(VectorRegister)) / unit;
  }
};
static_assert(Link::offsetOf(512) <= Link::firstConstant);

/// Ends a link's function, whose parameters have these names. The stack does not grow.
#define KLOUPE_FOLLOW(next) [[clang::musttail]] return (next)->run((next), wave, exec, machine)

[[gnu::always_inline]] inline VectorRegister *vectorAt(Wave &wave, size_t offset) {
  return reinterpret_cast<VectorRegister *>(reinterpret_cast<uint8_t *>(&wave) +
                                            offset * Link::unit);
}

[[gnu::always_inline]] inline const VectorRegister *sourceAt(const Wave &wave, size_t offset) {
  // No branch, as the links of one function differ in this.
  const uintptr_t start =
      __builtin_unpredictable(offset < Link::firstConstant)
          ? reinterpret_cast<uintptr_t>(&wave)
          : reinterpret_cast<uintptr_t>(wave.constants) - Link::firstConstant * Link::unit;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<const VectorRegister *>(start + offset * Link::unit);
}

template <unsigned bits>
[[gnu::always_inline]] inline void setScalarAt(Wave &wave, size_t index, uint64_t value) {
  constexpr size_t bytes = bits == 64 ? 8 : 4;
  std::memcpy(&wave.scalars[index], &value, bytes);
  std::memset(&wave.scalarUnset[index], 0, bytes);
}

} // namespace kloupe::amd
