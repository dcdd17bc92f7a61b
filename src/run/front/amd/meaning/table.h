// Turns the functions of this folder into Meanings. Private to it.
#pragma once

#include "front/amd/meaning/meaning.h"

#include <algorithm>
#include <cmath>
#include <cstring>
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

template <typename Value, bool flushes>
[[gnu::always_inline]] inline Value wordOf(const uint32_t *words, uint32_t mask, unsigned lane) {
  if constexpr (std::is_same_v<Value, Bit>)
    return {(mask & laneBits[lane]) != 0};
  else
    return __builtin_bit_cast(
        Value, flushes && std::is_same_v<Value, float> ? flushedBits(words[lane]) : words[lane]);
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
  template <bool flushesSources, bool flushesResult>
  [[gnu::target("avx2,fma")]] static uint32_t onWords(uint32_t *result, const uint32_t *a,
                                                      const uint32_t *b, const uint32_t *c,
                                                      uint32_t mask) {
    const uint32_t *const in[] = {a, b, c, nullptr};
    std::array<uint32_t, blockLanes> values; // NOLINT(cppcoreguidelines-pro-type-member-init)
    uint32_t bits = 0;
    for (uint32_t lane = 0; lane < blockLanes; ++lane) {
      auto outcome =
          outcomeOf(Function()(wordOf<Source, flushesSources>(in[index], mask, lane)...));
      values[lane] = flushesResult ? flushedBits(outcome.value) : outcome.value;
      bits |= laneBits[lane] & (outcome.bit ? UINT32_MAX : 0);
    }
    if constexpr (typeOf<Result>() != Type::None)
      std::memcpy(result, values.data(), sizeof values);
    return bits;
  }
  template <uint8_t traits> static std::array<Meaning::OnWords, 2> wordForms() {
    constexpr auto isWord = [](Type type) { return type == Type::Int32 || type == Type::Float32; };
    constexpr bool takesFloats = (std::is_same_v<Source, float> || ...);
    if constexpr (((isWord(typeOf<Source>()) ? index < 3 : typeOf<Source>() == Type::Bit) && ...) &&
                  (isWord(typeOf<Result>()) || typeOf<Result>() == Type::None))
      return {onWords<false, false>, onWords < takesFloats && !(traits & trait::keepsDenormals),
              typeOf<Result>() == Type::Float32 > };
    else
      return {};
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
      Meaning shape = Adapted::shape;
      auto *onLanes = Adapted::portable;
#ifdef __x86_64__
      if (hasAvx2()) {
        onLanes = Adapted::wide;
        shape.onWords = Adapted::template wordForms<traits>();
      }
#endif
      add(names, shape, traits, onLanes, nullptr);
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
