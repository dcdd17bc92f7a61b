#include "layer/queue.h"

#include "layer/extensions.h"
#include "layer/link.h"
#include "layer/worker.h"

#include <array>
#include <thread>

namespace kloupe::layer {
namespace {

using namespace std::chrono_literals;
using Slots = cl_icd_dispatch;

/// How long an enqueue waits for the driver's work ahead of it.
constexpr auto patience = 200ms;

std::atomic<bool> mayRace;
std::atomic<bool> driverWorks;
std::atomic<bool> driverMayWait;

struct ContextObject {
  using Handle = cl_context;
  static constexpr ObjectType type = ObjectType::Context;

  std::weak_ptr<QueueObject> lastQueue;
};

void trackContext(cl_context handle) { Table<ContextObject>::add(handle, {}); }

void trackQueue(cl_command_queue handle) {
  const bool outOfOrder = (query<cl_command_queue_properties>(driver.clGetCommandQueueInfo, handle,
                                                              CL_QUEUE_PROPERTIES) &
                           CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0;
  const auto queue = Table<QueueObject>::add(
      handle, {query<cl_context>(driver.clGetCommandQueueInfo, handle, CL_QUEUE_CONTEXT),
               query<cl_device_id>(driver.clGetCommandQueueInfo, handle, CL_QUEUE_DEVICE),
               outOfOrder, QueueOrder(outOfOrder)});
  const auto context = Table<ContextObject>::find(queue->context);
  const StateLock lock;
  if (outOfOrder || !context || !std::exchange(context->lastQueue, queue).expired())
    mayRace = true;
}

cl_int finish(cl_command_queue handle) {
  const auto queue = Table<QueueObject>::find(handle);
  const auto commands = queue ? queue->order.unfinished() : std::vector<CommandPointer>{};
  const cl_int code = driver.clFinish(handle);
  if (code == CL_SUCCESS && queue)
    commandsDone(commands);
  else
    excuseEarlierCommands();
  return code;
}

struct Job {
  OwnedEvent begin;
  OwnedEvent gate;
  Turn::Work work;
  std::shared_ptr<QueueObject> sequelsIn;
  std::unique_ptr<WaitingCause> deferral;

  /// False if the work has paused.
  bool run(bool mayPause) noexcept {
    std::optional<cl_int> status = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    try {
      if (cl_event event = begin.get(); driver.clWaitForEvents(1, &event) == CL_SUCCESS)
        status = work(mayPause);
    } catch (const std::exception &error) {
      reportTrouble(fmt::format("a launch has failed in the layer: {}", error.what()));
      status = CL_OUT_OF_RESOURCES;
    }
    if (!status)
      return false;
    // Our references go before the application can go on, and perhaps exit.
    work = nullptr;
    runSequels();
    sequelsIn.reset();
    driver.clSetUserEventStatus(gate.get(), *status);
    return true;
  }

  void runSequels() {
    std::vector<std::function<void()>> tasks; // They die after the lock is given up.
    const StateLock lock;
    deferral.reset();
    if (!sequelsIn)
      return;
    tasks = std::move(sequelsIn->sequels.front());
    sequelsIn->sequels.pop_front();
    for (const auto &task : tasks)
      task();
  }
};

} // namespace

bool queuesMayRace() { return mayRace; }
void driverHasWork() { driverWorks = true; }
void driverMayWaitForHost() { driverWorks = driverMayWait = true; }

cl_command_queue QueueObject::sideQueue() {
  const std::scoped_lock lock(immortal<std::mutex>());
  cl_int code = CL_SUCCESS;
  if (!side)
    side = OwnedQueue(driver.clCreateCommandQueue(context, device, 0, &code));
  require(code, "clCreateCommandQueue");
  return side.get();
}

void QueueObject::afterLaunches(std::function<void()> task) {
  const StateLock lock;
  if (sequels.empty())
    task();
  else
    sequels.back().push_back(std::move(task));
}

bool QueueObject::othersMayWait() const { return waitingCauses() > sequels.size(); }

/// Many drivers wait for the queue here, and many applications rely on that.
void QueueObject::released(const Grave & /*grave*/) const {
  if (!order.unfinished().empty())
    excuseEarlierCommands();
}

cl_int Turn::take(cl_command_queue queue, std::span<const cl_event> waitList) {
  cl_int code = CL_SUCCESS;
  gate = OwnedEvent(driver.clCreateUserEvent(object->context, &code));
  if (code != CL_SUCCESS)
    return code;
  // Out of order, a marker waits for too much: for every earlier command if it has no wait list,
  // and in PoCL always. Filling a buffer of our own waits for just what the launch would.
  OwnedMemory scratch;
  if (object->outOfOrder)
    scratch = OwnedMemory(driver.clCreateBuffer(object->context, 0, 1, nullptr, &code));
  const auto mark = [&](std::span<const cl_event> after, OwnedEvent &event) {
    const cl_event *list = after.empty() ? nullptr : after.data();
    if (!scratch)
      return driver.clEnqueueMarkerWithWaitList(queue, after.size(), list, event.out());
    return driver.clEnqueueFillBuffer(queue, scratch.get(), "", 1, 0, 1, after.size(), list,
                                      event.out());
  };
  {
    const std::scoped_lock lock(*object->enqueuing);
    if (code == CL_SUCCESS)
      code = mark(waitList, begin);
    if (code == CL_SUCCESS)
      code = mark(std::array{gate.get(), begin.get()}, end);
    if (const StateLock state; code == CL_SUCCESS && purpose == Purpose::Run && !object->outOfOrder)
      object->sequels.emplace_back();
  }
  driver.clFlush(queue);
  return code;
}

bool Turn::comesSoon() const {
  if (!extensionsEnqueue() && !(purpose == Purpose::Run ? driverWorks : driverMayWait))
    return true;
  const auto deadline = std::chrono::steady_clock::now() + patience;
  for (auto pause = 10us; query<cl_int>(driver.clGetEventInfo, begin.get(),
                                        CL_EVENT_COMMAND_EXECUTION_STATUS) > CL_COMPLETE;
       pause += pause / 2) {
    if (std::chrono::steady_clock::now() > deadline)
      return false;
    std::this_thread::sleep_for(pause);
  }
  return true;
}

void Turn::spend(Work work) {
  driver.clRetainEvent(begin.get());
  const bool hasSequels = purpose == Purpose::Run && !object->outOfOrder;
  const auto job = std::make_shared<Job>(Job{OwnedEvent(begin.get()), std::move(gate),
                                             std::move(work), hasSequels ? object : nullptr});
  if (mayBlock() && comesSoon() && job->run(true))
    return;
  job->deferral = std::make_unique<WaitingCause>();
  runAfter(begin.get(), [job] { job->run(false); });
}

void hookQueues(cl_icd_dispatch &hooks) {
  observe<&Slots::clCreateContext, trackContext>(hooks);
  observe<&Slots::clCreateContextFromType, trackContext>(hooks);
  Table<ContextObject>::countReferences<&Slots::clRetainContext, &Slots::clReleaseContext>(hooks);
  hooks.clFinish = finish;
  observe<&Slots::clCreateCommandQueue, trackQueue>(hooks);
  observe<&Slots::clCreateCommandQueueWithProperties, trackQueue>(hooks);
  Table<QueueObject>::countReferences<&Slots::clRetainCommandQueue, &Slots::clReleaseCommandQueue>(
      hooks);
}

} // namespace kloupe::layer
