#include "device/execute.h"

#include "device/counter.h"
#include "device/scheduler.h"
#include "device/touches.h"

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

#include <sched.h>

namespace kloupe::engine {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

/// Below this many work-items, a kernel without long loops is done before a thread has started.
constexpr uint64_t smallLaunch = 8192;
constexpr double briefSeconds = 0.0005;
constexpr auto briefBatch = std::chrono::microseconds(100);
constexpr auto watchInterval = std::chrono::milliseconds(20);
constexpr auto progressInterval = std::chrono::milliseconds(200);

unsigned availableCores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

/// Whether one group can change what another does, without a race being found.
bool groupsMayInteract(const Binding &binding) {
  const auto isReadAndChanged = [](const Usage &usage) { return usage.read && usage.changed(); };
  return !binding.kernel.variant.races &&
         (isReadAndChanged(binding.kernel.info.computedUsage[static_cast<size_t>(Space::Global)]) ||
          std::ranges::any_of(binding.storages, isReadAndChanged, &Storage::usage));
}

class Attempt {
public:
  Attempt(Binding &binding, uint64_t clusterCount, unsigned threads, Clock::time_point began)
      : options(binding.options), clusters(clusterCount), clusterSize(binding.geometry.clusterSize),
        start(began) {
    const bool findingsNeedOrder =
        binding.kernel.variant.rowLanes != 0 || (threads > 1 && groupsMayInteract(binding));
    for (unsigned thread = 0; thread < threads; ++thread) {
      workers.push_back(std::make_unique<Scheduler>(binding, threads == 1));
      workers.back()->reporter.findingsNeedOrder = findingsNeedOrder;
    }
    largestBatch = std::clamp<uint64_t>(smallLaunch / binding.geometry.groupSize, 1,
                                        clusters / threads / 8 + 1);
    // Groups that may take long are handed out singly, until they have proved not to.
    batch = binding.kernel.info.mayRunLong ? 1 : largestBatch;
  }

  /// Once the rest of the launch is set to take longer than this, it is given up.
  std::optional<double> patience;
  bool lostPatience = false;

  /// False if it must be done again, on one thread or in another form.
  bool run(bool isSmall, Result &result) {
    if (workers.size() == 1 && (isSmall || (!patience && !options.cancel && !options.progress &&
                                            options.timeoutSeconds == 0))) {
      work(*workers.front());
    } else {
      std::vector<std::jthread> threads;
      for (const std::unique_ptr<Scheduler> &worker : workers)
        threads.emplace_back([&] { work(*worker); });
      result.outcome = watch();
    }
    if (failure)
      std::rethrow_exception(failure);
    result.groupsDone = done * clusterSize;
    if (result.outcome == Outcome::Finished && (lostPatience || hasDoubts()))
      return false;
    std::vector<Reporter *> reporters;
    for (const std::unique_ptr<Scheduler> &worker : workers)
      reporters.push_back(&worker->reporter);
    Reporter::gather(reporters, result);
    return true;
  }

  /// The last one of each thread.
  std::vector<const Group *> groups() const {
    std::vector<const Group *> all(workers.size());
    std::ranges::transform(workers, all.begin(),
                           [](const auto &worker) { return &worker->current(); });
    return all;
  }

private:
  bool hasDoubts() const {
    for (size_t index = 0; index < workers.size(); ++index) {
      const std::optional<Tags> &tags = workers[index]->current().tags;
      if (workers[index]->reporter.mustRunAlone || (tags && tags->ranOut()))
        return true;
      for (size_t other = 0; tags && other < index; ++other)
        if (tags->collidesWith(*workers[other]->current().tags))
          return true;
    }
    return false;
  }

  void stopAll() {
    for (const std::unique_ptr<Scheduler> &worker : workers)
      worker->stop();
  }

  void runGroups(Scheduler &worker) {
    uint64_t index = 0;
    uint64_t end = 0;
    uint64_t uncounted = 0;
    uint64_t size = batch;
    Clock::time_point taken;
    worker.run(
        [&]() -> std::optional<uint64_t> {
          if (index == end) {
            done += std::exchange(uncounted, 0);
            const Clock::time_point before = std::exchange(taken, Clock::now());
            size =
                std::clamp(taken - before < briefBatch ? 2 * size : size / 2, batch, largestBatch);
            index = next.fetch_add(size);
            end = std::min(clusters, index + size);
          }
          if (index >= clusters)
            return std::nullopt;
          return options.groups.empty() ? index++ : options.groups[index++];
        },
        [&] { ++uncounted; });
    done += uncounted;
  }

  void work(Scheduler &worker) {
    std::exception_ptr thrown;
    try {
      runGroups(worker);
    } catch (...) {
      thrown = std::current_exception();
    }
    if (thrown || worker.reporter.mustRunAlone)
      stopAll();
    const std::lock_guard lock(mutex);
    failure = failure ? failure : thrown;
    if (++finished == workers.size())
      allFinished.notify_one();
  }

