// The types that PTX gives to variables and instructions.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace kloupe::formats::nvidia {

struct PtxType {
  enum Kind : uint8_t {
    Bits,
    Unsigned,
    Signed,
    Predicate,
    Opaque, ///< .texref, .samplerref and .surfref.
    Float,
    BFloat,
    TensorFloat,
    E4M3,
    E5M2,
  };

  Kind kind = Bits;
  uint16_t laneBits = 0;
  uint8_t lanes = 1; ///< 2 for a packed type, such as .f16x2.

  constexpr unsigned bits() const { return laneBits * lanes; }
  constexpr unsigned bytes() const { return bits() / 8; }
  constexpr bool isInteger() const { return kind <= Signed; }
  constexpr bool isSigned() const { return kind == Signed; }
  constexpr bool isFloat() const { return kind >= Float; }
  constexpr PtxType lane() const { return {kind, laneBits}; }

  bool operator==(const PtxType &) const = default;
};

/// The type that a word such as "u32" or "bf16x2" names.
std::optional<PtxType> findPtxType(std::string_view word);

} // namespace kloupe::formats::nvidia
