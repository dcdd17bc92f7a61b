// The sizes by which each family of GPUs serves the accesses of a warp.
#pragma once

#include "kernel/counting_plan.h"

namespace kloupe::profile {

constexpr unsigned maxLanes = 64;
constexpr unsigned bankBytes = 4;
constexpr unsigned longestCacheLine = 128;
/// No lane moves more in one request.
constexpr unsigned widestAccess = 16;

struct Rules {
  std::string_view family;
  unsigned lanes;
  unsigned banks;
  unsigned sectorBytes;
  unsigned lineBytes;
  /// A wider access is split into requests of its own alignment, but of no fewer bytes than this.
  unsigned unalignedBytes;
  /// A read of local memory serves twice the lanes in a pass if they ask for the same in pairs.
  bool pairsReads;
  std::string_view source;

  /// The bytes of each request that an access is split into.
  unsigned pieceOf(const engine::MemoryUse &use) const;
};

/// By a GPU's name, as --arch takes it. Fails if there are none for it.
const Rules &rulesFor(std::string_view arch);

} // namespace kloupe::profile
