#include "cuda/library/capture.h"

#include "cuda/library/graphs.h"

#include <set>

#include <unistd.h>

namespace kloupe::cuda {

/// CUstreamCaptureMode.
enum class CaptureMode : int { Global, ThreadLocal, Relaxed }; // NOLINT(performance-enum-size)

struct Capture {
  std::shared_ptr<Graph> graph;
  CaptureMode mode = CaptureMode::Global;
  pid_t thread = 0;
  std::vector<std::shared_ptr<Stream>> streams; ///< The first began it. None once it has ended.
  bool isSpoiled = false;
};

namespace {

using Active = std::vector<std::shared_ptr<Capture>>;

thread_local CaptureMode threadMode = CaptureMode::Global;

[[noreturn]] void spoil(Capture &capture, Status status, const char *reason) {
  capture.isSpoiled = true;
  refuse(status, "{}", reason);
}

void begin(Handle streamHandle, std::shared_ptr<Graph> graph, std::span<const Handle> after,
           CaptureMode mode) {
  Stream &stream = streamOf(streamHandle);
  if (&stream == currentContext().legacyStream.get())
    refuse(Status::CaptureUnsupported, "the legacy default stream cannot be captured");
  if (stream.place.capture)
    refuse(Status::IllegalState, "the stream is being captured already");
  stream.place = {
      std::make_shared<Capture>(Capture{graph ? std::move(graph) : handles<Graph>().add({}),
                                        mode,
                                        ::gettid(),
                                        {handles<Stream>().get(stream.handle)}}),
      {after.begin(), after.end()}};
  lasting<Active>().push_back(stream.place.capture);
}

/// Whether the first stream has waited for all that the others were given.
bool isJoined(const Capture &capture) {
  std::set<Handle> reached;
  for (std::vector<Handle> open = capture.streams.front()->place.after; !open.empty();) {
    const Handle next = open.back();
    open.pop_back();
    if (reached.insert(next).second)
      std::ranges::copy(nodeOf(next).after, std::back_inserter(open));
  }
  return std::ranges::all_of(capture.streams, [&](const auto &stream) {
    return std::ranges::all_of(stream->place.after,
                               [&](Handle it) { return reached.contains(it); });
  });
}

void end(Handle streamHandle, Handle *graph) {
  const Stream &stream = streamOf(streamHandle);
  const auto capture = stream.place.capture;
  if (!capture)
    refuse(Status::IllegalState, "the stream is not being captured");
  if (capture->streams.front().get() != &stream)
    spoil(*capture, Status::CaptureUnmatched, "the capture began in another stream");
  const bool joined = isJoined(*capture);
  for (const auto &member : std::exchange(capture->streams, {}))
    member->place = {};
  std::erase(lasting<Active>(), capture);
  const auto made = std::exchange(capture->graph, nullptr);
  offer(graph, capture->isSpoiled || !joined ? 0 : made->handle);
  if (capture->isSpoiled)
    refuse(Status::CaptureInvalidated, "an earlier call spoiled the capture");
  if (!joined)
    refuse(Status::CaptureUnjoined,
           "the stream has not waited for another that the capture took in");
}

void describe(Handle streamHandle, int *state, uint64_t *id, Handle *graph, const Handle **after,
              const void **edgeData, size_t *count) {
  const CapturePlace &place = streamOf(streamHandle).place;
  given(state) = !place.capture ? 0 : (place.capture->isSpoiled ? 2 : 1);
  if (!place.capture)
    return;
  offer(id, place.capture->graph->handle);
  offer(graph, place.capture->graph->handle);
  offer(after, place.after.data());
  offer(edgeData, nullptr);
  offer(count, place.after.size());
}

void addOnce(std::vector<Handle> &list, std::span<const Handle> more) {
  for (const Handle node : more)
    if (std::ranges::count(list, node) == 0)
      list.push_back(node);
}

void moveInCapture(Handle streamHandle, const Handle *after, size_t count, unsigned replaces) {
  CapturePlace &place = streamOf(streamHandle).place;
  if (!place.capture)
    refuse(Status::IllegalState, "the stream is not being captured");
  const std::vector<Handle> given(after, after + count);
  if (replaces != 0)
    place.after.clear();
  addOnce(place.after, given);
}

bool isLive(const CapturePlace &place) { return place.capture && !place.capture->streams.empty(); }

} // namespace

void captureWork(Stream &stream, Work work) {
  CapturePlace &place = stream.place;
  if (place.capture->isSpoiled)
    refuseQuietly(Status::CaptureInvalidated);
  place.after = {place.capture->graph->add(std::move(work), place.after)};
}

bool waitInCapture(Stream &stream, const Event &event) {
  const auto &capture = event.place.capture;
  if (!isLive(event.place)) {
    if (stream.place.capture && event.recorded)
      spoil(*stream.place.capture, Status::CaptureIsolation,
            "a captured stream cannot wait for an event from outside the capture");
    return stream.place.capture != nullptr;
  }
  if (&stream == currentContext().legacyStream.get())
    spoil(*capture, Status::CaptureImplicit, "the legacy default stream cannot join a capture");
  if (stream.place.capture && stream.place.capture != capture)
    spoil(*capture, Status::CaptureMerge, "the event belongs to another capture");
  if (!std::exchange(stream.place.capture, capture))
    capture->streams.push_back(handles<Stream>().get(stream.handle));
  addOnce(stream.place.after, event.place.after);
  return true;
}

void forbidCapturedStream(const Stream &stream) {
  if (stream.place.capture)
    spoil(*stream.place.capture, Status::CaptureUnsupported, "the stream is being captured");
}

void forbidCapturedEvent(const Event &event) {
  if (isLive(event.place))
    spoil(*event.place.capture, Status::CapturedEvent, "the event was recorded in a capture");
}

void forbidLegacyWhileCapturing(const Context &context) {
  for (const auto &capture : lasting<Active>())
    for (const auto &stream : capture->streams)
      if (stream->context == context.handle && (stream->flags & Stream::nonBlocking) == 0)
        spoil(*capture, Status::CaptureImplicit,
              "the legacy default stream would wait for a stream that is being captured");
}

void forbidWhileCapturing(const Context &context) {
  for (const auto &capture : lasting<Active>())
    if (capture->streams.front()->context == context.handle)
      spoil(*capture, Status::CaptureUnsupported, "a stream is being captured");
}

void forbidUnsafeCall() {
  if (threadMode == CaptureMode::Relaxed)
    return;
  for (const auto &capture : lasting<Active>())
    if (capture->thread == ::gettid()
            ? capture->mode != CaptureMode::Relaxed
            : capture->mode == CaptureMode::Global && threadMode == CaptureMode::Global)
      spoil(*capture, Status::CaptureUnsupported, "it is not allowed while a stream is captured");
}

KLOUPE_STREAM_ENTRIES(cuStreamBeginCapture_v2, cudaStreamBeginCapture,
                      [](Handle stream, CaptureMode mode) { begin(stream, nullptr, {}, mode); });
KLOUPE_STREAM_ENTRIES(cuStreamBeginCaptureToGraph, cudaStreamBeginCaptureToGraph,
                      [](Handle stream, Handle graph, const Handle *after, const void *,
                         size_t count, CaptureMode mode) {
                        begin(stream, handles<Graph>().get(graphOf(graph).handle), {after, count},
                              mode);
                      });
KLOUPE_STREAM_ENTRIES(cuStreamEndCapture, cudaStreamEndCapture, end);
KLOUPE_ENTRIES(cuThreadExchangeStreamCaptureMode, cudaThreadExchangeStreamCaptureMode, Nothing,
               [](CaptureMode *mode) { std::swap(given(mode), threadMode); });

KLOUPE_STREAM_ENTRIES(cuStreamGetCaptureInfo_v3, cudaStreamGetCaptureInfo_v3, describe);
KLOUPE_STREAM_ENTRY(cudaStreamGetCaptureInfo, describe);
KLOUPE_STREAM_ENTRIES(cuStreamGetCaptureInfo_v2, cudaStreamGetCaptureInfo_v2,
                      [](Handle stream, int *state, uint64_t *id, Handle *graph,
                         const Handle **after, size_t *count) {
                        describe(stream, state, id, graph, after, nullptr, count);
                      });
KLOUPE_STREAM_ENTRIES(cuStreamGetCaptureInfo, cudaStreamGetCaptureInfo_in12,
                      [](Handle stream, int *state, uint64_t *id) {
                        describe(stream, state, id, nullptr, nullptr, nullptr, nullptr);
                      });
KLOUPE_STREAM_ENTRIES(cuStreamIsCapturing, cudaStreamIsCapturing, [](Handle stream, int *state) {
  body_cuStreamGetCaptureInfo(stream, state, nullptr);
});
KLOUPE_STREAM_ENTRIES(cuStreamUpdateCaptureDependencies, cudaStreamUpdateCaptureDependencies_in12,
                      moveInCapture);
KLOUPE_STREAM_ENTRIES(cuStreamUpdateCaptureDependencies_v2, cudaStreamUpdateCaptureDependencies_v2,
                      [](Handle stream, const Handle *after, const void *, size_t count,
                         unsigned replaces) { moveInCapture(stream, after, count, replaces); });
KLOUPE_STREAM_ENTRY(cudaStreamUpdateCaptureDependencies, body_cuStreamUpdateCaptureDependencies_v2);

} // namespace kloupe::cuda
