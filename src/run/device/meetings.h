// The rounds in which the work-items of one group run: who waits for whom, and who may go on.
#pragma once

#include "device/group.h"

namespace kloupe::engine {

enum class Standing : uint8_t {
  Finished,
  Busy,    ///< It could go on, but some of it spins and other groups should have a turn.
  Stalled, ///< Nothing more will happen in it unless another group acts.
  Stopped,
};

class Meetings {
public:
  explicit Meetings(Group &resident);

  void start(uint64_t number);
  Standing run();
  /// Reports who waits for what, once no group can go on.
  void reportDeadlock(std::string hint);
  /// Where each work-item was when the run was stopped.
  void notePositions();

  Group &group;
  uint32_t spinSite = 0; ///< The first at which a work-item found that it had to wait.

private:
  /// How often a work-item has spun since Context::changes last had another value.
  struct Idleness {
    uint64_t changes = 0;
    uint32_t times = 0;
  };
  struct Round {
    bool moved = false;
    bool isIdle = true; ///< Only work-items ran that keep going round the same loop.
    bool hasBusySpinner = false;
  };

  const Site &waitOf(uint32_t item) const { return info.sites[group.siteOf(item)]; }
  bool waitsFor(uint32_t item, Party party) const {
    return group.isWaiting(item) && waitOf(item).operation != Operation::Yield &&
           waitOf(item).party == party;
  }
  bool spins(uint32_t item) const {
    return group.isWaiting(item) && waitOf(item).operation == Operation::Yield;
  }
  bool agree(uint32_t begin, uint32_t end) const;
  bool meet(uint32_t first, uint32_t second) const;
  void step(uint32_t begin, uint32_t end) { group.binding.kernel.code->step(context, begin, end); }
  void resume(Items items);
  void proceed(Items items);
  bool passBarrier();
  void meetInSubGroup(uint32_t begin, uint32_t end);
  bool meetByMask(uint32_t begin, uint32_t end);
  bool meetConverged(uint32_t begin, uint32_t end);
  void meetInGroup();
  void runSingly();
  bool breakUp();
  void breakUp(uint32_t begin, uint32_t end);
  void reportDivergence(uint32_t begin, uint32_t end);
  void reportMissingLane(uint32_t item, uint32_t missing);
  std::vector<uint32_t> lanesNamedBy(uint32_t item) const;

  abi::Context &context;
  const KernelInfo &info;
  const bool maySpin;
  const bool mayWaitSingly;
  uint32_t latestSpinSite = 0;
  bool isFresh = true;
  bool diverged = false;
  Round round;
  std::vector<Idleness> idleness;
  std::vector<uint32_t> party;
};

} // namespace kloupe::engine
