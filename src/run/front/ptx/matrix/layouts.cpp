// Nearly every fragment is made of tiles of eight rows. Four neighbouring threads share a row, and
// each holds a run of its cells: one register of A or B, or two accumulators.
#include "front/ptx/matrix/layouts.h"

#include <algorithm>

namespace kloupe::engine::ptx {
namespace {

constexpr unsigned lanes = 32;
constexpr unsigned tileRows = 8;
constexpr unsigned threadsInRow = 4;

struct Tiling {
  unsigned rows;
  unsigned columns;
  unsigned run;
  /// Tiles go down a band of this many rows, then across it, and then on to the next band.
  unsigned band;
};

Tiling tilingOf(Role role, Shape shape, Element element) {
  const unsigned run = std::max(1U, 32 / bitsOf(element));
  if (role == Role::B)
    return {shape.n, shape.k, run, shape.n > 16 ? 16 : tileRows};
  return {shape.m, role == Role::A ? shape.k : shape.n, role == Role::A ? run : 2,
          std::min(shape.m, 16U)};
}

/// Each warp has an equal share of the rows. With more cells than that, a thread repeats its own.
Fragment tile(const Tiling &tiling, Element element, unsigned warps, unsigned leastCells = 0) {
  const unsigned distinct = tiling.rows * tiling.columns / (warps * lanes);
  const unsigned down = tiling.band / tileRows;
  const unsigned across = tiling.columns / (threadsInRow * tiling.run);
  Fragment fragment{element, tiling.rows, tiling.columns, std::max(distinct, leastCells)};
  for (unsigned thread = 0; thread < warps * lanes; ++thread)
    for (unsigned index = 0; index < fragment.perThread; ++index) {
      const unsigned number = index % distinct / tiling.run;
      const unsigned row = thread / lanes * (tiling.rows / warps) +
                           number / (down * across) * tiling.band + number % down * tileRows +
                           thread % lanes / threadsInRow;
      const unsigned column =
          (number / down % across * threadsInRow + thread % threadsInRow) * tiling.run +
          index % tiling.run;
      fragment.cells.push_back(row * tiling.columns + column);
    }
  return fragment;
}

} // namespace

Fragment mmaFragment(Role role, Shape shape, Element element) {
  return tile(tilingOf(role, shape, element), element, std::max(1U, shape.m / 16));
}

bool isWmmaShape(Role role, Shape shape, Element element) {
  const bool isLarge =
      shape == Shape{16, 16, 16} || shape == Shape{32, 8, 16} || shape == Shape{8, 32, 16};
  if (element == Element::F16 || element == Element::F64)
    return element == Element::F16 ? isLarge : shape == Shape{8, 8, 4};
  if ((role == Role::Accumulator) != (element == Element::F32 || element == Element::S32))
    return false;
  if (element == Element::F32 || element == Element::TF32)
    return shape == Shape{16, 16, 8} || (element == Element::F32 && isLarge);
  if (element == Element::S32)
    return isLarge || shape == Shape{8, 8, 32} || shape == Shape{8, 8, 128};
  if (bitsOf(element) < 8)
    return shape == Shape{8, 8, 128 / bitsOf(element)};
  return isLarge && element != Element::E4M3 && element != Element::E5M2;
}

Fragment wmmaFragment(Role role, Shape shape, Element element) {
  if (role != Role::Accumulator)
    return tile(tilingOf(role, shape, element), element, 1, element == Element::F16 ? 16 : 0);
  if (shape.n <= 16)
    return tile(tilingOf(role, shape, element), element, 1);
  // A wide product is made as the transpose of a tall one.
  Fragment fragment = tile(tilingOf(role, {shape.n, shape.m, shape.k}, element), element, 1);
  std::swap(fragment.rows, fragment.columns);
  for (uint16_t &cell : fragment.cells)
    cell = cell % shape.m * shape.n + cell / shape.m;
  return fragment;
}

Fragment quadPairFragment(Role role, Element element, bool isRowMajor) {
  Fragment fragment = role == Role::A   ? Fragment{element, 32, 4, 4}
                      : role == Role::B ? Fragment{element, 8, 16, 4}
                                        : Fragment{element, 32, 8, 8};
  for (unsigned lane = 0; lane < lanes; ++lane)
    for (unsigned index = 0; index < fragment.perThread; ++index) {
      unsigned row = lane % 4;
      unsigned column = index;
      if (role == Role::Accumulator && element == Element::F32) {
        row = (lane & 1) + (index & 2);
        column = (index & 5) + (lane & 2);
      } else if (role != Role::Accumulator && isRowMajor == (role == Role::B)) {
        std::swap(row, column);
      }
      const unsigned product = lane / 4 % 4;
      row += lane / 16 * 4 + (role == Role::B ? 0 : product * 8);
      column += role == Role::B ? product * 4 : 0;
      fragment.cells.push_back(row * fragment.columns + column);
    }
  return fragment;
}

std::vector<uint16_t> quadPairPlaces() {
  std::vector<uint16_t> places(size_t{32} * 4);
  for (size_t cell = 0; cell < places.size(); ++cell)
    places[cell] = cell / 32 * 4 + cell % 4;
  return places;
}

// Four bits of metadata choose two of four units. A unit is a cell, two cells of four bits, or half
// a tf32. Each thread describes eight such choices: with wide cells, four of a row and four of the
// row eight below it.
std::vector<uint16_t> sparsePlaces(Element element, unsigned rows, unsigned storedColumns,
                                   std::span<const uint32_t> metadata, unsigned selector) {
  const unsigned bits = bitsOf(element);
  const unsigned unitBits = std::clamp(bits, 8U, 16U);
  const unsigned threads = storedColumns * bits / unitBits / 8;
  std::vector<uint16_t> places;
  for (unsigned row = 0; row < rows; ++row)
    for (unsigned column = 0; column < storedColumns; ++column) {
      const unsigned unit = column * bits / unitBits;
      const unsigned lower = row / tileRows % 2;
      const unsigned thread = bits >= 16 ? unit / 8 : unit / 16 * 2 + lower;
      const unsigned field = bits >= 16 ? unit % 8 + lower * 8 : unit % 16;
      const uint32_t word = metadata[row / 16 * lanes + row % tileRows * threadsInRow +
                                     (selector * threads + thread) % threadsInRow];
      const unsigned chosen = unit / 2 * 4 + (word >> field * 2 & 3);
      places.push_back(chosen * unitBits / bits + (bits < unitBits ? column % 2 : 0));
    }
  return places;
}

SharedLayout::SharedLayout(uint64_t descriptor)
    : start((descriptor & 0x3fff) * chunkBytes), leading((descriptor >> 16 & 0x3fff) * chunkBytes),
      stride((descriptor >> 32 & 0x3fff) * chunkBytes), baseOffset(descriptor >> 49 & 7),
      span(descriptor >> 62 == 0 ? chunkBytes : 256 >> (descriptor >> 62)) {}

uint32_t SharedLayout::swizzled(uint32_t offset) const {
  const uint32_t address = start + offset;
  return (address ^ ((address / 128 - baseOffset) * chunkBytes & (span - 1))) & addressMask;
}

uint32_t SharedLayout::alongK(unsigned row, unsigned byte) const {
  return swizzled(row / tileRows * stride + row % tileRows * span + byte / span * leading +
                  byte % span);
}

uint32_t SharedLayout::acrossK(unsigned k, unsigned byte) const {
  const bool isPlain = span == chunkBytes;
  return swizzled(k / tileRows * (isPlain ? leading : stride) + k % tileRows * span +
                  byte / span * (isPlain ? stride : leading) + byte % span);
}

} // namespace kloupe::engine::ptx
