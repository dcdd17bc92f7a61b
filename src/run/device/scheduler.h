// One thread's share of a launch. It runs one cluster of groups after another, which is nearly
// always one group. Only when those wait for something that they cannot bring about do more become
// resident beside them. The order depends on nothing but the kernel and its input.
#pragma once

#include "device/meetings.h"

#include <list>

namespace kloupe::engine {

class Scheduler {
public:
  /// `isAlone` if no other thread runs this launch.
  Scheduler(Binding &launch, bool isAlone, const DebugEvents *events = nullptr);

  Reporter reporter;

  /// `next` gives the number of each cluster to run, in ascending order, and then none. `finished`
  /// hears of each that is done.
  void run(const std::function<std::optional<uint64_t>()> &next,
           const std::function<void()> &finished);
  /// Any thread may call this.
  void stop();
  /// Forgets the groups of a run that has returned, so that run() may start again from any.
  void reset();
  bool isStopped() const { return stopped || reporter.mustRunAlone; }

  /// The group that is running, or that ran last.
  Group &current() const { return *reporter.group; }
  /// Whether a group other than the current one has started and not finished.
  bool othersAreResident() const;
  bool isResident(uint64_t group) const;
  void watchStores(bool on);

private:
  struct Cluster {
    std::vector<std::unique_ptr<Group>> groups;
    std::vector<Meetings> meetings;
    std::vector<std::optional<Standing>> standings; ///< None before a group has started.
    bool waitedForLater = false;
  };

  Cluster &newCluster();
  void admit(uint64_t number);
  Standing run(Cluster &cluster, bool &changed);
  void finish(Cluster &cluster);
  void reportDeadlock(bool isFull);
  void warnOfLimits();

  Binding &binding;
  const bool othersRun;
  Releases ownReleases;
  Releases &releases;
  bool watchesStores = false;
  std::atomic<bool> stopped = false;
  std::mutex growing; ///< Guards `clusters` against stop().
  std::list<Cluster> clusters;
  std::vector<Cluster *> residents;
  std::vector<Cluster *> spare;
};

} // namespace kloupe::engine
