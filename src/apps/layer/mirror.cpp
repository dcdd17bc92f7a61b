#include "layer/mirror.h"

#include "layer/extensions.h"
#include "layer/link.h"

#include <unistd.h>

namespace kloupe::layer {
namespace {

/// Anything smaller is as cheaply sent whole.
constexpr uint64_t smallestMirror = uint64_t{128} << 10;
/// Each range costs a call of the driver. More are sent as one.
constexpr size_t mostRanges = 64;

struct DroppedMirrors {
  std::vector<uint64_t> numbers;
};

void addCoarsely(launch::RangeSet &set, const launch::RangeSet &more) {
  set.add(more.ranges().size() > mostRanges ? setOf(hullOf(more)) : more, 0);
  if (set.ranges().size() > mostRanges)
    set = setOf(hullOf(set));
}

} // namespace

struct Mirror {
  explicit Mirror(launch::Range part) : range(part), stale(setOf(part)) {
    static uint64_t count = 0;
    number = ++count;
  }
  ~Mirror() {
    const StateLock lock;
    immortal<DroppedMirrors>().numbers.push_back(number);
  }
  Mirror(const Mirror &) = delete;
  Mirror &operator=(const Mirror &) = delete;

  uint64_t number = 0;
  pid_t process = ::getpid();
  launch::Range range;
  launch::RangeSet stale; ///< Offsets in the storage.
  bool isInUse = false;
};

namespace {

void markStale(Storage &storage, const launch::RangeSet &bytes, const Mirror *except) {
  std::erase_if(storage.mirrors, [](const auto &mirror) { return mirror.expired(); });
  for (const auto &weak : storage.mirrors)
    if (const auto mirror = weak.lock();
        mirror && mirror.get() != except && overlap(mirror->range, hullOf(bytes)))
      addCoarsely(mirror->stale, bytes);
}

/// A write counts against the mirrors once more when it is known to be over.
template <typename Predicate> void retireWrites(Storage &storage, Predicate isOver) {
  std::erase_if(storage.unfinishedWrites, [&](const UnfinishedWrite &write) {
    if (!isOver(*write.command))
      return false;
    markStale(storage, write.bytes, nullptr);
    return true;
  });
}

} // namespace

void noteWrite(Storage &storage, const CommandPointer &command, const launch::RangeSet &bytes,
               const Mirror *except) {
  const StateLock lock;
  if (!wishes().mirrors || storage.size < smallestMirror || storage.changesUnseen || bytes.empty())
    return;
  if (!command || command->place.isDone())
    return markStale(storage, bytes, except);
  retireWrites(storage, [](const Command &write) { return write.place.isDone(); });
  std::vector<UnfinishedWrite> &writes = storage.unfinishedWrites;
  if (writes.empty() || !command->follows(*writes.back().command))
    writes.emplace_back();
  writes.back().command = command;
  addCoarsely(writes.back().bytes, bytes);
}

MirrorUse::MirrorUse(MemoryObject &object, const Command &launch) {
  const StateLock lock;
  Storage &storage = *object.storage;
  if (!wishes().mirrors || object.size() < smallestMirror || storage.changesUnseen ||
      extensionsEnqueue())
    return;
  if (!object.mirror || object.mirror->process != ::getpid()) {
    object.mirror = std::make_shared<Mirror>(object.range);
    storage.mirrors.push_back(object.mirror);
  }
  if (std::exchange(object.mirror->isInUse, true))
    return;
  mirror = object.mirror;
  retireWrites(storage, [&](const Command &write) { return launch.follows(write); });
  launch::RangeSet stale = std::exchange(mirror->stale, {});
  for (const UnfinishedWrite &write : storage.unfinishedWrites)
    addCoarsely(stale, write.bytes);
  for (const Mapping &mapping : storage.mappings)
    if (mapping.forWriting)
      stale.add(mapping.range);
  toSend = stale.slice(object.range);
}

MirrorUse::~MirrorUse() {
  if (!mirror)
    return;
  const StateLock lock;
  mirror->isInUse = false;
  if (!kept)
    mirror->stale = setOf(mirror->range);
}

uint64_t MirrorUse::number() const { return mirror ? mirror->number : 0; }

std::vector<uint64_t> takeDroppedMirrors() {
  const StateLock lock;
  return std::exchange(immortal<DroppedMirrors>().numbers, {});
}

} // namespace kloupe::layer