  Outcome watch() {
    const Clock::time_point begun = Clock::now();
    Clock::time_point lastProgress = begun;
    std::unique_lock lock(mutex);
    while (!allFinished.wait_for(lock, watchInterval, [&] { return finished == workers.size(); })) {
      const Clock::time_point now = Clock::now();
      const bool cancelled = options.cancel && *options.cancel;
      if (cancelled ||
          (options.timeoutSeconds > 0 && now - start > Seconds(options.timeoutSeconds))) {
        stopAll();
        return cancelled ? Outcome::Cancelled : Outcome::TimedOut;
      }
      const double share = static_cast<double>(done + workers.size() * batch) / clusters;
      if (patience && Seconds(now - begun).count() * std::max(1 / share - 1, 0.5) > *patience) {
        stopAll();
        lostPatience = true;
        return Outcome::Finished;
      }
      if (options.progress && now - lastProgress >= progressInterval) {
        lastProgress = now;
        options.progress(done * clusterSize, clusters * clusterSize);
      }
    }
    return Outcome::Finished;
  }

  const RunOptions &options;
  const uint64_t clusters;
  const uint64_t clusterSize;
  const Clock::time_point start;
  uint64_t batch = 1; ///< The fewest clusters that a thread takes at once.
  uint64_t largestBatch = 1;
  std::vector<std::unique_ptr<Scheduler>> workers;
  std::atomic<uint64_t> next = 0;
  std::atomic<uint64_t> done = 0;
  std::mutex mutex;
  std::condition_variable allFinished;
  size_t finished = 0;
  std::exception_ptr failure;
};

} // namespace

std::optional<Result> execute(const LoadedProgram &program, const Kernel &kernel,
                              launch::Launch &launch, const Geometry &geometry,
                              const RunOptions &options) {
  const Clock::time_point start = Clock::now();
  if (!std::ranges::is_sorted(options.groups) ||
      (!options.groups.empty() && options.groups.back() >= geometry.groups))
    fail("the groups to run must be in order and below {}", geometry.groups);
  if (!options.groups.empty() && geometry.clusterSize > 1)
    throw Unsupported("the engine does not support running only some blocks of a cluster launch");
  Result result{.localSize = geometry.local};
  result.groups = options.groups.empty() ? geometry.groups : options.groups.size();
  const bool isSmall = !kernel.info.mayRunLong && result.groups * geometry.groupSize <= smallLaunch;

  const uint64_t clusters = result.groups / geometry.clusterSize;
  const double items = static_cast<double>(result.groups) * geometry.groupSize;
  const bool wasBrief = kernel.secondsPerItem && *kernel.secondsPerItem * items < briefSeconds;
  unsigned threads = options.threads != 0  ? options.threads
                     : isSmall || wasBrief ? 1
                                           : availableCores();
  if (kernel.neededOrder || kernel.info.dependsOnOrder || kernel.info.waitsForGroups ||
      kernel.info.freesMemory || options.trackReads ||
      (options.trackAccesses && !options.checks.races))
    threads = 1;
  for (threads = std::clamp<uint64_t>(clusters, 1, threads);; threads = 1) {
    Binding binding(program, kernel, launch, geometry, options);
    threads = std::clamp<uint64_t>(binding.footprint.mostGroups / geometry.clusterSize, 1, threads);
    if (kernel.variant.races && binding.synchrony.releasesBeyondGroup)
      threads = 1;
    // What has been printed or freed cannot be taken back.
    const bool mayBeTooSlow = kernel.code->secondsToOptimize && !isSmall &&
                              (!kernel.info.prints || threads > 1) && !kernel.info.freesMemory &&
                              !kernel.variant.profile;
    const bool mayNeedOrder = threads > 1 && (kernel.info.mayNeedOrder || kernel.info.prints);
    if (mayBeTooSlow || mayNeedOrder || kernel.variant.rowLanes != 0 ||
        (threads > 1 && (kernel.variant.races || groupsMayInteract(binding))))
      binding.backUp();
    const Clock::time_point bound = Clock::now();
    Attempt attempt(binding, clusters, threads, start);
    if (mayBeTooSlow)
      attempt.patience = kernel.code->secondsToOptimize;
    if (!attempt.run(isSmall, result)) {
      binding.restore();
      kernel.claimedTwice = std::ranges::any_of(attempt.groups(), [](const Group *group) {
        return group->tags && group->tags->claimedTwice;
      });
      if (attempt.lostPatience || (kernel.variant.rowLanes != 0 && !mayNeedOrder))
        return std::nullopt;
      kernel.neededOrder = mayNeedOrder;
      if (kernel.variant.profile)
        Counting::current()->discard();
      continue;
    }
    kernel.secondsSpent += Seconds(Clock::now() - bound).count();
    kernel.secondsPerItem = Seconds(Clock::now() - bound).count() / std::max(items, 1.0);
    binding.updateWrittenRanges();
    listAccesses(binding, attempt.groups(), result);
    result.kernelSeconds = Seconds(Clock::now() - start).count();
    return result;
  }
}

} // namespace kloupe::engine
