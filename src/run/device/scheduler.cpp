#include "device/scheduler.h"

#include "kernel/limits.h"

namespace kloupe::engine {
namespace {

/// Groups that spin and count may be working or waiting. After this many turns, and after each
/// doubling of that, more groups join them.
constexpr uint64_t firstPatience = 4;

} // namespace

Scheduler::Scheduler(Binding &launch, bool isAlone, const DebugEvents *events)
    : reporter(launch, events), binding(launch), othersRun(!isAlone),
      releases(isAlone ? launch.releases : ownReleases) {
  spare.push_back(&newCluster());
  reporter.group = spare.front()->groups.front().get();
}

Scheduler::Cluster &Scheduler::newCluster() {
  Cluster cluster;
  for (uint32_t rank = 0; rank < binding.geometry.clusterSize; ++rank)
    cluster.groups.push_back(std::make_unique<Group>(binding, reporter, releases, othersRun));
  const std::lock_guard lock(growing);
  for (const std::unique_ptr<Group> &group : cluster.groups) {
    group->context.clusterRank = cluster.meetings.size();
    group->context.stop = stopped;
    group->cluster = cluster.groups;
    group->watchStores = watchesStores;
    cluster.meetings.emplace_back(*group);
  }
  return clusters.emplace_back(std::move(cluster));
}

void Scheduler::stop() {
  const std::lock_guard lock(growing);
  stopped = true;
  for (Cluster &cluster : clusters)
    for (const std::unique_ptr<Group> &group : cluster.groups)
      group->context.stop = 1;
}

void Scheduler::reset() {
  stopped = false;
  residents.clear();
  spare.clear();
  for (Cluster &cluster : clusters) {
    spare.push_back(&cluster);
    for (const std::unique_ptr<Group> &group : cluster.groups) {
      group->context.stop = 0;
      for (uint32_t id = 0; id < group->info.objects.size(); ++id)
        if (group->info.objects[id].isInLocalMemory() && group->object(id).races)
          group->object(id).races->clear();
    }
  }
}

bool Scheduler::isResident(uint64_t group) const {
  for (const Cluster *cluster : residents)
    for (size_t rank = 0; rank < cluster->groups.size(); ++rank)
      if (cluster->groups[rank]->index == group)
        return cluster->standings[rank] && cluster->standings[rank] != Standing::Finished;
  return false;
}

void Scheduler::watchStores(bool on) {
  watchesStores = on;
  for (Cluster &cluster : clusters)
    for (const std::unique_ptr<Group> &group : cluster.groups)
      group->watchStores = on;
}

bool Scheduler::othersAreResident() const {
  for (const Cluster *cluster : residents)
    for (size_t rank = 0; rank < cluster->groups.size(); ++rank)
      if (cluster->groups[rank].get() != reporter.group && cluster->standings[rank] &&
          (cluster->standings[rank] != Standing::Finished || cluster->groups.size() > 1))
        return true;
  return false;
}

void Scheduler::admit(uint64_t number) {
  if (spare.empty())
    spare.push_back(&newCluster());
  Cluster &cluster = *residents.emplace_back(spare.back());
  spare.pop_back();
  cluster.waitedForLater = false;
  cluster.standings.assign(cluster.groups.size(), std::nullopt);
  for (uint32_t rank = 0; rank < cluster.groups.size(); ++rank)
    cluster.meetings[rank].start(binding.geometry.memberOf(number, rank));
  releases.firstUnfinishedGroup = residents.front()->groups.front()->index;
}

/// Gives each of its groups one turn.
Standing Scheduler::run(Cluster &cluster, bool &changed) {
  const DebugEvents *events = reporter.events;
  for (size_t rank = 0; rank < cluster.groups.size(); ++rank) {
    std::optional<Standing> &standing = cluster.standings[rank];
    if (standing == Standing::Finished)
      continue;
    Group &group = *cluster.groups[rank];
    const bool wasCurrent = std::exchange(reporter.group, &group) == &group;
    if (events && !standing && events->groupStarted)
      events->groupStarted(group.index);
    else if (events && standing && !wasCurrent && events->groupResumed)
      events->groupResumed(group.index);
    const uint64_t changes = group.context.changes;
    standing = cluster.meetings[rank].run();
    changed |= group.context.changes != changes;
    if (standing == Standing::Stopped)
      return Standing::Stopped;
    if (standing == Standing::Finished)
      group.finish();
  }
  for (const Standing worst : {Standing::Busy, Standing::Stalled})
    if (std::ranges::count(cluster.standings, worst) != 0)
      return worst;
  return Standing::Finished;
}

void Scheduler::finish(Cluster &cluster) {
  const KernelInfo &info = binding.kernel.info;
  const bool isCuda = binding.geometry.terms == findings::Terms::Cuda;
  for (const Meetings &meetings : cluster.meetings) {
    if (meetings.spinSite == 0)
      continue;
    if (cluster.waitedForLater && !binding.launch.cooperative)
      reporter.warn(meetings.spinSite,
                    isCuda ? "this loop waits for a later block, and only a cooperative launch "
                             "promises that both run at the same time"
                           : "this loop waits for a later work-group, and OpenCL does not promise "
                             "that both run at the same time");
    else if (!cluster.waitedForLater && !info.promisesProgress && residents.size() == 1)
      reporter.warn(meetings.spinSite,
                    "this loop waits for another work-item of its group, which may never run "
                    "on a device whose work-items go in lock-step or one after another");
  }
  spare.push_back(&cluster);
}

void Scheduler::reportDeadlock(bool isFull) {
  for (Cluster *cluster : residents) {
    for (size_t rank = 0; rank < cluster->groups.size(); ++rank) {
      if (cluster->standings[rank] == Standing::Finished)
        continue;
      reporter.group = cluster->groups[rank].get();
      cluster->meetings[rank].reportDeadlock(
          isFull ? fmt::format("later groups have not started, since no more than {} fit at once",
                               residents.size() * cluster->groups.size())
                 : "");
    }
    spare.push_back(cluster);
  }
  residents.clear();
}

void Scheduler::run(const std::function<std::optional<uint64_t>()> &next,
                    const std::function<void()> &finished) {
  const uint64_t room =
      binding.kernel.info.waitsForGroups && !othersRun
          ? std::max<uint64_t>(binding.footprint.mostGroups / binding.geometry.clusterSize, 1)
          : 1;
  bool hasMore = true;
  const auto admitMore = [&] {
    const uint64_t before = residents.size();
    for (Cluster *cluster : residents)
      cluster->waitedForLater |= before < room && hasMore;
    // Twice as many each time, so that a barrier across all groups takes few turns.
    while (hasMore && residents.size() < std::clamp<uint64_t>(2 * before, 1, room)) {
      const std::optional<uint64_t> number = next();
      if ((hasMore = number.has_value()))
        admit(*number);
    }
    return residents.size() > before;
  };

  uint64_t busyTurns = 0;
  uint64_t patience = firstPatience;
  while (!isStopped() && (!residents.empty() || admitMore())) {
    bool changed = false;
    bool isBusy = false;
    for (Cluster *&cluster : residents) {
      const Standing standing = run(*cluster, changed);
      isBusy |= standing == Standing::Busy;
      if (standing == Standing::Stopped)
        break;
      if (standing == Standing::Finished) {
        finish(*cluster);
        finished();
        changed = true;
      }
    }
    std::erase_if(residents, [](const Cluster *cluster) {
      return std::ranges::count(cluster->standings, Standing::Finished) ==
             std::ssize(cluster->groups);
    });
    if (residents.empty())
      std::tie(busyTurns, patience) = std::pair(0, firstPatience);
    if (residents.empty() || isStopped())
      continue;
    if (isBusy || changed) {
      if (++busyTurns >= patience) {
        patience *= 2;
        admitMore();
      }
    } else if (!admitMore()) {
      const bool isFull = hasMore && room > 1;
      reportDeadlock(isFull);
      hasMore &= !isFull;
    }
  }

  for (Cluster *cluster : residents) {
    for (size_t rank = 0; rank < cluster->groups.size(); ++rank) {
      Group *running = std::exchange(reporter.group, cluster->groups[rank].get());
      cluster->meetings[rank].notePositions();
      reporter.group = running;
    }
  }
  warnOfLimits();
}

void Scheduler::warnOfLimits() {
  if (!binding.kernel.variant.races)
    return;
  if (releases.overflowed)
    reporter.warn(0, "work-items handed more over through atomics than the race check can follow; "
                     "later races were not looked for");
  for (const Cluster &cluster : clusters) {
    for (const std::unique_ptr<Group> &group : cluster.groups) {
      if (group->races.order.ranOutOfTime)
        reporter.warn(0, "a work-group passed more barriers than the race check can count; "
                         "later races inside it were not looked for");
      if (group->races.forgotAccesses)
        reporter.warn(0, fmt::format("a buffer had more than {} unordered accesses for the race "
                                     "check to keep; races with the rest were not looked for",
                                     limits::listedAccesses));
    }
  }
}

} // namespace kloupe::engine
