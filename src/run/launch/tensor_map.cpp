#include "launch/tensor_map.h"

#include <fmt/core.h>

#include <cstring>

namespace kloupe::launch {
namespace {

constexpr uint32_t maxBoxSide = 256;
constexpr uint32_t maxPixels = 1024;
constexpr uint32_t maxElementStride = 8;
/// More than any GPU has of shared memory.
constexpr uint64_t maxBoxBytes = uint64_t{256} << 10;

} // namespace

uint32_t spanOf(const TensorMap &map) { return tensorChunkBytes << map.swizzle; }

uint64_t countRows(const TensorMap &map) {
  if (map.isIm2col)
    return map.box[1];
  uint64_t rows = 1;
  for (unsigned axis = 1; axis <= map.rankLessOne; ++axis)
    rows *= (map.box[axis] + map.elementStrides[axis] - 1) / map.elementStrides[axis];
  return rows;
}

unsigned sizeOf(TensorElement element) {
  // In the order of TensorElement.
  constexpr uint8_t sizes[] = {1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4};
  return sizes[static_cast<size_t>(element)];
}

std::string faultOf(const TensorMap &map, size_t rank, bool isIm2col) {
  if (map.element > TensorElement::TensorFloatFlushed || map.swizzle > 3)
    return "has an element type or a swizzle that sm_90 lacks";
  if (map.interleave != 0)
    return "is interleaved, which the engine does not support";
  if (map.rankLessOne >= TensorMap::maxRank || (map.isIm2col && map.rankLessOne < 2))
    return fmt::format("has rank {}", map.rankLessOne + 1);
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
    if (map.strides[axis - 1] % tensorChunkBytes != 0)
      return fmt::format("has a stride of {} bytes, which is no multiple of 16",
                         map.strides[axis - 1]);
  }
  const uint64_t row = uint64_t{map.box[0]} * sizeOf(map.element);
  if (map.address % tensorChunkBytes != 0)
    return "has an address that is no multiple of 16";
  if (row % tensorChunkBytes != 0)
    return fmt::format("has a box with rows of {} bytes, which is no multiple of 16", row);
  if (map.swizzle != 0 && row > spanOf(map))
    return fmt::format("has a box with rows of {} bytes, and a swizzle of {}", row, spanOf(map));
  if (row * countRows(map) > maxBoxBytes)
    return fmt::format("has a box of {} bytes, which no shared memory holds", row * countRows(map));
  return {};
}

std::vector<std::pair<size_t, TensorMap>> hostMapsIn(std::span<const uint8_t> bytes) {
  std::vector<std::pair<size_t, TensorMap>> maps;
  for (size_t at = 0; at + sizeof(TensorMap) <= bytes.size(); at += TensorMap::alignment)
    if (std::memcmp(&bytes[at + offsetof(TensorMap, mark)], &TensorMap::hostMark,
                    sizeof TensorMap::hostMark) == 0)
      std::memcpy(&maps.emplace_back(at, TensorMap()).second, &bytes[at], sizeof(TensorMap));
  return maps;
}

std::optional<TensorMap> hostMapOf(const Argument &argument) {
  const auto *value = std::get_if<ValueArgument>(&argument);
  if (!value || value->bytes.size() != sizeof(TensorMap))
    return std::nullopt;
  const auto maps = hostMapsIn(value->bytes);
  return maps.empty() ? std::nullopt : std::optional(maps.front().second);
}

std::optional<Window> windowReachedBy(const Argument &argument, const Launch &launch) {
  const std::optional<TensorMap> map = hostMapOf(argument);
  for (size_t index = 0; map && index < launch.memory.size(); ++index)
    if (const Memory &memory = launch.memory[index];
        memory.svmAddress != 0 && map->address - memory.svmAddress < memory.bytes.size())
      return Window{index, {map->address - memory.svmAddress, memory.bytes.size()}};
  return windowOf(argument);
}

} // namespace kloupe::launch
