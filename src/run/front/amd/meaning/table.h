// Turns the functions of this folder into Meanings. Private to it.
#pragma once

#include "front/amd/execute/lanes.h"
#include "front/amd/execute/link.h"
#include "front/amd/meaning/numbers.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <tuple>

// A few of the loops that may be made vector code call the C library, and stay as they are.
#pragma clang diagnostic ignored "-Wpass-failed"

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

/// A source of a link of the vector unit.
template <typename Value, size_t index, unsigned lanes, LinkForm::Sources where> class LinkSource {
public:
  [[gnu::always_inline]] LinkSource(Wave &wave, const Link &link) {
    const size_t at = link.sources[index];
    if constexpr (isBit) {
      bits = scalarAt<lanes>(wave.scalars, at);
      unsetLanes = scalarAt<lanes>(wave.scalarUnset, at);
    } else if constexpr (isScalar) {
      bits = scalarAt<8 * sizeof(Value)>(wave.scalars, at) | int64_t{link.constants[0]};
      unsetLanes = scalarAt<8 * sizeof(Value)>(wave.scalarUnset, at) != 0 ? ~LaneMask{0} : 0;
    } else {
      words =
          where == LinkForm::Sources::SomeAreConstants ? sourceAt(wave, at) : vectorAt(wave, at);
      unsetLanes = words[0].unsetLanes | words[top].unsetLanes;
    }
  }
  [[gnu::always_inline]] bool isZero() const {
    uint32_t any = 0;
    if constexpr (!isBit)
      for (size_t lane = 0; lane < lanes; ++lane)
        any |= rawBits(at(0, lane));
    return any == 0 && bits == 0;
  }
  [[gnu::always_inline]] Value at(size_t first, size_t lane) const {
    if constexpr (isBit)
      return {(static_cast<uint32_t>(bits >> first) & laneBits[lane]) != 0};
    else if constexpr (isScalar)
      return valueOf<Value>(bits, bits >> 32, 0);
    else
      return valueOf<Value>(words[0].lanes[first + lane], words[top].lanes[first + lane], 0);
  }

  LaneMask unsetLanes = 0;

private:
  static constexpr bool isBit = std::is_same_v<Value, Bit>;
  static constexpr bool isScalar = index == 0 && where == LinkForm::Sources::FirstIsScalar;
  static constexpr size_t top = sizeof(Value) == 8;
  const VectorRegister *words = nullptr;
  uint64_t bits = 0;
};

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
  KLOUPE_WIDE static void wide(const LaneSources &in, LaneResults *__restrict out, unsigned first) {
    loop(in, out, first);
  }
  /// Writes all lanes, and gives their bits. The result may be a source.
  template <unsigned lanes, bool flushes, size_t zeroSource>
  KLOUPE_WIDE [[gnu::always_inline]] static LaneMask compute(VectorRegister *result,
                                                             const auto &...in) {
    using Signs [[gnu::vector_size(32)]] = float;
    LaneMask bits = 0;
    for (size_t first = 0; first < lanes; first += blockLanes) {
      std::array<uint32_t, blockLanes> low, high,
          signs; // NOLINT(cppcoreguidelines-pro-type-member-init)
#pragma clang loop vectorize(enable)
      for (size_t lane = 0; lane < blockLanes; ++lane) {
        auto outcome =
            outcomeOf(Function()((index == zeroSource ? Source{} : in.at(first, lane))...));
        low[lane] = flushes ? flushedBits(outcome.value) : outcome.value;
        high[lane] = uint64_t{outcome.value} >> 32;
        signs[lane] = outcome.bit ? UINT32_MAX : 0;
      }
      if constexpr (typeOf<Result>() != Type::None)
        std::memcpy(&result[0].lanes[first], low.data(), sizeof low);
      if constexpr (bitsOf(typeOf<Result>()) == 64)
        std::memcpy(&result[1].lanes[first], high.data(), sizeof high);
      for (size_t lane = 0; lane < blockLanes; lane += 8) {
        Signs eight;
        std::memcpy(&eight, &signs[lane], sizeof eight);
        bits |= LaneMask{static_cast<uint32_t>(__builtin_ia32_movmskps256(eight))}
                << (first + lane);
      }
    }
    return bits;
  }
  template <unsigned lanes, bool flushes, bool endsInZero, LinkForm::Sources where>
  KLOUPE_WIDE static const Link *vectorLink(const Link *link, Wave &wave, LaneMask exec,
                                            Machine &machine) {
    constexpr Type type = typeOf<Result>();
    const std::tuple in{LinkSource<Source, index, lanes, where>(wave, *link)...};
    if (((std::get<index>(in).unsetLanes | ...) & exec) != 0) [[unlikely]]
      return link;
    VectorRegister *result = type == Type::None ? nullptr : vectorAt(wave, link->result);
    constexpr size_t last = sizeof...(Source) - 1;
    const LaneMask bits =
        exec & (endsInZero && std::get<last>(in).isZero()
                    ? compute<lanes, flushes, last>(result, std::get<index>(in)...)
                    : compute<lanes, flushes, SIZE_MAX>(result, std::get<index>(in)...));
    for (unsigned word = 0; word != bitsOf(type) / 32; ++word)
      result[word].unsetLanes = 0;
    if constexpr (givesBit<Result>)
      setScalarAt<lanes>(wave, link->bit, bits);
    if constexpr (type == Type::None)
      setScalarAt<lanes>(wave, link->result, bits);
    KLOUPE_FOLLOW(link + 1);
  }
  template <unsigned lanes, bool flushes, bool endsInZero>
  static LinkRun vectorLinkFrom(LinkForm::Sources sources) {
    using enum LinkForm::Sources;
    return std::array{vectorLink<lanes, flushes, endsInZero, Vectors>,
                      vectorLink<lanes, flushes, endsInZero, FirstIsScalar>,
                      vectorLink<lanes, flushes, endsInZero, SomeAreConstants>}
        .at(static_cast<size_t>(sources));
  }
  template <uint8_t traits> static LinkRun vectorLinkFor(LinkForm form) {
    constexpr bool isFloat = typeOf<Result>() == Type::Float32;
    constexpr bool endsInZero =
        (traits & trait::endsInZero) || (std::is_same_v<Source, Bit> || ...);
    if (form.flushesResult)
      return form.lanes == 32 ? vectorLinkFrom<32, isFloat, endsInZero>(form.sources)
                              : vectorLinkFrom<64, isFloat, endsInZero>(form.sources);
    return form.lanes == 32 ? vectorLinkFrom<32, false, endsInZero>(form.sources)
                            : vectorLinkFrom<64, false, endsInZero>(form.sources);
  }
