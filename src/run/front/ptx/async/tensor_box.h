// Which bytes a tensor copy moves between global and shared memory.
#pragma once

#include "launch/cuda_descriptors.h"

#include <span>
#include <string>
#include <vector>

namespace kloupe::engine::ptx {

/// Bytes that follow each other in both memories.
struct BoxPiece {
  uint64_t shared = 0;
  uint64_t global = 0;
  uint32_t size = 0;
  bool isOutside = false; ///< Of the tensor. A load fills it in, and a store leaves it out.
};

unsigned sizeOf(launch::TensorElement element);

/// Why a copy with `rank` coordinates cannot use the map, as the end of a sentence about the map.
/// Empty if it can.
std::string faultOf(const launch::TensorMap &map, size_t rank, bool isIm2col);

/// The map must have no fault. `offsets` are those of im2col.
std::vector<BoxPiece> piecesOf(const launch::TensorMap &map, std::span<const int32_t> coordinates,
                               std::span<const int32_t> offsets, uint64_t shared);

} // namespace kloupe::engine::ptx
