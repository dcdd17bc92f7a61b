// The types of a matrix's elements, and their values.
#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <string_view>

namespace kloupe::engine::ptx {

enum class Element : uint8_t { F16, BF16, TF32, F32, F64, E4M3, E5M2, S32, S8, U8, S4, U4, B1 };

/// The type that a modifier such as "e4m3" names.
std::optional<Element> findElement(std::string_view word);
unsigned bitsOf(Element element);
constexpr bool isFloat(Element element) { return element < Element::S32; }

/// For an exponent in the normal range of a double.
constexpr double powerOfTwo(int exponent) {
  return std::bit_cast<double>(static_cast<uint64_t>(exponent + 1023) << 52);
}

/// Exact. The bits of a tf32 value are those of a float, whose last 13 are ignored.
double valueOf(Element element, uint64_t bits);
/// The exponent that the format stores, without its bias. A subnormal has that of the least normal.
int exponentOf(Element element, uint64_t bits);
/// The nearest f16, bf16, f32 or f64. A NaN becomes the one that NVIDIA's GPUs make.
uint64_t nearest(Element element, double value);

} // namespace kloupe::engine::ptx
