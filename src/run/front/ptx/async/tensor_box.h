// Which bytes a tensor copy moves between global and shared memory.
#pragma once

#include "launch/tensor_map.h"

#include <span>
#include <vector>

namespace kloupe::engine::ptx {

/// Bytes that follow each other in both memories.
struct BoxPiece {
  uint64_t shared = 0;
  uint64_t global = 0;
  uint32_t size = 0;
  bool isOutside = false; ///< Of the tensor. A load fills it in, and a store leaves it out.
};

/// The map must have no fault. `offsets` are those of im2col.
std::vector<BoxPiece> piecesOf(const launch::TensorMap &map, std::span<const int32_t> coordinates,
                               std::span<const int32_t> offsets, uint64_t shared);

} // namespace kloupe::engine::ptx
