#include "layer/worker.h"

#include "layer/events.h"
#include "layer/link.h"
#include "support/text.h"

#include <condition_variable>
#include <csignal>
#include <deque>
#include <thread>

#include <unistd.h>

namespace kloupe::layer {
namespace {

using namespace std::chrono_literals;
using Task = std::function<void()>;

/// A driver's callback must not block, so it only hands tasks over.
class Worker {
public:
  /// Counts a task that will come, and starts the thread if this process has none.
  void expect() {
    const std::scoped_lock lock(mutex);
    if (process != ::getpid())
      start();
    ++unfinished;
  }

  void add(Task task) {
    const std::scoped_lock lock(mutex);
    due.push_back(std::move(task));
    changed.notify_all();
  }

private:
  void start() {
    // The application's signals are not for this thread.
    sigset_t all;
    sigset_t previous;
    ::sigfillset(&all);
    ::pthread_sigmask(SIG_SETMASK, &all, &previous);
    const std::unique_ptr<sigset_t, void (*)(sigset_t *)> restore(
        &previous, [](sigset_t *mask) { ::pthread_sigmask(SIG_SETMASK, mask, nullptr); });
    std::thread([this] { serve(); }).detach();
    // The driver was loaded earlier, so it is taken down later.
    if (process == 0)
      std::atexit([] { immortal<Worker>().drain(); });
    process = ::getpid();
    unfinished = 0;
    due.clear();
  }

  [[noreturn]] void serve() {
    std::unique_lock lock(mutex);
    for (;;) {
      changed.wait(lock, [this] { return !due.empty(); });
      Task task = std::move(due.front());
      lock.unlock();
      task();
      task = nullptr;
      lock.lock();
      due.pop_front();
      --unfinished;
      changed.notify_all();
    }
  }

  void drain() {
    if (process != ::getpid())
      return;
    std::unique_lock lock(mutex);
    while (unfinished > 0) {
      changed.wait(lock, [this] { return due.empty(); });
      const auto patience = userEventsAreUnset() ? 200ms : 10s;
      if (!changed.wait_for(lock, patience, [this] { return unfinished == 0 || !due.empty(); }))
        break;
    }
    const uint64_t left = unfinished;
    lock.unlock();
    if (left > 0)
      ask(protocol::Unseen{fmt::format("the application ended while {} still waited in a queue",
                                       counted(left, "launch"))});
  }

  std::mutex mutex;
  std::condition_variable changed;
  std::deque<Task> due; ///< The first stays while it runs.
  uint64_t unfinished = 0;
  std::atomic<pid_t> process = 0;
};

} // namespace

void runAfter(cl_event event, Task task) {
  immortal<Worker>().expect();
  auto *waiting = new Task(std::move(task));
  const auto handOver = [](cl_event, cl_int, void *pointer) {
    const std::unique_ptr<Task> owned(static_cast<Task *>(pointer));
    immortal<Worker>().add(std::move(*owned));
  };
  if (driver.clSetEventCallback(event, CL_COMPLETE, handOver, waiting) != CL_SUCCESS)
    handOver(nullptr, 0, waiting);
}

} // namespace kloupe::layer
