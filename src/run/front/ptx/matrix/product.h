// D = A × B + C, rounded as an sm_90 GPU rounds it. The manual leaves that open.
#pragma once

#include "front/ptx/matrix/elements.h"

#include <cstddef>
#include <vector>

namespace kloupe::engine::ptx {

struct Matrix {
  Matrix(Element type, unsigned height, unsigned width)
      : element(type), rows(height), columns(width), cells(size_t{height} * width),
        origins(cells.size()) {}

  Element element;
  unsigned rows;
  unsigned columns;
  std::vector<uint64_t> cells; ///< Row after row.
  /// For a cell with unset bits, one more than the variable that they came from. Otherwise zero.
  std::vector<uint32_t> origins;
};

struct Arithmetic {
  enum Unit : uint8_t {
    Warp,           ///< mma and wmma.
    WarpInTwoSteps, ///< wmma with tf32, which sums one half of K and then the other.
    Warpgroup,      ///< wgmma, which keeps fewer bits of 8-bit floats' sums.
    PlainFloat,     ///< mma.m8n8k4 with f16, which later GPUs do without their tensor cores.
  };

  Unit unit = Warp;
  Element result = Element::F32;
  bool saturates = false;
  bool negates = false;        ///< Subtract the product.
  bool countsXor = false;      ///< Single bits are combined by xor rather than by and.
  std::optional<int> rounding; ///< Of f64, as <cfenv> names it, if it is not to nearest.
};

/// `b` is given transposed, with a row for each column of the result. For a sparse `a`, `places`
/// has the column of `b` that each of its cells is multiplied with.
Matrix multiply(const Arithmetic &arithmetic, const Matrix &a, const Matrix &b, const Matrix &c,
                const std::vector<uint16_t> &places = {});

} // namespace kloupe::engine::ptx
