// Takes a place in an application's queue, and does work of our own there.
//
// Two markers go into the queue. The first has the launch's wait list, so it completes when the
// launch could start. The second waits for a user event that we set when the work is done, and so
// holds back whatever depends on the launch. In between, memory is reached through a queue of our
// own.
#pragma once

#include "layer/events.h"
#include "layer/table.h"

#include <deque>
#include <functional>
#include <optional>
#include <span>

namespace kloupe::layer {

struct QueueObject {
  using Handle = cl_command_queue;
  static constexpr ObjectType type = ObjectType::Queue;

  cl_context context = nullptr;
  cl_device_id device = nullptr;
  bool outOfOrder = false;
  QueueOrder order;
  /// Held while enqueuing, so that the driver and `order` get commands in the same order, and none
  /// comes between our two markers.
  std::unique_ptr<std::recursive_mutex> enqueuing = std::make_unique<std::recursive_mutex>();
  OwnedQueue side;
  /// For each launch that the engine has yet to finish in an in-order queue, what waits for that.
  std::deque<std::vector<std::function<void()>>> sequels;

  /// An in-order queue on the same device, made on first use.
  cl_command_queue sideQueue();
  /// Does `task`, under the StateLock, once the engine has run the launches enqueued here so far.
  void afterLaunches(std::function<void()> task);
  /// Whether commands may be waiting for anything but this queue's own launches.
  bool othersMayWait() const;
  void released(const Grave &grave) const;
};

/// Whether the application has ever had two queues in a context, or one that is out of order.
bool queuesMayRace();
/// The driver has been given a launch, which may take any time.
void driverHasWork();
/// The driver has been given work that the host may have to end.
void driverMayWaitForHost();

class Turn {
public:
  /// A recording holds the application until it is on disk, unless that could be for ever.
  enum class Purpose : uint8_t { Run, Record };
  /// Returns the turn's status. If `mayPause`, it can instead return nothing, and is called again
  /// on another thread.
  using Work = std::function<std::optional<cl_int>(bool mayPause)>;

  Turn(std::shared_ptr<QueueObject> place, Purpose why) : object(std::move(place)), purpose(why) {}

  /// Enqueues the markers, or returns the driver's error. After success, spend() must follow.
  cl_int take(cl_command_queue queue, std::span<const cl_event> waitList);
  /// Does `work` once the turn has come. That is now, if the turn comes soon and this thread can
  /// safely wait, and otherwise later on a thread of ours.
  void spend(Work work);

  OwnedEvent begin;
  OwnedEvent end;

private:
  bool comesSoon() const;

  std::shared_ptr<QueueObject> object;
  Purpose purpose;
  OwnedEvent gate;
};

void hookQueues(cl_icd_dispatch &hooks);

} // namespace kloupe::layer
