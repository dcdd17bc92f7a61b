// A tensor core adds a whole row of exact products and the accumulator in one step. It shifts each
// to the largest exponent among them, where a product's is the sum of its factors', and drops the
// bits that fall off the end. A float result is then cut, and a half is rounded.
#include "front/ptx/matrix/product.h"

#include "kernel/kernel_info.h"

#include <algorithm>
#include <cfenv>
#include <cmath>
#include <limits>
#include <span>

namespace kloupe::engine::ptx {
namespace {

/// Below the point, at the largest exponent.
constexpr int keptBits = 25;
constexpr int keptBitsOfFloat8 = 13;
constexpr int floatFractionBits = 23;
constexpr int leastFloatExponent = -126;
/// So low that a product with zero never has the largest exponent.
constexpr int exponentOfZero = -400;

struct Number {
  Number() = default;
  Number(Element element, uint64_t bits) : value(valueOf(element, bits)) {
    if (value != 0 && isFloat(element))
      exponent = exponentOf(element, bits);
  }

  double value = 0;
  int exponent = exponentOfZero;
};
using Numbers = std::span<const Number>;

std::vector<Number> decode(const Matrix &matrix, bool negates, bool asHalves) {
  std::vector<Number> numbers;
  numbers.reserve(matrix.cells.size());
  for (const uint64_t bits : matrix.cells) {
    Number &number = numbers.emplace_back(matrix.element, bits);
    if (asHalves)
      number = {Element::F16, nearest(Element::F16, number.value)};
    number.value = negates ? -number.value : number.value;
  }
  return numbers;
}

/// The sum of the addend and of the products of the pairs for which `takes(index)`.
template <typename Takes>
double alignedSum(Numbers left, Numbers right, Number addend, int bits, Takes takes) {
  int largest = addend.exponent;
  double plain = addend.value;
  for (size_t index = 0; index < left.size(); ++index)
    if (takes(index)) {
      largest = std::max(largest, left[index].exponent + right[index].exponent);
      plain += left[index].value * right[index].value;
    }
  if (!std::isfinite(plain))
    return plain;
  const double scale = powerOfTwo(bits - largest);
  auto sum = static_cast<int64_t>(addend.value * scale);
  for (size_t index = 0; index < left.size(); ++index)
    if (takes(index))
      sum += static_cast<int64_t>(left[index].value * right[index].value * scale);
  return static_cast<double>(sum) * powerOfTwo(largest - bits);
}

uint64_t finish(Element result, double sum, int fractionBits = floatFractionBits) {
  if (result == Element::F32 && std::isfinite(sum)) {
    const int exponent = static_cast<int>(std::bit_cast<uint64_t>(sum) >> 52 & 0x7ff) - 1023;
    const int last = std::max(exponent, leastFloatExponent) - fractionBits;
    sum = static_cast<double>(static_cast<int64_t>(sum * powerOfTwo(-last))) * powerOfTwo(last);
  }
  return nearest(result, sum);
}

/// mma widens 8-bit floats to halves. It sums the low pairs of its registers, then the high ones,
/// and adds the accumulator last.
uint64_t throughHalves(Element result, Numbers left, Numbers right, Number addend) {
  Number sum;
  for (const bool isHigh : {false, true})
    sum = {result, finish(result, alignedSum(left, right, sum, keptBits, [&](size_t index) {
                            return (index % 4 >= 2) == isHigh;
                          }))};
  return nearest(result, sum.value + addend.value);
}

uint64_t inFloats(Element result, Numbers left, Numbers right, Number addend) {
  float sum = 0;
  for (size_t index = 0; index < left.size(); ++index)
    sum = static_cast<float>(sum + left[index].value * right[index].value);
  return nearest(result, sum + static_cast<float>(addend.value));
}

uint64_t inDoubles(Numbers left, Numbers right, Number addend) {
  double sum = addend.value;
  for (size_t index = 0; index < left.size(); ++index)
    sum = std::fma(left[index].value, right[index].value, sum);
  return nearest(Element::F64, sum);
}

uint64_t inIntegers(const Arithmetic &arithmetic, Numbers left, Numbers right, Number addend) {
  double sum = addend.value;
  for (size_t index = 0; index < left.size(); ++index)
    sum += arithmetic.countsXor ? std::fabs(left[index].value - right[index].value)
                                : left[index].value * right[index].value;
  if (arithmetic.saturates)
    sum = std::clamp<double>(sum, INT32_MIN, INT32_MAX);
  return static_cast<uint32_t>(static_cast<int64_t>(sum));
}

uint64_t dot(const Arithmetic &arithmetic, bool isFloat8, Numbers left, Numbers right,
             Number addend) {
  const Element result = arithmetic.result;
  const auto all = [](size_t) { return true; };
  if (result == Element::S32)
    return inIntegers(arithmetic, left, right, addend);
  if (result == Element::F64)
    return inDoubles(left, right, addend);
  if (arithmetic.unit == Arithmetic::PlainFloat)
    return inFloats(result, left, right, addend);
  if (arithmetic.unit == Arithmetic::WarpInTwoSteps) {
    const size_t half = left.size() / 2;
    addend = {result, finish(result, alignedSum(left.first(half), right, addend, keptBits, all))};
    return finish(result,
                  alignedSum(left.subspan(half), right.subspan(half), addend, keptBits, all));
  }
  if (!isFloat8)
    return finish(result, alignedSum(left, right, addend, keptBits, all));
  if (arithmetic.unit == Arithmetic::Warp)
    return throughHalves(result, left, right, addend);
  return finish(result, alignedSum(left, right, addend, keptBitsOfFloat8, all), keptBitsOfFloat8);
}

/// What wmma's .satfinite does to a float.
uint64_t saturated(Element result, uint64_t bits) {
  const double value = valueOf(result, bits);
  return std::isnan(value) ? 0 : std::isinf(value) ? bits - 1 : bits;
}

/// For each row, the origin of its unset bits, if it has any.
std::vector<uint32_t> originsOfRows(const Matrix &matrix) {
  std::vector<uint32_t> origins(matrix.rows);
  for (size_t row = 0; row < matrix.rows; ++row)
    origins[row] =
        std::ranges::max(std::span(matrix.origins).subspan(row * matrix.columns, matrix.columns));
  return origins;
}

} // namespace

Matrix multiply(const Arithmetic &arithmetic, const Matrix &a, const Matrix &b, const Matrix &c,
                const std::vector<uint16_t> &places) {
  const bool isFloat8 = a.element == Element::E4M3 || a.element == Element::E5M2;
  const bool asHalves = isFloat8 && arithmetic.unit == Arithmetic::Warp;
  const std::vector<Number> left = decode(a, arithmetic.negates, asHalves);
  const std::vector<Number> right = decode(b, false, asHalves);
  const std::vector<uint32_t> leftOrigins = originsOfRows(a);
  const std::vector<uint32_t> rightOrigins = originsOfRows(b);
  std::vector<Number> chosen(a.columns);
  Matrix d(arithmetic.result, c.rows, c.columns);

  if (arithmetic.rounding)
    std::fesetround(*arithmetic.rounding);
  for (size_t row = 0, cell = 0; row < d.rows; ++row)
    for (size_t column = 0; column < d.columns; ++column, ++cell) {
      Numbers factors = Numbers(right).subspan(column * b.columns, b.columns);
      uint32_t origin = rightOrigins[column];
      if (!places.empty()) {
        origin = 0;
        for (size_t index = 0; index < a.columns; ++index) {
          const size_t place = places[row * a.columns + index];
          chosen[index] = factors[place];
          origin = std::max(origin, b.origins[column * b.columns + place]);
        }
        factors = chosen;
      }
      d.cells[cell] = dot(arithmetic, isFloat8, Numbers(left).subspan(row * a.columns, a.columns),
                          factors, {c.element, c.cells[cell]});
      if (arithmetic.saturates && isFloat(d.element))
        d.cells[cell] = saturated(d.element, d.cells[cell]);
      origin = std::max({leftOrigins[row], origin, c.origins[cell]});
      d.origins[cell] = origin == 0 ? 0 : origin | computedOrigin;
    }
  if (arithmetic.rounding)
    std::fesetround(FE_TONEAREST);
  return d;
}

} // namespace kloupe::engine::ptx
