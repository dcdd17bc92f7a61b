#include "layer/mirror.h"

#include "launch/content_store.h"
#include "layer/extensions.h"
#include "layer/link.h"
#include "layer/transfers.h"

#include <unistd.h>

namespace kloupe::layer {
namespace {

/// Anything smaller is as cheaply sent whole.
constexpr uint64_t smallestMirror = uint64_t{128} << 10;
/// Each range costs a call of the driver. More are sent as one.
constexpr size_t mostRanges = 64;
constexpr uint64_t hashedBytes = uint64_t{64} << 10;
/// Read at once, into memory that stays in the cache.
constexpr uint64_t comparedBytes = 16 * hashedBytes;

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
  /// For storage whose changes are unseen: of each block as kloupe has it, or empty if unknown.
  std::vector<std::string> hashes;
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

protocol::Patch readChangedBlocks(const MemoryObject &object, std::vector<std::string> &hashes,
                                  Transfers &transfers) {
  protocol::Patch patch;
  if (hashes.empty())
    patch.bytes.reserve(object.size());
  hashes.resize((object.size() + hashedBytes - 1) / hashedBytes);
  std::vector<uint8_t> scratch(std::min(comparedBytes, object.size()));
  for (uint64_t start = 0; start < object.size(); start += comparedBytes) {
    const uint64_t end = std::min(start + comparedBytes, object.size());
    transfers.read(object, {start, end}, scratch.data());
    transfers.finish();
    for (uint64_t at = start; at < end; at += hashedBytes) {
      const std::span block(&scratch[at - start], std::min(hashedBytes, end - at));
      const std::string hash = launch::contentHash(launch::asText(block));
      if (std::exchange(hashes[at / hashedBytes], hash) == hash)
        continue;
      patch.ranges.add({at, at + block.size()});
      patch.bytes.insert(patch.bytes.end(), block.begin(), block.end());
    }
  }
  return patch;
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
  if (!wishes().mirrors || object.size() < smallestMirror ||
      (storage.changesUnseen && object.image) || extensionsEnqueue())
    return;
  if (!object.mirror || object.mirror->process != ::getpid()) {
    object.mirror = std::make_shared<Mirror>(object.range);
    storage.mirrors.push_back(object.mirror);
  }
  if (std::exchange(object.mirror->isInUse, true))
    return;
  mirror = object.mirror;
  comparesHashes = storage.changesUnseen;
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
  if (!kept) {
    mirror->stale = setOf(mirror->range);
    mirror->hashes.clear();
  }
}

protocol::Patch MirrorUse::readStale(const MemoryObject &object, Transfers &transfers) const {
  if (comparesHashes)
    return readChangedBlocks(object, mirror->hashes, transfers);
  protocol::Patch patch;
  for (const launch::Range &range : toSend.ranges())
    patch.ranges.add(bandOf(object, range));
  patch.bytes.resize(protocol::sizeOf(patch.ranges));
  uint8_t *next = patch.bytes.data();
  for (const launch::Range &band : patch.ranges.ranges())
    transfers.read(object, band, std::exchange(next, next + (band.end - band.begin)));
  return patch;
}

void MirrorUse::keep(const launch::RangeSet &changed) {
  kept = true;
  if (!comparesHashes)
    return;
  for (const launch::Range &range : changed.ranges())
    for (uint64_t block = range.begin / hashedBytes; block * hashedBytes < range.end; ++block)
      mirror->hashes[block].clear();
}

uint64_t MirrorUse::number() const { return mirror ? mirror->number : 0; }

std::vector<uint64_t> takeDroppedMirrors() {
  const StateLock lock;
  return std::exchange(immortal<DroppedMirrors>().numbers, {});
}

} // namespace kloupe::layer
