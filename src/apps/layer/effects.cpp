// Where it cannot be known whether a command gives bytes a value, they are taken as written: a
// missed finding is better than a false one.
#include "layer/effects.h"

#include "layer/accesses.h"
#include "layer/mirror.h"
#include "layer/queue.h"
#include "layer/transfer_sources.h"
#include "protocol/current_stack.h"

#include <algorithm>

namespace kloupe::layer {
namespace {

/// Those of `to` that stand, in order, for the bytes of `from` that are in `chosen`.
launch::RangeSet carry(const launch::RangeSet &chosen, const launch::RangeSet &from,
                       const launch::RangeSet &to) {
  launch::RangeSet packed;
  uint64_t position = 0;
  for (const launch::Range &range : from.ranges()) {
    const launch::RangeSet part = chosen.slice(range);
    for (const launch::Range &piece : part.ranges())
      packed.add({position + piece.begin, position + piece.end});
    position += range.end - range.begin;
  }
  launch::RangeSet result;
  position = 0;
  for (const launch::Range &range : to.ranges()) {
    const launch::RangeSet part = packed.slice({position, position + range.end - range.begin});
    for (const launch::Range &piece : part.ranges())
      result.add({range.begin + piece.begin, range.begin + piece.end});
    position += range.end - range.begin;
  }
  return result;
}

void markWritten(const QueueObject *queue, const Area &source, const Area &target) {
  launch::RangeSet &written = target.object->storage->written;
  if (written.covers(hullOf(target.bytes)))
    return;
  // Commands that wait elsewhere may write to the source before the copy runs.
  const bool carries = source.object && !source.object->image && !target.object->image && queue &&
                       !queue->othersMayWait();
  const launch::RangeSet fresh =
      carries ? carry(source.object->storage->written, source.bytes, target.bytes) : target.bytes;
  if (fresh.ranges().size() == 1)
    written.add(fresh.ranges().front());
  else
    written.add(fresh, 0);
}

auto findMapping(const MemoryObject &object, const void *pointer) {
  return std::ranges::find_if(object.storage->mappings, [&](const Mapping &mapping) {
    return mapping.object == &object && mapping.pointer == pointer;
  });
}

/// An unmap writes what was mapped for writing, and the host's view of it ends.
void resolveUnmap(Effects &effects) {
  const auto &object = effects.source.object;
  const auto mapping = findMapping(*object, effects.unmaps);
  if (mapping == object->storage->mappings.end())
    return;
  const auto address = reinterpret_cast<uintptr_t>(effects.unmaps);
  effects.hostTarget = {address, address + mapping->range.end - mapping->range.begin};
  if (mapping->forWriting)
    effects.target = {object, mapping->bytes};
}

void followMappings(const Effects &effects, const CommandPointer &command, const void *pointer) {
  const auto &object = effects.source.object;
  if (!object || (object->flags & CL_MEM_SVM_FINE_GRAIN_BUFFER) != 0)
    return;
  std::vector<Mapping> &mappings = object->storage->mappings;
  if (effects.maps && object->svm)
    pointer = static_cast<const char *>(object->svm) + hullOf(effects.source.bytes).begin;
  if (effects.maps)
    mappings.push_back({object.get(), pointer, hullOf(effects.source.bytes), effects.source.bytes,
                        *effects.maps != CL_MAP_READ, command});
  else if (const auto ended = findMapping(*object, effects.unmaps);
           effects.unmaps && ended != mappings.end())
    mappings.erase(ended);
}

void noteAccess(const Area &area, bool writes, const CommandPointer &command, Breaches &breaches) {
  if (area.bytes.empty())
    return;
  const auto access = beginAccess(*area.object->storage, command, area.object->range,
                                  area.object->image ? "an image" : "a buffer");
  const Touch touch{area.bytes};
  settle(access, writes ? Touch{} : touch, writes ? touch : Touch{}, breaches);
}

void apply(const Effects &effects, QueueObject *queue, const CommandPointer &command,
           const void *pointer, Breaches &breaches) {
  if (effects.maps != CL_MAP_WRITE_INVALIDATE_REGION)
    noteAccess(effects.source, false, command, breaches);
  noteAccess(effects.target, true, command, breaches);
  followMappings(effects, command, pointer);
  if (!effects.blocks && queue)
    watchTransferSource(command, effects.hostSource);
  if (!effects.target.bytes.empty()) {
    effects.target.object->storage->changesUnseen |= !queue;
    noteWrite(*effects.target.object->storage, command, effects.target.bytes);
  }

  const bool mapsForWriting = effects.maps && *effects.maps != CL_MAP_READ;
  const Area &given = mapsForWriting ? effects.source : effects.target;
  if (given.bytes.empty() || effects.unmaps)
    return;
  auto mark = [queue, given, source = mapsForWriting ? Area{} : effects.source] {
    markWritten(queue, source, given);
  };
  queue && !effects.blocks ? queue->afterLaunches(std::move(mark)) : mark();
}

} // namespace

void submit(const Submission &submission, Effects effects) {
  const auto queue = Table<QueueObject>::find(submission.queue);
  const auto command = std::make_shared<Command>(Command{submission.call});
  const bool touchesMemory = effects.source.object || effects.target.object;
  const bool mayBeAccused = effects.maps || !effects.blocks || queuesMayRace();
  if (touchesMemory && mayBeAccused && (wishes().order || wishes().rules))
    command->stack = protocol::currentStack();

  // A blocking command takes no place in the queue's order, as it is over before anyone can follow.
  std::unique_lock<std::recursive_mutex> inOrder;
  if (queue) {
    inOrder = std::unique_lock(*queue->enqueuing);
    queue->order.begin(*command, submission.waitList,
                       effects.role != Effects::Role::Work && submission.waitList.empty());
    if (effects.blocks)
      inOrder.unlock();
  }
  command->isVague |= !queue;
  Breaches breaches;
  {
    const StateLock lock;
    if (effects.unmaps && effects.source.object)
      resolveUnmap(effects);
    command->isInCall = true;
    if (effects.hostTarget.begin != effects.hostTarget.end)
      expectHostWrite(command, effects.hostTarget, breaches);
    if (effects.target.object)
      effects.target.object->expectHostWrite(command, breaches);
  }
  const std::optional<void *> result = submission.toDriver();
  {
    const StateLock lock;
    command->isInCall = false;
    if (result && queue && !effects.blocks)
      queue->order.add(command, effects.role == Effects::Role::Barrier);
    if (result)
      apply(effects, queue.get(), command, *result, breaches);
  }
  inOrder = {};
  report(std::move(breaches));
  if (result && submission.event)
    bindEvent(*submission.event, queue ? command : nullptr);
  if (result && effects.blocks)
    commandsDone({&command, 1});
}

} // namespace kloupe::layer
