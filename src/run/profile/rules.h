// How a GPU turns the addresses of a warp into sectors of global memory and passes over local
// memory.
#pragma once

#include "kernel/counting_plan.h"

#include <span>

namespace kloupe::profile {

constexpr unsigned maxLanes = 64;
constexpr unsigned bankBytes = 4;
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

/// One access by the active lanes of a warp.
struct Request {
  uint64_t active = 0;
  std::span<const uint64_t> addresses; ///< By lane.
  unsigned size = 0;
  bool reads = false;
  bool writes = false;
  bool isTile = false;
};

struct GlobalCost {
  unsigned sectors = 0;
  unsigned fewestSectors = 0; ///< If its distinct bytes lay side by side.
  unsigned lines = 0;
};

struct LocalCost {
  unsigned passes = 0;
  unsigned fewestPasses = 0; ///< If no two lanes needed different words of one bank.
  unsigned deepest = 0;      ///< The most words that one bank must give to one set of lanes.
};

struct Span {
  uint64_t begin;
  uint64_t end;
};

/// The bytes of a request, in order and without overlap. The result lies in `room`.
std::span<const Span> spansOf(const Request &request, std::array<Span, maxLanes> &room);
GlobalCost globalCost(const Rules &rules, std::span<const Span> spans);
LocalCost localCost(const Rules &rules, const Request &request);
/// The lanes that have to wait for an earlier one with the same address.
unsigned contendingLanes(const Request &request);

} // namespace kloupe::profile
