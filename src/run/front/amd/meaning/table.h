// Turns the functions of this folder into Meanings. Private to it.
#pragma once

#include "front/amd/meaning/direct.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#ifdef __clang__
// A few of the loops that may be made vector code call the C library, and stay as they are.
#pragma clang diagnostic ignored "-Wpass-failed"
#endif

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
[[gnu::always_inline]] inline Value laneOf(const direct::Words &words, uint32_t mask, size_t first,
                                           size_t lane) {
  if constexpr (std::is_same_v<Value, Bit>)
    return {(mask & laneBits[lane]) != 0};
  else if constexpr (flushes && std::is_same_v<Value, float>)
    return __builtin_bit_cast(float, flushedBits(words[0][first + lane]));
  else
    return valueOf<Value>(words[0][first + lane], words[1][first + lane], first + lane);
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
  /// Computes all lanes, and gives their bits. The result may be a source.
  template <unsigned lanes, bool flushesSources, bool flushesResult>
  [[gnu::always_inline]] static LaneMask compute(const std::array<direct::Words, 4> &in,
                                                 LaneMask mask, std::array<Lanes *, 2> out) {
    LaneMask bits = 0;
    for (size_t first = 0; first < lanes; first += blockLanes) {
      uint32_t block = 0;
#ifdef __clang__
#pragma clang loop vectorize(assume_safety)
#endif
      for (size_t lane = 0; lane < blockLanes; ++lane) {
        auto outcome = outcomeOf(
            Function()(laneOf<Source, flushesSources>(in[index], mask >> first, first, lane)...));
        if constexpr (typeOf<Result>() != Type::None)
          (*out[0])[first + lane] = flushesResult ? flushedBits(outcome.value) : outcome.value;
        if constexpr (sizeof outcome.value == 8)
          (*out[1])[first + lane] = outcome.value >> 32;
        block |= laneBits[lane] & (outcome.bit ? UINT32_MAX : 0);
      }
      bits |= LaneMask{block} << first;
    }
    return bits;
  }
  template <unsigned lanes, uint8_t traits>
  [[gnu::target("avx2,fma,bmi,bmi2")]] static bool directVector(Wave &wave, const Direct &plan) {
    constexpr Type type = typeOf<Result>();
    constexpr bool flushesSources =
        (std::is_same_v<Source, float> || ...) && !(traits & trait::keepsDenormals);
    constexpr bool flushesResult = type == Type::Float32;
    const LaneMask exec = direct::read<lanes>(wave.scalars, place::exec);
    uint64_t unset = 0, mask = 0;
    if constexpr ((std::is_same_v<Source, Bit> || ...)) {
      mask = direct::scalarOf<lanes>(wave, plan.sources[sizeof...(Source) - 1], unset);
      unset &= exec;
    }
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init)
    alignas(32) std::array<std::array<Lanes, 2>, sizeof...(Source)> copies;
    const std::array<direct::Words, 4> in{direct::fetch<lanes, typeOf<Source>()>(
        wave, plan.sources[index], exec, copies[index], unset)...};
    if (unset != 0) [[unlikely]]
      return false;

    VectorRegister *result = wave.vectors() + plan.result;
    constexpr unsigned words = bitsOf(type) / 32;
    alignas(32) std::array<Lanes, 2> spare; // NOLINT(cppcoreguidelines-pro-type-member-init)
    std::array<Lanes *, 2> to{};
    for (unsigned word = 0; word != words; ++word)
      to[word] = exec == lowBits(lanes) ? &result[word].lanes : &spare[word];
    const bool flushes = (flushesSources || flushesResult) && mode::flushesFloats(wave.mode);
    const LaneMask bits =
        exec & (flushes ? compute<lanes, flushesSources, flushesResult>(in, mask, to)
                        : compute<lanes, false, false>(in, mask, to));
    for (unsigned word = 0; word != words; ++word) {
      if (exec != lowBits(lanes)) [[unlikely]]
        merge(result[word].lanes.data(), spare[word].data(), exec);
      result[word].unsetLanes &= ~exec;
    }
    if constexpr (givesBit<Result>)
      direct::write<lanes>(wave, plan.bit, bits);
    if constexpr (type == Type::None)
      direct::write<lanes>(wave, plan.exec, bits);
    return true;
  }
#endif
  template <uint8_t traits> static bool directScalar(Wave &wave, const Direct &plan) {
    uint64_t unset = 0;
    const uint64_t in[] = {
        direct::scalarOf<bitsOf(typeOf<Source>())>(wave, plan.sources[index], unset)...};
    if (unset != 0) [[unlikely]]
      return false;
    auto outcome = outcomeOf(Function()(valueOf<Source>(in[index], in[index] >> 32, 0)...));
    direct::write<bitsOf(typeOf<Result>())>(wave, plan.result, outcome.value);
    if constexpr (givesBit<Result> || (traits & trait::setsScc))
      direct::write<1>(wave, plan.bit, traits & trait::setsScc ? outcome.value != 0 : outcome.bit);
    return true;
  }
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
        shape.direct = {Adapted::template directVector<32, traits>,
                        Adapted::template directVector<64, traits>};
      }
#endif
      add(names, shape, traits, onLanes, nullptr);
    }
  }
  template <uint8_t traits = 0, typename Function> void scalar(const char *names, Function) {
    Meaning shape = AdapterOf<Function>::shape;
    shape.direct.fill(AdapterOf<Function>::template directScalar<traits>);
    add(names, shape, traits, nullptr, AdapterOf<Function>::scalar);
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
