#include "layer/queue.h"

#include "layer/link.h"

#include <array>
#include <condition_variable>
#include <csignal>
#include <deque>
#include <thread>

#include <unistd.h>

namespace kloupe::layer {
namespace {

using Slots = cl_icd_dispatch;

void trackQueue(cl_command_queue handle) {
  const auto properties =
      query<cl_command_queue_properties>(driver.clGetCommandQueueInfo, handle, CL_QUEUE_PROPERTIES);
  Table<QueueObject>::add(
      handle, {query<cl_context>(driver.clGetCommandQueueInfo, handle, CL_QUEUE_CONTEXT),
               query<cl_device_id>(driver.clGetCommandQueueInfo, handle, CL_QUEUE_DEVICE),
               (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0});
}

struct Job {
  OwnedEvent begin;
  OwnedEvent gate;
  std::function<cl_int()> work;
  std::unique_ptr<WaitingCause> deferral;

  void run() noexcept {
    cl_int status = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    try {
      if (cl_event event = begin.get(); driver.clWaitForEvents(1, &event) == CL_SUCCESS)
        status = work();
    } catch (const std::exception &error) {
      reportTrouble(fmt::format("a launch has failed in the layer: {}", error.what()));
      status = CL_OUT_OF_RESOURCES;
    }
    // Our references go before the application can go on, and perhaps exit.
    work = nullptr;
    deferral.reset();
    driver.clSetUserEventStatus(gate.get(), status);
  }
};

/// Runs deferred jobs as their turns come. A driver's callback must not block, so it only hands
/// them over.
class Worker {
public:
  /// Starts the thread, if this process has none.
  void start() {
    const std::scoped_lock lock(mutex);
    if (process == ::getpid())
      return;
    // The application's signals are not for this thread.
    sigset_t all;
    sigset_t previous;
    ::sigfillset(&all);
    ::pthread_sigmask(SIG_SETMASK, &all, &previous);
    const std::unique_ptr<sigset_t, void (*)(sigset_t *)> restore(
        &previous, [](sigset_t *mask) { ::pthread_sigmask(SIG_SETMASK, mask, nullptr); });
    std::thread([this] { serve(); }).detach();
    process = ::getpid();
  }

  void add(std::unique_ptr<Job> job) {
    const std::scoped_lock lock(mutex);
    due.push_back(std::move(job));
    arrived.notify_one();
  }

private:
  std::unique_ptr<Job> next() {
    std::unique_lock lock(mutex);
    arrived.wait(lock, [this] { return !due.empty(); });
    std::unique_ptr<Job> job = std::move(due.front());
    due.pop_front();
    return job;
  }

  [[noreturn]] void serve() {
    for (;;)
      next()->run();
  }

  std::mutex mutex;
  std::condition_variable arrived;
  std::deque<std::unique_ptr<Job>> due;
  pid_t process = 0;
};

void defer(Job job) {
  immortal<Worker>().start();
  job.deferral = std::make_unique<WaitingCause>();
  Job *waiting = new Job(std::move(job));
  const auto handOver = [](cl_event, cl_int, void *pointer) {
    immortal<Worker>().add(std::unique_ptr<Job>(static_cast<Job *>(pointer)));
  };
  if (driver.clSetEventCallback(waiting->begin.get(), CL_COMPLETE, handOver, waiting) != CL_SUCCESS)
    handOver(nullptr, 0, waiting);
}

} // namespace

cl_command_queue QueueObject::sideQueue() {
  const std::scoped_lock lock(*order);
  cl_int code = CL_SUCCESS;
  if (!side)
    side = OwnedQueue(driver.clCreateCommandQueue(context, device, 0, &code));
  require(code, "clCreateCommandQueue");
  return side.get();
}

cl_int Turn::take(cl_command_queue queue, QueueObject &object, std::span<const cl_event> waitList) {
  cl_int code = CL_SUCCESS;
  gate = OwnedEvent(driver.clCreateUserEvent(object.context, &code));
  if (code != CL_SUCCESS)
    return code;
  // Out of order, a marker waits for too much: for every earlier command if it has no wait list,
  // and in PoCL always. Filling a buffer of our own waits for just what the launch would.
  OwnedMemory scratch;
  if (object.outOfOrder)
    scratch = OwnedMemory(driver.clCreateBuffer(object.context, 0, 1, nullptr, &code));
  const auto mark = [&](std::span<const cl_event> after, OwnedEvent &event) {
    const cl_event *list = after.empty() ? nullptr : after.data();
    if (!scratch)
      return driver.clEnqueueMarkerWithWaitList(queue, after.size(), list, event.out());
    return driver.clEnqueueFillBuffer(queue, scratch.get(), "", 1, 0, 1, after.size(), list,
                                      event.out());
  };
  {
    const std::scoped_lock lock(*object.order);
    if (code == CL_SUCCESS)
      code = mark(waitList, begin);
    if (code == CL_SUCCESS)
      code = mark(std::array{gate.get(), begin.get()}, end);
  }
  driver.clFlush(queue);
  return code;
}

void Turn::spend(std::function<cl_int()> work) {
  driver.clRetainEvent(begin.get());
  Job job{OwnedEvent(begin.get()), std::move(gate), std::move(work)};
  if (mayBlock())
    job.run();
  else
    defer(std::move(job));
}

void hookQueues(cl_icd_dispatch &hooks) {
  observe<&Slots::clCreateCommandQueue, trackQueue>(hooks);
  observe<&Slots::clCreateCommandQueueWithProperties, trackQueue>(hooks);
  Table<QueueObject>::countReferences<&Slots::clRetainCommandQueue, &Slots::clReleaseCommandQueue>(
      hooks);
}

} // namespace kloupe::layer
