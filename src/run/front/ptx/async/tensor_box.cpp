#include "front/ptx/async/tensor_box.h"

#include <fmt/core.h>

#include <algorithm>

namespace kloupe::engine::ptx {
namespace {

using launch::TensorMap;
using Point = std::array<int64_t, TensorMap::maxRank>;

constexpr uint32_t chunkBytes = 16;
constexpr uint32_t maxBoxSide = 256;
constexpr uint32_t maxPixels = 1024;
constexpr uint32_t maxElementStride = 8;
/// More than any GPU has of shared memory.
constexpr uint64_t maxBoxBytes = uint64_t{256} << 10;

/// The bytes within which chunks are swapped. Rows are padded to it.
uint32_t spanOf(const TensorMap &map) { return chunkBytes << map.swizzle; }

uint64_t countRows(const TensorMap &map) {
  if (map.isIm2col)
    return map.box[1];
  uint64_t rows = 1;
  for (unsigned axis = 1; axis <= map.rankLessOne; ++axis)
    rows *= (map.box[axis] + map.elementStrides[axis] - 1) / map.elementStrides[axis];
  return rows;
}

void stepInBox(const TensorMap &map, std::span<const int32_t> corner, Point &at) {
  for (unsigned axis = 1; axis <= map.rankLessOne; ++axis) {
    at[axis] += map.elementStrides[axis];
    if (at[axis] < int64_t{corner[axis]} + map.box[axis])
      return;
    at[axis] = corner[axis];
  }
}

/// Pixels follow each other through the bounding box of one image, and then through the next.
void stepInImages(const TensorMap &map, Point &at) {
  for (unsigned axis = 1; axis < map.rankLessOne; ++axis) {
    at[axis] += map.elementStrides[axis];
    if (at[axis] < int64_t{map.sizes[axis]} + map.upperCorner[axis - 1])
      return;
    at[axis] = map.lowerCorner[axis - 1];
  }
  ++at[map.rankLessOne];
}

void addRow(const TensorMap &map, const Point &at, uint64_t shared, std::vector<BoxPiece> &pieces) {
  const int64_t size = sizeOf(map.element);
  const int64_t length = map.box[0] * size;
  uint64_t global = map.address + at[0] * size;
  bool isInside = true;
  for (unsigned axis = 1; axis <= map.rankLessOne; ++axis) {
    isInside &= at[axis] >= 0 && at[axis] < map.sizes[axis];
    global += at[axis] * map.strides[axis - 1];
  }
  const int64_t first = isInside ? std::clamp<int64_t>(-at[0] * size, 0, length) : length;
  const int64_t last = std::clamp((map.sizes[0] - at[0]) * size, first, length);
  for (int64_t byte = 0; byte < length;) {
    int64_t end = byte < first ? first : byte < last ? last : length;
    if (map.swizzle != 0)
      end = std::min(end, (byte / chunkBytes + 1) * chunkBytes);
    const uint64_t plain = shared + byte;
    pieces.push_back({plain ^ (plain / 128 * chunkBytes & (spanOf(map) - 1)), global + byte,
                      static_cast<uint32_t>(end - byte), byte < first || byte >= last});
    byte = end;
  }
}

} // namespace

unsigned sizeOf(launch::TensorElement element) {
  // In the order of TensorElement.
  constexpr uint8_t sizes[] = {1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4};
  return sizes[static_cast<size_t>(element)];
}

std::string faultOf(const TensorMap &map, size_t rank, bool isIm2col) {
  if (map.element > launch::TensorElement::TensorFloatFlushed || map.swizzle > 3)
    return "has an element type or a swizzle that sm_90 lacks";
  if (map.interleave != 0)
    return "is interleaved, which the engine does not support";
  if (map.rankLessOne + 1U != rank)
    return fmt::format("has rank {}, and the copy has rank {}", map.rankLessOne + 1, rank);
  if ((map.isIm2col != 0) != isIm2col)
    return isIm2col ? "is tiled, and the copy is im2col" : "is im2col, and the copy is tiled";
  for (unsigned axis = 0; axis < (isIm2col ? 2 : rank); ++axis)
    if (map.box[axis] == 0 || map.box[axis] > (isIm2col && axis == 1 ? maxPixels : maxBoxSide))
      return fmt::format("has a box of {} elements in dimension {}", map.box[axis], axis);
  for (unsigned axis = 1; axis < rank; ++axis) {
    if (map.elementStrides[axis] == 0 || map.elementStrides[axis] > maxElementStride)
      return fmt::format("has an element stride of {} in dimension {}", map.elementStrides[axis],
                         axis);
    if (map.strides[axis - 1] % chunkBytes != 0)
      return fmt::format("has a stride of {} bytes, which is no multiple of 16",
                         map.strides[axis - 1]);
  }
  const uint64_t row = uint64_t{map.box[0]} * sizeOf(map.element);
  if (map.address % chunkBytes != 0)
    return "has an address that is no multiple of 16";
  if (row % chunkBytes != 0)
    return fmt::format("has a box with rows of {} bytes, which is no multiple of 16", row);
  if (map.swizzle != 0 && row > spanOf(map))
    return fmt::format("has a box with rows of {} bytes, and a swizzle of {}", row, spanOf(map));
  if (row * countRows(map) > maxBoxBytes)
    return fmt::format("has a box of {} bytes, which no shared memory holds", row * countRows(map));
  return {};
}

std::vector<BoxPiece> piecesOf(const TensorMap &map, std::span<const int32_t> coordinates,
                               std::span<const int32_t> offsets, uint64_t shared) {
  const uint64_t pitch = map.swizzle != 0 ? spanOf(map) : map.box[0] * sizeOf(map.element);
  const uint64_t rows = countRows(map);
  Point at{};
  std::ranges::copy(coordinates, at.begin());
  std::vector<BoxPiece> pieces;
  for (uint64_t row = 0; row < rows; ++row) {
    Point moved = at;
    for (size_t axis = 0; axis < offsets.size(); ++axis)
      moved[axis + 1] += offsets[axis];
    addRow(map, moved, shared + row * pitch, pieces);
    if (map.isIm2col)
      stepInImages(map, at);
    else
      stepInBox(map, coordinates, at);
  }
  return pieces;
}

} // namespace kloupe::engine::ptx
