// Counts the requests that warps make of memory, by probe.
#pragma once

#include "device/group.h"
#include "profile/profile.h"
#include "profile/touched_bytes.h"

#include <bitset>

namespace kloupe::profile {

class AccessCounter {
public:
  AccessCounter(engine::Group &owner, const engine::CountingPlan &described, const Rules &chosen,
                unsigned warpSize);

  /// As Counter::access.
  void add(uint32_t probe, uint32_t warp, uint64_t active, const uint64_t *addresses) {
    addWidely(*this, probe, warp, active, addresses);
  }
  /// Once the launch is over.
  Access take(uint32_t probe);

  TouchedBytes touched;

private:
  static constexpr unsigned longestLine = 128;

  /// What a request costs wherever it lies. Most have the same as the probe's last one.
  struct Pattern {
    /// From the address of the first active lane. Zero for a lane that is not active.
    std::array<uint64_t, maxLanes> offsets{};
    std::array<uint64_t, maxLanes> masks{}; ///< All ones for an active lane.
    uint64_t active = 0;
    uint32_t kind = 0;     ///< The size, and for local memory the byte in a word.
    uint64_t toLowest = 0; ///< The offset of the lowest address.
    LocalCost cost;
    Footprint footprint; ///< Only for global memory and for atomics.
    // By the lowest address within a cache line.
    std::bitset<longestLine> isKnown;
    std::array<GlobalCost, longestLine> globalCosts;
  };
  struct Counted {
    engine::MemoryUse use;
    unsigned piece = 0;
    Access sum;
    Pattern pattern;
  };

  template <unsigned lanes>
  static void addRequests(AccessCounter &counter, uint32_t number, uint32_t warp, uint64_t active,
                          const uint64_t *addresses);
  template <unsigned lanes>
  void count(Counted &probe, uint32_t warp, const Request &request, bool isLocal);
  LocalCost countGlobal(Counted &probe, const Request &request, uint64_t first);
  Counted &begin(uint32_t probe);
  void keep(Sample &worst, uint32_t warp, const Request &request, bool isLocal, LocalCost cost);

  engine::Group &group;
  const engine::CountingPlan &plan;
  const Rules &rules;
  const unsigned warpLanes;
  decltype(&addRequests<maxLanes>) addWidely;
  std::vector<std::unique_ptr<Counted>> probes; ///< Null until it has run.
};

} // namespace kloupe::profile
