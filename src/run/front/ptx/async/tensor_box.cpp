#include "front/ptx/async/tensor_box.h"

#include <algorithm>

namespace kloupe::engine::ptx {
namespace {

using launch::tensorChunkBytes;
using launch::TensorMap;
using Point = std::array<int64_t, TensorMap::maxRank>;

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
      end = std::min(end, (byte / tensorChunkBytes + 1) * tensorChunkBytes);
    const uint64_t plain = shared + byte;
    pieces.push_back({plain ^ (plain / 128 * tensorChunkBytes & (spanOf(map) - 1)), global + byte,
                      static_cast<uint32_t>(end - byte), byte < first || byte >= last});
    byte = end;
  }
}

} // namespace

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
