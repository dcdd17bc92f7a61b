#include "cuda/library/streams.h"

#include "cuda/library/capture.h"
#include "cuda/library/host_guard.h"
#include "cuda/library/memory.h"

#include <unistd.h>

namespace kloupe::cuda {
namespace {

constexpr Handle legacyHandle = 1;
constexpr Handle perThreadHandle = 2;
constexpr int highestPriority = -5;
constexpr unsigned branchBits = 24;

struct Order {
  uint64_t ticks = 0;
  uint64_t streams = 0;
  bool hasBranched = false;
  Clock host;
  Clock allWork;
};

Order &order() { return lasting<Order>(); }

std::shared_ptr<Stream> makeStream(unsigned flags, int priority) {
  return handles<Stream>().add({.context = currentContext().handle,
                                .flags = flags,
                                .priority = std::clamp(priority, highestPriority, 0),
                                .timeline = {++order().streams}});
}

void create(Handle *made, unsigned flags, int priority) {
  require(flags <= Stream::nonBlocking, "the flags are not known");
  Handle &result = given(made);
  result = makeStream(flags, priority)->handle;
}

Context &contextOf(const Stream &stream) { return *handles<Context>().get(stream.context); }

/// The legacy stream and the blocking ones wait for each other.
void catchUp(Stream &stream, const Context &context) {
  Clock &clock = stream.timeline.clock;
  clock.join(order().host);
  if (&stream == context.legacyStream.get()) {
    forbidLegacyWhileCapturing(context);
    clock.join(context.blockingWork);
  } else if ((stream.flags & Stream::nonBlocking) == 0 && context.legacyStream) {
    clock.join(context.legacyStream->timeline.clock);
  }
}

void perform(std::monostate, Timeline &) {}

/// The function may touch whatever the stream has finished with.
void perform(const HostWork &work, Timeline &timeline) {
  waitOnHost(timeline.clock);
  Call::current().runUnlocked([&] { work.function(work.data); });
}

void perform(const WaitWork &work, Timeline &timeline) { timeline.clock.join(work.event->clock); }

void perform(const RecordWork &work, Timeline &timeline) {
  work.event->clock = timeline.clock;
  work.event->recorded = std::chrono::steady_clock::now();
}

void record(Handle eventHandle, Handle streamHandle, unsigned flags) {
  const auto event = handles<Event>().get(eventHandle);
  Stream &stream = streamOf(streamHandle);
  const bool isExternal = flags == 1;
  event->place = isExternal ? CapturePlace{} : stream.place;
  if (!event->place.capture)
    enqueue(stream, RecordWork{event});
}

void waitFor(Handle streamHandle, Handle eventHandle, unsigned flags) {
  const auto event = handles<Event>().get(eventHandle);
  Stream &stream = streamOf(streamHandle);
  const bool isExternal = flags == 1;
  if (isExternal || !waitInCapture(stream, *event))
    enqueue(stream, WaitWork{event});
}

void synchronizeEvent(Handle handle) {
  const auto event = handles<Event>().get(handle);
  forbidCapturedEvent(*event);
  waitOnHost(event->clock);
  deliverResults(currentContext());
}

void elapsedTime(float *milliseconds, Handle first, Handle second) {
  constexpr unsigned withoutTiming = 2;
  const auto timeOf = [](Handle handle) {
    const auto event = handles<Event>().get(handle);
    if (!event->recorded || (event->flags & withoutTiming) != 0)
      refuse(Status::InvalidHandle, "an event was never recorded, or keeps no time");
    waitOnHost(event->clock);
    return *event->recorded;
  };
  given(milliseconds) =
      std::chrono::duration<float, std::milli>(timeOf(second) - timeOf(first)).count();
}

void createEvent(Handle *made, unsigned flags) {
  require(flags < 8, "the flags are not known");
  Handle &result = given(made);
  result = handles<Event>().add({.flags = flags})->handle;
}

void addCallback(Handle handle, void (*callback)(Handle, Status, void *), void *data) {
  require(callback != nullptr, "the callback is null");
  Stream &stream = streamOf(handle);
  forbidCapturedStream(stream);
  std::function<void()> call = [&, fault = contextOf(stream).fault] {
    callback(handle, fault, data);
  };
  enqueue(stream,
          HostWork{[](void *bound) { (*static_cast<std::function<void()> *>(bound))(); }, &call});
}

template <typename Value> void writeValue(Handle stream, Address address, Value value) {
  if (streamOf(stream).place.capture)
    refuseUnsupported("in a captured stream");
  enqueue(streamOf(stream),
          CopyWork{{address}, {reinterpret_cast<Address>(&value)}, {sizeof value}});
  // The host may poll for the value.
  releaseGuards(streamOf(stream).timeline.clock);
}

} // namespace

Moment Timeline::advance() {
  Moment moment{{(stream << branchBits) + branch, ++order().ticks}, clock, stream};
  order().hasBranched = order().hasBranched || branch != 0;
  clock.add(moment.stamp);
  order().allWork.add(moment.stamp);
  return moment;
}

void performAny(const Work &work, Timeline &timeline) {
  std::visit([&](const auto &choice) { perform(choice, timeline); }, work);
}

Stream &streamOf(Handle handle) {
  if (handle > perThreadHandle)
    return *handles<Stream>().get(handle);
  Context &context = currentContext();
  if (handle == perThreadHandle || (handle != legacyHandle && Call::current().isPerThread())) {
    auto &own = context.threadStreams[::gettid()];
    return *(own ? own : own = makeStream(0, 0));
  }
  if (!context.legacyStream) {
    // Contexts run side by side, so only the first one's legacy stream can be timeline 0.
    context.legacyStream = handles<Stream>().add(
        {.context = context.handle,
         .timeline = {handles<Context>().all.size() > 1 ? ++order().streams : 0}});
  }
  return *context.legacyStream;
}

void enqueue(Stream &stream, Work work) {
  if (stream.place.capture)
    return captureWork(stream, std::move(work));
  // Another thread may destroy these while a host function runs.
  const auto kept = handles<Stream>().get(stream.handle);
  const auto context = handles<Context>().get(stream.context);
  catchUp(stream, *context);
  performAny(work, stream.timeline);
  context->allWork.join(stream.timeline.clock);
  if ((stream.flags & Stream::nonBlocking) == 0)
    context->blockingWork.join(stream.timeline.clock);
}

void synchronize(Stream &stream) {
  forbidCapturedStream(stream);
  Context &context = contextOf(stream);
  catchUp(stream, context);
  waitOnHost(stream.timeline.clock);
  deliverResults(context);
}

const Clock &hostClock() { return order().host; }

void waitOnHost(const Clock &clock) {
  Order &state = order();
  state.host.join(clock);
  std::erase_if(state.allWork.latest, [&](Stamp stamp) { return state.host.covers(stamp); });
  if (state.allWork.latest.empty())
    state.host = {state.ticks};
  releaseGuards(state.host);
}

bool hasSeveralTimelines() { return order().streams != 0 || order().hasBranched; }

void destroyStreamsOf(Context &context) {
  handles<Stream>().removeIf([&](const Stream &it) { return it.context == context.handle; });
}

KLOUPE_ENTRIES(cuStreamCreateWithPriority, cudaStreamCreateWithPriority, Context, create);
KLOUPE_ENTRIES(cuStreamCreate, cudaStreamCreateWithFlags, Context,
               [](Handle *made, unsigned flags) { create(made, flags, 0); });
KLOUPE_ENTRY(cudaStreamCreate, Context, [](Handle *made) { create(made, 0, 0); });
KLOUPE_ENTRIES(cuStreamDestroy_v2, cudaStreamDestroy, Context,
               [](Handle stream) { handles<Stream>().remove(stream); });
KLOUPE_ENTRY(cuStreamDestroy, Context, body_cuStreamDestroy_v2);
KLOUPE_STREAM_ENTRIES(cuStreamSynchronize, cudaStreamSynchronize,
                      [](Handle stream) { synchronize(streamOf(stream)); });
KLOUPE_STREAM_ENTRIES(cuStreamQuery, cudaStreamQuery, body_cuStreamSynchronize);
KLOUPE_STREAM_ENTRIES(cuStreamWaitEvent, cudaStreamWaitEvent, waitFor);
KLOUPE_STREAM_ENTRIES(cuStreamAddCallback, cudaStreamAddCallback, addCallback);
KLOUPE_STREAM_ENTRIES(cuLaunchHostFunc, cudaLaunchHostFunc,
                      [](Handle stream, void (*function)(void *), void *data) {
                        require(function != nullptr, "the function is null");
                        enqueue(streamOf(stream), HostWork{function, data});
                      });
KLOUPE_STREAM_ENTRIES(cuStreamWriteValue32, cuStreamWriteValue32_v2, &writeValue<uint32_t>);
KLOUPE_STREAM_ENTRIES(cuStreamWriteValue64, cuStreamWriteValue64_v2, &writeValue<uint64_t>);

KLOUPE_ENTRIES(cuCtxGetStreamPriorityRange, cudaDeviceGetStreamPriorityRange, Context,
               [](int *lowest, int *highest) {
                 offer(lowest, 0);
                 offer(highest, highestPriority);
               });
KLOUPE_STREAM_ENTRIES(cuStreamGetPriority, cudaStreamGetPriority, [](Handle stream, int *priority) {
  given(priority) = streamOf(stream).priority;
});
KLOUPE_STREAM_ENTRIES(cuStreamGetFlags, cudaStreamGetFlags, [](Handle stream, unsigned *flags) {
  given(flags) = streamOf(stream).flags;
});
KLOUPE_STREAM_ENTRIES(cuStreamGetId, cudaStreamGetId,
                      [](Handle stream, uint64_t *id) { given(id) = streamOf(stream).handle; });
KLOUPE_STREAM_ENTRIES(cuStreamGetDevice, cudaStreamGetDevice, [](Handle stream, int *device) {
  streamOf(stream);
  given(device) = 0;
});
KLOUPE_STREAM_ENTRY(cuStreamGetCtx, [](Handle stream, Handle *context) {
  given(context) = streamOf(stream).context;
});
KLOUPE_STREAM_ENTRY(cuStreamGetCtx_v2, [](Handle stream, Handle *context, Handle *green) {
  offer(context, streamOf(stream).context);
  offer(green, Handle{0});
});
KLOUPE_STREAM_ENTRIES(cuStreamSetAttribute, cudaStreamSetAttribute,
                      [](Handle stream, int which, const std::array<uint8_t, 64> *value) {
                        streamOf(stream).attributes[which] = given(value);
                      });
KLOUPE_STREAM_ENTRIES(cuStreamGetAttribute, cudaStreamGetAttribute,
                      [](Handle stream, int which, std::array<uint8_t, 64> *value) {
                        given(value) = streamOf(stream).attributes[which];
                      });
KLOUPE_STREAM_ENTRIES(cuStreamCopyAttributes, cudaStreamCopyAttributes, [](Handle to, Handle from) {
  streamOf(to).attributes = streamOf(from).attributes;
});

KLOUPE_ENTRIES(cuEventCreate, cudaEventCreateWithFlags, Context, createEvent);
KLOUPE_ENTRY(cudaEventCreate, Context, [](Handle *made) { createEvent(made, 0); });
KLOUPE_ENTRIES(cuEventDestroy_v2, cudaEventDestroy, Context,
               [](Handle event) { handles<Event>().remove(event); });
KLOUPE_ENTRY(cuEventDestroy, Context, body_cuEventDestroy_v2);
KLOUPE_STREAM_ENTRIES(cuEventRecordWithFlags, cudaEventRecordWithFlags, record);
KLOUPE_STREAM_ENTRIES(cuEventRecord, cudaEventRecord,
                      [](Handle event, Handle stream) { record(event, stream, 0); });
KLOUPE_ENTRIES(cuEventSynchronize, cudaEventSynchronize, Context, synchronizeEvent);
KLOUPE_ENTRIES(cuEventQuery, cudaEventQuery, Context, synchronizeEvent);
KLOUPE_ENTRIES(cuEventElapsedTime, cudaEventElapsedTime, Context, elapsedTime);
KLOUPE_ENTRIES(cuEventElapsedTime_v2, cudaEventElapsedTime_v2, Context, elapsedTime);
// Another process has already done whatever it recorded, so there is nothing to hand over.
KLOUPE_ENTRIES(cuIpcGetEventHandle, cudaIpcGetEventHandle, Context,
               [](IpcHandle *shared, Handle event) {
                 handles<Event>().get(event);
                 given(shared) = {};
               });
KLOUPE_ENTRIES(cuIpcOpenEventHandle, cudaIpcOpenEventHandle, Context,
               [](Handle *made, IpcHandle) { createEvent(made, 0); });

} // namespace kloupe::cuda
