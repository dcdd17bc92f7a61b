// What an arithmetic instruction computes, as one C++ function of one lane's values.
//
// The function's signature says how its operands are read and written. Modifiers, DPP, SDWA,
// packing, EXEC, denormal modes and unset bits are the same for all, and are left to `execute`.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>

namespace kloupe::amd {

constexpr unsigned mostLanes = 64;
/// The lanes that one call of a Meaning computes.
constexpr unsigned blockLanes = 32;
using LaneMask = uint64_t;
using Lanes = std::array<uint32_t, mostLanes>;

constexpr auto laneBits = [] {
  std::array<uint32_t, blockLanes> bits{};
  for (unsigned lane = 0; lane < blockLanes; ++lane)
    bits[lane] = 1U << lane;
  return bits;
}();

enum class Type : uint8_t { None, Bit, Int16, Float16, Int32, Float32, Int64, Signed64, Float64 };

constexpr bool isFloat(Type type) {
  return type == Type::Float16 || type == Type::Float32 || type == Type::Float64;
}
constexpr unsigned bitsOf(Type type) {
  return type >= Type::Int64 ? 64 : type >= Type::Int32 ? 32 : type >= Type::Int16 ? 16 : 1;
}
constexpr unsigned wordsOf(unsigned bits) { return bits == 64 ? 2 : 1; }
constexpr unsigned wordsOf(Type type) { return wordsOf(bitsOf(type)); }

double fromHalf(uint32_t bits);
/// In the current rounding mode.
uint16_t toHalf(double value);

/// A half is computed with as a double, and rounded once when it is written.
struct Half {
  Half(double exact) : value(exact) {}
  operator double() const { return value; }
  double value;
};

/// As a parameter, the lane's bit of a mask, or SCC.
struct Bit {
  bool isSet;
};
/// As the last parameter, the lane's own number.
struct LaneNumber {
  uint32_t number;
};
/// A result with a bit for a mask, or for SCC.
template <typename Value> struct WithBit {
  Value value;
  bool bit;
};

template <typename Value> constexpr Type typeOf() {
  if constexpr (std::is_same_v<Value, Half>)
    return Type::Float16;
  else if constexpr (std::is_floating_point_v<Value>)
    return sizeof(Value) == 4 ? Type::Float32 : Type::Float64;
  else if constexpr (std::is_same_v<Value, Bit>)
    return Type::Bit;
  else if constexpr (std::is_same_v<Value, bool> || std::is_same_v<Value, LaneNumber>)
    return Type::None;
  else if constexpr (std::is_same_v<Value, int64_t>)
    return Type::Signed64;
  else if constexpr (std::is_integral_v<Value>)
    return sizeof(Value) == 2 ? Type::Int16 : sizeof(Value) == 4 ? Type::Int32 : Type::Int64;
  else
    return typeOf<decltype(Value::value)>();
}

template <typename Value>
constexpr bool givesBit = std::is_same_v<Value, bool> || requires(Value value) { value.bit; };

/// Where the low and the high word of each source's lanes are.
using LaneSources = std::array<std::array<const uint32_t *, 2>, 4>;

struct LaneResults {
  std::array<Lanes, 2> words;
  Lanes bits; ///< 0 or 1.
};

namespace trait {
/// It only moves bits about, so unset ones pass through without being used.
constexpr uint8_t moves = 1;
constexpr uint8_t accumulates = 2; ///< Its last source is the result's register.
constexpr uint8_t keepsDenormals = 4;
constexpr uint8_t setsScc = 8; ///< To whether the result is not zero.
/// Worth compiling a second time, for processors with AVX2.
constexpr uint8_t common = 16;
/// Its last source is mostly zero in all lanes, as masks are. A link that branches on that does
/// less, and need not wait for whatever computes the source.
constexpr uint8_t endsInZero = 32;
} // namespace trait

constexpr uint32_t flushedBits(uint32_t bits) {
  return (bits & 0x7f800000) == 0 ? bits & 0x80000000 : bits;
}

class Machine;
struct Link;
struct Wave;
using LinkRun = const Link *(*)(const Link *link, Wave &wave, LaneMask exec, Machine &machine);

struct LinkForm {
  /// Where the lanes of the sources are, if not all in the wave's vector registers.
  enum class Sources : uint8_t { Vectors, FirstIsScalar, SomeAreConstants };

  unsigned lanes = 0;
  bool flushesResult = false;
  Sources sources = Sources::Vectors;
};

struct Meaning {
  void (*onLanes)(const LaneSources &, LaneResults *, unsigned firstLane) = nullptr;
  LinkRun (*linkFor)(LinkForm) = nullptr; ///< Only scalar and common meanings have links.
  WithBit<uint64_t> (*onScalars)(const std::array<uint64_t, 4> &) = nullptr;
  Type result = Type::None;
  bool givesBit = false;
  std::array<Type, 4> sources{};
  uint8_t sourceCount = 0;
  uint8_t traits = 0;
};

/// Null if there is none. With `clamp`, one that saturates is preferred.
const Meaning *findMeaning(const std::string &name, bool clamp = false);

} // namespace kloupe::amd
