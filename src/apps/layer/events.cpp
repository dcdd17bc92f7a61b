#include "layer/events.h"

#include "layer/table.h"

#include <atomic>

namespace kloupe::layer {
namespace {

using Slots = cl_icd_dispatch;
using Callback = void (*)(cl_event, cl_int, void *);

std::atomic<unsigned> waitingCauses;
thread_local bool inCallback;

struct EventRecord {
  using Handle = cl_event;

  std::unique_ptr<WaitingCause> unset; ///< A user event has this until it is set.
  cl_command_type command = 0;
  OwnedEvent source;
  bool sourceIsLaunch = false;
};

void trackUserEvent(cl_event event) {
  Table<EventRecord>::add(event, {std::make_unique<WaitingCause>()});
}

void userEventSet(cl_event event, cl_int /*status*/) {
  const StateLock lock;
  if (const auto record = Table<EventRecord>::find(event))
    record->unset.reset();
}

cl_int getEventInfo(cl_event event, cl_event_info name, size_t room, void *value, size_t *size) {
  if (name == CL_EVENT_COMMAND_TYPE)
    if (const auto record = Table<EventRecord>::find(event); record && record->source)
      return answerQuery(&record->command, sizeof record->command, room, value, size);
  return driver.clGetEventInfo(event, name, room, value, size);
}

cl_int getProfilingInfo(cl_event event, cl_profiling_info name, size_t room, void *value,
                        size_t *size) {
  const cl_int code = driver.clGetEventProfilingInfo(event, name, room, value, size);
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
  using Closure = std::pair<Callback, void *>;
  const Callback marked = [](cl_event happened, cl_int outcome, void *pointer) {
    const std::unique_ptr<Closure> closure(static_cast<Closure *>(pointer));
    const bool outer = std::exchange(inCallback, true);
    closure->first(happened, outcome, closure->second);
    inCallback = outer;
  };
  auto *closure = new Closure(callback, data);
  const cl_int code = driver.clSetEventCallback(event, status, marked, closure);
  if (code != CL_SUCCESS)
    delete closure;
  return code;
}

} // namespace

void disguise(cl_event event, cl_command_type command, OwnedEvent source, bool sourceIsLaunch) {
  Table<EventRecord>::add(event, {nullptr, command, std::move(source), sourceIsLaunch});
}

WaitingCause::WaitingCause() { ++waitingCauses; }
WaitingCause::~WaitingCause() { --waitingCauses; }

bool commandsMayWait() { return waitingCauses > 0; }
bool mayBlock() { return !inCallback && !commandsMayWait(); }

void hookEvents(cl_icd_dispatch &hooks) {
  observe<&Slots::clCreateUserEvent, trackUserEvent>(hooks);
  observe<&Slots::clSetUserEventStatus, userEventSet>(hooks);
  Table<EventRecord>::countReferences<&Slots::clRetainEvent, &Slots::clReleaseEvent>(hooks);
  hooks.clGetEventInfo = getEventInfo;
  hooks.clGetEventProfilingInfo = getProfilingInfo;
  hooks.clSetEventCallback = setEventCallback;
}

} // namespace kloupe::layer
