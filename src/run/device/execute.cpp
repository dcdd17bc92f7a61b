#include "device/execute.h"

#include "device/worker.h"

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
constexpr auto watchInterval = std::chrono::milliseconds(20);
constexpr auto progressInterval = std::chrono::milliseconds(200);

unsigned availableCores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

/// Whether one group can change what another does, without a race being found.
bool groupsMayInteract(const Binding &binding) {
  return !binding.kernel.variant.races &&
         std::ranges::any_of(binding.storages, [](const Storage &storage) {
           return storage.usage.read && storage.usage.changed();
         });
}

class Attempt {
public:
  Attempt(Binding &binding, const RunOptions &settings, uint64_t groupCount, unsigned threads,
          Clock::time_point began)
      : options(settings), groups(groupCount), start(began) {
    const bool findingsNeedOrder = threads > 1 && groupsMayInteract(binding);
    for (unsigned thread = 0; thread < threads; ++thread) {
      workers.push_back(std::make_unique<Worker>(binding, options, threads == 1));
      workers.back()->findingsNeedOrder = findingsNeedOrder;
    }
    // Groups that may take long are handed out singly.
    if (!binding.kernel.info.mayRunLong)
      batch = std::clamp<uint64_t>(smallLaunch / binding.geometry.groupSize, 1,
                                   groups / threads / 8 + 1);
  }

  /// False if it must be done again on one thread.
  bool run(bool isSmall, Result &result) {
    if (workers.size() == 1 &&
        (isSmall || (!options.cancel && !options.progress && options.timeoutSeconds == 0))) {
      work(*workers.front());
    } else {
      std::vector<std::jthread> threads;
      for (const std::unique_ptr<Worker> &worker : workers)
        threads.emplace_back([&] { work(*worker); });
      result.outcome = watch();
    }
    if (failure)
      std::rethrow_exception(failure);
    result.groupsDone = done;
    if (result.outcome == Outcome::Finished &&
        std::ranges::any_of(workers, [](const auto &worker) { return worker->mustRunAlone; }))
      return false;
    gather(workers, result);
    return true;
  }

private:
  void stopAll() {
    for (const std::unique_ptr<Worker> &worker : workers)
      worker->context.stop = 1;
  }

  void runGroups(Worker &worker) {
    for (uint64_t first = next.fetch_add(batch); first < groups; first = next.fetch_add(batch)) {
      const uint64_t end = std::min(groups, first + batch);
      for (uint64_t index = first; index < end; ++index)
        if (!worker.runGroup(options.groups.empty() ? index : options.groups[index]))
          return;
      done += end - first;
    }
  }

  void work(Worker &worker) {
    std::exception_ptr thrown;
    try {
      runGroups(worker);
    } catch (...) {
      thrown = std::current_exception();
    }
    if (thrown || worker.mustRunAlone)
      stopAll();
    const std::lock_guard lock(mutex);
    failure = failure ? failure : thrown;
    if (++finished == workers.size())
      allFinished.notify_one();
  }

  Outcome watch() {
    Clock::time_point lastProgress = Clock::now();
    std::unique_lock lock(mutex);
    while (!allFinished.wait_for(lock, watchInterval, [&] { return finished == workers.size(); })) {
      const Clock::time_point now = Clock::now();
      const bool cancelled = options.cancel && *options.cancel;
      if (cancelled ||
          (options.timeoutSeconds > 0 && now - start > Seconds(options.timeoutSeconds))) {
        stopAll();
        return cancelled ? Outcome::Cancelled : Outcome::TimedOut;
      }
      if (options.progress && now - lastProgress >= progressInterval) {
        lastProgress = now;
        options.progress(done, groups);
      }
    }
    return Outcome::Finished;
  }

  const RunOptions &options;
  const uint64_t groups;
  const Clock::time_point start;
  uint64_t batch = 1;
  std::vector<std::unique_ptr<Worker>> workers;
  std::atomic<uint64_t> next = 0;
  std::atomic<uint64_t> done = 0;
  std::mutex mutex;
  std::condition_variable allFinished;
  size_t finished = 0;
  std::exception_ptr failure;
};

/// The bytes that a launch may change, as they were before it.
class Backup {
public:
  explicit Backup(const Binding &binding) {
    for (const Storage &storage : binding.storages)
      if (storage.usage.changed())
        copies.emplace_back(storage.bytes.data(),
                            std::vector(storage.bytes.begin(), storage.bytes.end()));
  }
  void restore() const {
    for (const auto &[place, bytes] : copies)
      std::ranges::copy(bytes, place);
  }

private:
  std::vector<std::pair<uint8_t *, std::vector<uint8_t>>> copies;
};

} // namespace

Result execute(ProgramState &program, const Kernel &kernel, launch::Launch &launch,
               const Geometry &geometry, const RunOptions &options) {
  const Clock::time_point start = Clock::now();
  if (!std::ranges::is_sorted(options.groups) ||
      (!options.groups.empty() && options.groups.back() >= geometry.groups))
    fail("the groups to run must be in order and below {}", geometry.groups);
  Result result{.localSize = geometry.local};
  result.groups = options.groups.empty() ? geometry.groups : options.groups.size();
  const bool isSmall = !kernel.info.mayRunLong && result.groups * geometry.groupSize <= smallLaunch;

  const double items = static_cast<double>(result.groups) * geometry.groupSize;
  const bool wasBrief = kernel.secondsPerItem && *kernel.secondsPerItem * items < briefSeconds;
  unsigned threads = options.threads != 0  ? options.threads
                     : isSmall || wasBrief ? 1
                                           : availableCores();
  if (kernel.info.prints || kernel.info.dependsOnOrder || options.trackReads)
    threads = 1;
  for (threads = std::clamp<uint64_t>(result.groups, 1, threads);; threads = 1) {
    Binding binding(program, kernel, launch, geometry, options);
    threads = std::min<uint64_t>(threads, binding.footprint.mostThreads);
    std::optional<Backup> backup;
    if (threads > 1 && (kernel.variant.races || groupsMayInteract(binding)))
      backup.emplace(binding);
    const Clock::time_point bound = Clock::now();
    if (!Attempt(binding, options, result.groups, threads, start).run(isSmall, result)) {
      backup->restore();
      continue;
    }
    kernel.secondsPerItem = Seconds(Clock::now() - bound).count() / std::max(items, 1.0);
    binding.updateWrittenRanges();
    if (options.trackReads)
      result.read = binding.readRanges();
    result.kernelSeconds = Seconds(Clock::now() - start).count();
    return result;
  }
}

} // namespace kloupe::engine
