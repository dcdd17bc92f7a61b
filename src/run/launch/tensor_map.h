// The rules of a tensor map, and the maps that a launch brings along.
#pragma once

#include "launch/cuda_descriptors.h"
#include "launch/launch.h"

#include <span>

namespace kloupe::launch {

/// What a swizzle moves as one, and what addresses, strides and rows are multiples of.
constexpr uint32_t tensorChunkBytes = 16;

unsigned sizeOf(TensorElement element);
/// The bytes within which chunks are swapped. Rows are padded to it.
uint32_t spanOf(const TensorMap &map);
/// Of the box.
uint64_t countRows(const TensorMap &map);

/// Why a copy with `rank` coordinates cannot use the map, as the end of a sentence about the map.
/// Empty if it can.
std::string faultOf(const TensorMap &map, size_t rank, bool isIm2col);

/// The maps in these bytes that the host made, by their offsets.
std::vector<std::pair<size_t, TensorMap>> hostMapsIn(std::span<const uint8_t> bytes);
/// Nothing unless the argument is one such map.
std::optional<TensorMap> hostMapOf(const Argument &argument);

/// As windowOf, but a tensor map shows its memory too, from the tensor's first element on.
std::optional<Window> windowReachedBy(const Argument &argument, const Launch &launch);

} // namespace kloupe::launch
