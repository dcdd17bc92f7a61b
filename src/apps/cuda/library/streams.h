// Streams, events, and the work that goes into them.
//
// Work is done at once, in the order in which it is enqueued. That is an order that a GPU may take
// too, since a stream can only wait for what was enqueued earlier. Clocks keep track of the order
// that the program has asked for, so that kloupe can tell where it relies on more.
#pragma once

#include "cuda/library/context.h"

#include <chrono>

namespace kloupe::cuda {

struct Capture;
struct Function;
struct Graph;
struct Node;

/// Where work is done: a stream, or one branch of a graph that was launched into it.
struct Timeline {
  uint64_t stream = 0;
  uint64_t branch = 0;
  Clock clock;
  uint64_t *branchCount = nullptr; ///< In a graph: of the whole launch, with its child graphs.

  /// The moment of its next operation.
  Moment advance();
};

/// The nodes that the next captured work will follow.
struct CapturePlace {
  std::shared_ptr<Capture> capture;
  std::vector<Handle> after;
};

struct Stream {
  static constexpr const char *noun = "stream";
  static constexpr unsigned nonBlocking = 1;

  Handle handle = 0;
  Handle context = 0;
  unsigned flags = 0;
  int priority = 0;
  Timeline timeline;
  CapturePlace place;
  std::map<int, std::array<uint8_t, 64>> attributes;
};

struct Event {
  static constexpr const char *noun = "event";

  Handle handle = 0;
  unsigned flags = 0;
  Clock clock;
  std::optional<std::chrono::steady_clock::time_point> recorded;
  CapturePlace place;
};

struct KernelWork {
  std::shared_ptr<Function> function;
  Shape shape;
  std::vector<uint8_t> parameters;
};

struct CopyWork {
  End to;
  End from;
  Extent extent;
};

struct FillWork {
  End to;
  Extent extent;
  uint32_t value = 0;
  uint32_t elementSize = 1;
};

struct HostWork {
  void (*function)(void *) = nullptr;
  void *data = nullptr;
};

struct GraphWork {
  std::shared_ptr<Graph> graph;
};
struct ConditionalWork {
  Address condition = 0;
  int type = 0; ///< CUgraphConditionalNodeType.
  std::vector<std::shared_ptr<Graph>> bodies;
  std::shared_ptr<std::vector<Handle>> handles; ///< Of the bodies, for the program to read.
};
struct WaitWork {
  std::shared_ptr<Event> event;
};
struct RecordWork {
  std::shared_ptr<Event> event;
};
struct AllocateWork {
  Block block;
};
struct FreeWork {
  Address address = 0;
};

using Work = std::variant<std::monostate, KernelWork, CopyWork, FillWork, HostWork, GraphWork,
                          WaitWork, RecordWork, AllocateWork, FreeWork, ConditionalWork>;

void perform(const KernelWork &work, Timeline &timeline);
void perform(const CopyWork &work, Timeline &timeline);
void perform(const FillWork &work, Timeline &timeline);
void perform(const GraphWork &work, Timeline &timeline);
void perform(const AllocateWork &work, Timeline &timeline);
void perform(const FreeWork &work, Timeline &timeline);
void perform(const ConditionalWork &work, Timeline &timeline);
void performAny(const Work &work, Timeline &timeline);

/// Also takes the handles of the default streams.
Stream &streamOf(Handle handle);
/// Does the work, or adds it to the graph that the stream is captured into.
void enqueue(Stream &stream, Work work);
/// As cuStreamSynchronize.
void synchronize(Stream &stream);

/// What all of the host's threads together have waited for.
const Clock &hostClock();
void waitOnHost(const Clock &clock);
/// Whether any two operations so far could have been unordered.
bool hasSeveralTimelines();

void destroyStreamsOf(Context &context);
/// Refuses a wait for the whole context, and spoils its captures, if it has any.
void forbidWhileCapturing(const Context &context);

} // namespace kloupe::cuda
