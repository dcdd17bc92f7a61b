// The element types of buffers and values.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace kloupe::launch {

enum class Scalar : uint8_t {
  Char,
  UChar,
  Short,
  UShort,
  Int,
  UInt,
  Long,
  ULong,
  Half,
  Float,
  Double
};

/// OpenCL C's spelling: "uint".
std::string_view nameOf(Scalar scalar);
unsigned sizeOf(Scalar scalar);
bool isFloating(Scalar scalar);
bool isSigned(Scalar scalar);

/// A scalar or vector type.
struct ElementType {
  Scalar scalar = Scalar::UChar;
  unsigned lanes = 1;

  /// Three lanes take the room of four.
  unsigned storedLanes() const { return lanes == 3 ? 4 : lanes; }
  unsigned size() const { return storedLanes() * sizeOf(scalar); }
};

/// "float", "uchar4"...
std::optional<ElementType> parseElementType(std::string_view name);

/// The number stored at `bytes`. Beyond 2^53 a long is rounded.
double loadNumber(Scalar scalar, const uint8_t *bytes);
/// The number stored at `bytes`, with as many digits as tell it from its neighbours.
std::string formatNumber(Scalar scalar, const uint8_t *bytes);
/// Rounds to the nearest value of a floating-point type, or truncates and wraps for an integer
/// type.
void storeNumber(Scalar scalar, double value, uint8_t *bytes);

} // namespace kloupe::launch
