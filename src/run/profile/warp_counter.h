// Counts what the warps of one group after another do, by probe.
#pragma once

#include "device/counter.h"
#include "profile/profile.h"
#include "profile/touched_bytes.h"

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
  void execute(uint32_t probe, uint64_t active) override;
  void access(uint32_t probe, uint64_t active, std::span<const uint64_t> addresses) override;
  void branch(uint32_t probe, std::span<const uint64_t> ways) override;
  void runStretch(uint32_t stretch, uint64_t active, uint64_t second) override;

  /// Once the launch is over. The group need not exist any more.
  std::vector<ProbeCounts> takeCounts();
  TouchedBytes touched;
  uint64_t workItems = 0;
  bool lostLanes = false;

private:
  /// The lanes of a warp that are at one stretch.
  struct Party {
    uint32_t stretch;
    uint64_t lanes;
  };
  /// What a request costs wherever it lies. Most have the same as the probe's last one.
  struct Pattern {
    uint64_t active = 0;
    std::tuple<bool, unsigned, unsigned> kind; ///< Whether local, the size, and the byte in a word.
    // Both count from the address of the first active lane.
    std::array<uint64_t, maxLanes> offsets;
    std::vector<Span> spans;
    LocalCost cost;
    unsigned contending = 0;
  };
  using Cursors = std::array<const uint64_t *, maxLanes>;

  void replay(uint32_t warp, bool isOver);
  void run(Party party, Cursors &cursors, std::vector<Party> &parties);
  static void join(std::vector<Party> &parties, Party party);
  const Pattern &patternOf(uint32_t probe, const Request &request, bool isLocal);
  void count(uint32_t number, const Request &request, bool isLocal);
  void keep(Sample &worst, Sample sample, const Request &request);

  engine::Group &group;
  const engine::CountingPlan &plan;
  const Rules &rules;
  std::vector<ProbeCounts> probes;
  std::vector<std::unique_ptr<Pattern>> patterns; ///< By probe.
  /// By stretch: how often work-items and warps ran it.
  std::vector<std::pair<uint64_t, uint64_t>> runs;
  /// For each warp, with the one that goes next at the back.
  std::vector<std::vector<Party>> warps;
  std::vector<uint64_t> lanesByWay;
};

} // namespace kloupe::profile
