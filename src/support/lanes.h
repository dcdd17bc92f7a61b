// Work on the lanes of a warp, with the widest vectors that the processor has.
#pragma once

#include <bit>
#include <cstdint>

namespace kloupe {

template <typename Visit>
[[gnu::always_inline]] inline void forEachLane(uint64_t lanes, Visit visit) {
  for (; lanes != 0; lanes &= lanes - 1)
    visit(static_cast<unsigned>(std::countr_zero(lanes)));
}

inline bool hasAvx2() {
#ifdef __x86_64__
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
         __builtin_cpu_supports("bmi2");
#else
  return false;
#endif
}

/// For a function that is only called if `hasAvx2`.
#ifdef __x86_64__
#define KLOUPE_WIDE [[gnu::target("avx2,fma,bmi,bmi2")]]
#else
#define KLOUPE_WIDE
#endif

/// A function that is always inlined, compiled for the widest vectors that the processor has.
template <auto function> struct Widest;

template <typename Result, typename... Parameter, Result (*function)(Parameter...)>
struct Widest<function> {
  static Result portable(Parameter... arguments) { return function(arguments...); }
  KLOUPE_WIDE static Result wide(Parameter... arguments) { return function(arguments...); }
  static auto choose() { return hasAvx2() ? wide : portable; }
};

} // namespace kloupe
