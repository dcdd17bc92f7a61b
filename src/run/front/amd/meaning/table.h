// Turns the functions of this folder into Meanings. Private to it.
#pragma once

#include "front/amd/meaning/meaning.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace kloupe::amd {

template <typename Value>
[[gnu::always_inline]] inline Value valueOf(uint32_t low, uint32_t high, unsigned lane) {
  if constexpr (std::is_same_v<Value, LaneNumber>)
    return {lane};
  else if constexpr (std::is_same_v<Value, Bit>)
    return {low != 0};
  else if constexpr (std::is_same_v<Value, Half>)
    return fromHalf(low);
  else if constexpr (sizeof(Value) == 8)
    return __builtin_bit_cast(Value, uint64_t{high} << 32 | low);
  else if constexpr (sizeof(Value) == 4)
    return __builtin_bit_cast(Value, low);
  else
    return static_cast<Value>(low);
}

template <typename Value> [[gnu::always_inline]] inline auto rawBits(Value value) {
  if constexpr (std::is_same_v<Value, Half>)
    return uint32_t{toHalf(value)};
  else if constexpr (sizeof(Value) == 8)
    return __builtin_bit_cast(uint64_t, value);
  else if constexpr (sizeof(Value) == 4)
    return __builtin_bit_cast(uint32_t, value);
  else
    return uint32_t{static_cast<uint16_t>(value)};
}

template <typename Value> [[gnu::always_inline]] inline auto outcomeOf(Value value) {
  if constexpr (std::is_same_v<Value, bool>)
    return WithBit<uint32_t>{0, value};
  else if constexpr (givesBit<Value>)
    return WithBit<decltype(rawBits(value.value))>{rawBits(value.value), value.bit};
  else
    return WithBit<decltype(rawBits(value))>{rawBits(value), false};
}

template <typename Function, typename Call, typename Indexes> struct Adapter;

template <typename Function, typename Result, typename... Source, size_t... index>
struct Adapter<Function, Result (Function::*)(Source...) const, std::index_sequence<index...>> {
  [[gnu::always_inline]] static void loop(const LaneSources &in, LaneResults *out, unsigned first) {
    const uint32_t *const lows[] = {in[index][0] + first...};
    const uint32_t *const highs[] = {in[index][1] + first...};
    uint32_t *low = out->words[0].data() + first, *high = out->words[1].data() + first;
    uint32_t *bits = out->bits.data() + first;
    for (size_t lane = 0; lane < blockLanes; ++lane) {
      auto outcome = outcomeOf(
          Function()(valueOf<Source>(lows[index][lane], highs[index][lane], first + lane)...));
      if constexpr (typeOf<Result>() != Type::None)
        low[lane] = outcome.value;
      if constexpr (sizeof outcome.value == 8)
        high[lane] = outcome.value >> 32;
      if constexpr (givesBit<Result>)
        bits[lane] = outcome.bit;
    }
  }
  [[gnu::cold]] static void compact(const LaneSources &in, LaneResults *out, unsigned first) {
    loop(in, out, first);
  }
  static void portable(const LaneSources &in, LaneResults *__restrict out, unsigned first) {
    loop(in, out, first);
  }
#ifdef __x86_64__
  [[gnu::target("avx2,fma")]] static void wide(const LaneSources &in, LaneResults *__restrict out,
                                               unsigned first) {
    loop(in, out, first);
  }
#endif
  static WithBit<uint64_t> scalar(const std::array<uint64_t, 4> &in) {
    auto outcome = outcomeOf(Function()(valueOf<Source>(in[index], in[index] >> 32, 0)...));
    return {outcome.value, outcome.bit};
  }

  static constexpr Meaning shape{.result = typeOf<Result>(),
                                 .givesBit = givesBit<Result>,
                                 .sources = {typeOf<Source>()...},
                                 .sourceCount = ((typeOf<Source>() != Type::None) + ...)};
};

template <typename Function, typename Result, typename... Source>
std::index_sequence_for<Source...> indexesOf(Result (Function::*)(Source...) const);

template <typename Function>
using AdapterOf =
    Adapter<Function, decltype(&Function::operator()), decltype(indexesOf(&Function::operator()))>;

template <typename Integer> Integer saturate(int64_t exact) {
  using Limits = std::numeric_limits<Integer>;
  return static_cast<Integer>(std::clamp<int64_t>(exact, Limits::min(), Limits::max()));
}

/// `names` are all that the generations have for one instruction, between spaces. A name that ends
/// in "+clamp" is for when that bit is set. Each * stands for `suffix`.
class Table {
public:
  std::string_view suffix;
  std::unordered_map<std::string, Meaning> meanings;

  template <uint8_t traits = 0, typename Function> void vector(const char *names, Function) {
    using Adapted = AdapterOf<Function>;
    if constexpr ((traits & trait::common) == 0) {
      add(names, Adapted::shape, traits, Adapted::compact, nullptr);
    } else {
      auto *onLanes = Adapted::portable;
#ifdef __x86_64__
      onLanes = hasAvx2() ? Adapted::wide : onLanes;
#endif
      add(names, Adapted::shape, traits, onLanes, nullptr);
    }
  }
  template <uint8_t traits = 0, typename Function> void scalar(const char *names, Function) {
    add(names, AdapterOf<Function>::shape, traits, nullptr, AdapterOf<Function>::scalar);
  }

private:
  void add(std::string_view names, const Meaning &shape, uint8_t traits,
           decltype(Meaning::onLanes) onLanes, decltype(Meaning::onScalars) onScalars);
};

void addScalarMeanings(Table &table);
void addIntegerMeanings(Table &table);
void addFloatMeanings(Table &table);
void addConversions(Table &table);
void addComparisons(Table &table);

} // namespace kloupe::amd
