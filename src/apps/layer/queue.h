// Takes a place in an application's queue, and does work of our own there.
//
// Two markers go into the queue. The first has the launch's wait list, so it completes when the
// launch could start. The second waits for a user event that we set when the work is done, and so
// holds back whatever depends on the launch. In between, memory is reached through a queue of our
// own.
#pragma once

#include "layer/events.h"
#include "layer/table.h"

#include <functional>
#include <span>

namespace kloupe::layer {

struct QueueObject {
  using Handle = cl_command_queue;

  cl_context context = nullptr;
  cl_device_id device = nullptr;
  bool outOfOrder = false;
  /// Held while enqueuing, so that no other thread's launch comes between our two markers.
  std::unique_ptr<std::recursive_mutex> order = std::make_unique<std::recursive_mutex>();
  OwnedQueue side;

  /// An in-order queue on the same device, made on first use.
  cl_command_queue sideQueue();
};

class Turn {
public:
  /// Enqueues the markers, or returns the driver's error.
  cl_int take(cl_command_queue queue, QueueObject &object, std::span<const cl_event> waitList);

  /// Does `work` once the turn has come, and then ends the turn with the status that `work`
  /// returns. That is now, if this thread can safely wait, and otherwise later on a thread of ours.
  void spend(std::function<cl_int()> work);

  OwnedEvent begin;
  OwnedEvent end;

private:
  OwnedEvent gate;
};

void hookQueues(cl_icd_dispatch &hooks);

} // namespace kloupe::layer
