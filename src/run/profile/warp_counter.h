// Counts what the warps of one group after another do, by probe.
#pragma once

#include "device/counter.h"
#include "profile/access_counter.h"

namespace kloupe::profile {

struct ProbeCounts {
  Counts counts;
  std::vector<uint64_t> ways;
  Sample worst;
};

class WarpCounter final : public engine::Counter {
public:
  WarpCounter(engine::Group &owner, const engine::CountingPlan &described, const Rules &chosen,
              unsigned warpSize);

  void start() override;
  void finish() override;
  void advance(uint32_t warp) override { replay(warp, false); }
  void access(uint32_t probe, uint32_t warp, uint64_t active, const uint64_t *at) override {
    accesses.add(probe, warp, active, at);
  }

  /// Once the launch is over. The group need not exist any more.
  std::vector<ProbeCounts> takeCounts();
  AccessCounter accesses;
  uint64_t workItems = 0;
  bool lostLanes = false;

private:
  /// The lanes of a warp that are at one stretch.
  struct Party {
    uint32_t stretch;
    uint64_t lanes;
  };
  using Cursors = std::array<const uint64_t *, maxLanes>;

  void replay(uint32_t warp, bool isOver);
  void run(uint32_t warp, Party party, Cursors &cursors);
  static void join(std::vector<Party> &parties, Party party);
  void branch(uint32_t probe, std::span<const uint64_t> ways);

  engine::Group &group;
  const engine::CountingPlan &plan;
  std::vector<ProbeCounts> probes;
  /// For each warp, with the one that goes next at the back.
  std::vector<std::vector<Party>> warps;
  std::vector<uint64_t> lanesByWay;
  std::array<uint64_t, maxLanes> addresses{};
};

} // namespace kloupe::profile
