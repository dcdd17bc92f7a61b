// Counts the requests that warps make of memory, by probe.
#pragma once

#include "device/group.h"
#include "profile/pattern.h"
#include "profile/profile.h"
#include "profile/touched_bytes.h"

namespace kloupe::profile {

class AccessCounter {
public:
  AccessCounter(engine::Group &owner, const engine::CountingPlan &described, const Rules &chosen,
                unsigned warpSize);

  /// As Counter::access.
  void add(uint32_t number, uint32_t warp, uint64_t active, const uint64_t *addresses) {
    if (active == 0)
      return;
    Counted &probe = probes[number] ? *probes[number] : begin(number);
    if (!probe.countWhole)
      return addInPieces(probe, warp, active, addresses);
    probe.request.active = active;
    probe.request.addresses = addresses;
    probe.countWhole(*this, probe, warp);
  }
  /// Once the launch is over.
  Access take(uint32_t probe);

  TouchedBytes touched;

private:
  struct Counted;
  using CountRequest = void(AccessCounter &counter, Counted &probe, uint32_t warp);
  struct Counted {
    engine::MemoryUse use;
    CountRequest *countWhole = nullptr; ///< If each access is one request, of a known space.
    Request request;                    ///< The one that is being counted.
    Access sum;
    Pattern pattern;
  };

  Counted &begin(uint32_t number);
  void addInPieces(Counted &probe, uint32_t warp, uint64_t active, const uint64_t *addresses);
  template <unsigned lanes, bool isLocal>
  static void count(AccessCounter &counter, Counted &probe, uint32_t warp);
  template <bool isLocal> static CountRequest *chooseCount(unsigned lanes);
  void keep(Sample &worst, uint32_t warp, const Request &request, bool isLocal, LocalCost cost);

  engine::Group &group;
  const engine::CountingPlan &plan;
  const Rules &rules;
  const unsigned warpLanes;
  CountRequest *const countGlobal;
  CountRequest *const countLocal;
  std::vector<std::unique_ptr<Counted>> probes; ///< Null until it has run.
};

} // namespace kloupe::profile