#endif
  template <uint8_t traits>
  static const Link *scalarLink(const Link *link, Wave &wave, LaneMask exec, Machine &machine) {
    if ((scalarAt<bitsOf(typeOf<Source>())>(wave.scalarUnset, link->sources[index]) | ...) != 0)
        [[unlikely]]
      return link;
    const uint64_t in[] = {scalarAt<bitsOf(typeOf<Source>())>(wave.scalars, link->sources[index]) |
                           int64_t{index < 2 ? link->constants[index % 2] : 0}...};
    auto outcome = outcomeOf(Function()(valueOf<Source>(in[index], in[index] >> 32, 0)...));
    setScalarAt<bitsOf(typeOf<Result>())>(wave, link->result, outcome.value);
    if constexpr (givesBit<Result> || (traits & trait::setsScc))
      setScalarAt<1>(wave, link->bit, traits & trait::setsScc ? outcome.value != 0 : outcome.bit);
    KLOUPE_FOLLOW(link + 1);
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
        shape.linkFor = Adapted::template vectorLinkFor<traits>;
      }
#endif
      add(names, shape, traits, onLanes, nullptr);
    }
  }
  template <uint8_t traits = 0, typename Function> void scalar(const char *names, Function) {
    Meaning shape = AdapterOf<Function>::shape;
    shape.linkFor = [](LinkForm) -> LinkRun {
      return AdapterOf<Function>::template scalarLink<traits>;
    };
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
