// How a GPU turns the addresses of a warp into sectors of global memory and passes over local
// memory.
#pragma once

#include "profile/rules.h"

#include <span>

namespace kloupe::profile {

/// One access by the active lanes of a warp.
struct Request {
  uint64_t active = 0;
  const uint64_t *addresses = nullptr; ///< By lane.
  unsigned size = 0;
  bool reads = false;
  bool writes = false;
  bool isTile = false;

  bool isAtomic() const { return reads && writes; }
};

struct GlobalCost {
  uint8_t sectors = 0;
  uint8_t fewestSectors = 0; ///< If its distinct bytes lay side by side.
  uint8_t lines = 0;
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

/// The bytes that a request touches.
struct Footprint { // NOLINT(cppcoreguidelines-pro-type-member-init)
  /// No real address is above this, and a wild one must not wrap around.
  static constexpr uint64_t addressMask = UINT64_MAX >> 2;

  void find(const Request &request);
  /// From the lowest address, in order and without overlap.
  std::span<const Span> spans() const { return std::span(room).first(count); }

  uint64_t lowest = 0;
  unsigned count = 0;
  std::array<Span, maxLanes> room;
};

/// Of these spans from an address.
GlobalCost globalCost(const Rules &rules, uint64_t address, std::span<const Span> spans);
LocalCost localCost(const Rules &rules, const Request &request);
/// The lanes that have to wait for another with the same address.
unsigned contendingLanes(const Request &request);

} // namespace kloupe::profile
