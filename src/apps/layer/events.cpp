#include "layer/events.h"

#include "layer/link.h"

#include <algorithm>
#include <atomic>

namespace kloupe::layer {
namespace {

using Slots = cl_icd_dispatch;
using Callback = void (*)(cl_event, cl_int, void *);

std::atomic<unsigned> causes;
std::atomic<unsigned> unsetUserEvents;
thread_local bool inCallback;

void trackUserEvent(cl_event event) {
  ++unsetUserEvents;
  Table<EventRecord>::add(
      event, {.gate = std::make_shared<Gate>(), .unset = std::make_unique<WaitingCause>()});
}

void userEventSet(cl_event event, cl_int /*status*/) {
  const StateLock lock;
  if (const auto record = Table<EventRecord>::find(event); record && record->unset) {
    record->gate->isSet = true;
    record->unset.reset();
    --unsetUserEvents;
  }
}

cl_int getEventInfo(cl_event event, cl_event_info name, size_t room, void *value, size_t *size) {
  if (name == CL_EVENT_COMMAND_TYPE)
    if (const auto record = Table<EventRecord>::find(event); record && record->source)
      return answerQuery(&record->disguise, sizeof record->disguise, room, value, size);
  const cl_int code = driver.clGetEventInfo(event, name, room, value, size);
  if (code != CL_SUCCESS || !value)
    return code;
  if (name == CL_EVENT_COMMAND_QUEUE)
    objectSeen(ObjectType::Queue, *static_cast<void **>(value));
  if (name == CL_EVENT_COMMAND_EXECUTION_STATUS && *static_cast<cl_int *>(value) <= CL_COMPLETE)
    eventDone(event);
  return code;
}

cl_int waitForEvents(cl_uint count, const cl_event *events) {
  const cl_int code = driver.clWaitForEvents(count, events);
  if (code == CL_SUCCESS)
    std::ranges::for_each(std::span(events, count), eventDone);
  else if (code == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
    excuseEarlierCommands();
  return code;
}

cl_int getProfilingInfo(cl_event event, cl_profiling_info name, size_t room, void *value,
                        size_t *size) {
  const cl_int code = driver.clGetEventProfilingInfo(event, name, room, value, size);
  if (code == CL_SUCCESS && name >= CL_PROFILING_COMMAND_END)
    eventDone(event);
  const auto record = Table<EventRecord>::find(event);
  if (code != CL_SUCCESS || !record || !record->source)
    return code;
  if (record->sourceIsLaunch || name == CL_PROFILING_COMMAND_QUEUED ||
      name == CL_PROFILING_COMMAND_SUBMIT)
    return driver.clGetEventProfilingInfo(record->source.get(), name, room, value, size);
  if (name == CL_PROFILING_COMMAND_START)
    return driver.clGetEventProfilingInfo(record->source.get(), CL_PROFILING_COMMAND_END, room,
                                          value, size);
  return code;
}

/// A driver's thread runs the callback, and the queue may be stalled until that returns.
cl_int setEventCallback(cl_event event, cl_int status, Callback callback, void *data) {
  if (!callback)
    return driver.clSetEventCallback(event, status, callback, data);
  struct Closure {
    Callback callback;
    void *data;
    std::shared_ptr<EventRecord> record; ///< The application may release the event meanwhile.
  };
  const Callback marked = [](cl_event happened, cl_int outcome, void *pointer) {
    const std::unique_ptr<Closure> closure(static_cast<Closure *>(pointer));
    const bool outer = std::exchange(inCallback, true);
    try {
      objectSeen(ObjectType::Event, happened);
      if (outcome <= CL_COMPLETE)
        eventDone(happened);
    } catch (const std::exception &error) {
      reportTrouble(error.what());
    }
    closure->callback(happened, outcome, closure->data);
    inCallback = outer;
  };
  auto *closure = new Closure{callback, data, Table<EventRecord>::find(event)};
  const cl_int code = driver.clSetEventCallback(event, status, marked, closure);
  if (code != CL_SUCCESS)
    delete closure;
  return code;
}

} // namespace

void disguise(cl_event event, cl_command_type command, OwnedEvent source, bool sourceIsLaunch) {
  const auto record = Table<EventRecord>::find(event);
  record->disguise = command;
  record->source = std::move(source);
  record->sourceIsLaunch = sourceIsLaunch;
}

WaitingCause::WaitingCause() { ++causes; }
WaitingCause::~WaitingCause() { --causes; }

unsigned waitingCauses() { return causes; }
bool userEventsAreUnset() { return unsetUserEvents > 0; }
bool mayBlock() { return !inCallback && causes == 0; }

void hookEvents(cl_icd_dispatch &hooks) {
  observe<&Slots::clCreateUserEvent, trackUserEvent>(hooks);
  observe<&Slots::clSetUserEventStatus, userEventSet>(hooks);
  Table<EventRecord>::countReferences<&Slots::clRetainEvent, &Slots::clReleaseEvent>(hooks);
  hooks.clWaitForEvents = waitForEvents;
  hooks.clGetEventInfo = getEventInfo;
  hooks.clGetEventProfilingInfo = getProfilingInfo;
  hooks.clSetEventCallback = setEventCallback;
}

} // namespace kloupe::layer
