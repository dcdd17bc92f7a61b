// Storage::touches has the flags of each byte, and after them a mark for each page that has any. So
// a small launch takes no longer for having a large buffer.
#include "device/touches.h"

#include <cstring>

namespace kloupe::engine {
namespace {

using launch::RangeSet;

constexpr unsigned pageShift = 16;

void addFlags(uint8_t &place, uint8_t flags) {
  // Threads differ on one byte's flags only in a race, and the launch is then run again.
  const std::atomic_ref byte(place);
  if (const uint8_t old = byte.load(std::memory_order_relaxed); (old & flags) != flags)
    byte.store(old | flags, std::memory_order_relaxed);
}

void keepLowest(uint32_t &place, uint32_t site) {
  const std::atomic_ref lowest(place);
  uint32_t seen = lowest.load(std::memory_order_relaxed);
  while ((seen == 0 || site < seen) && !lowest.compare_exchange_weak(seen, site)) {
  }
}

RangeSet flagged(const Storage &storage, Storage::Touch how) {
  RangeSet all;
  if (!storage.touches)
    return all;
  const std::span<const uint8_t> flags = storage.touches.bytes().first(storage.bytes().size());
  const RangeSet pages = rangesOf(storage.touches.bytes().subspan(flags.size()), 1);
  for (const launch::Range &run : pages.ranges()) {
    const uint64_t start = run.begin << pageShift;
    const uint64_t end = std::min<uint64_t>(run.end << pageShift, flags.size());
    const RangeSet found = rangesOf(flags.subspan(start, end - start), how, how);
    for (const launch::Range &range : found.ranges())
      all.add({start + range.begin, start + range.end});
  }
  return all;
}

/// What happened to one storage, with a site of each kind.
struct Touched {
  Accessed bytes;
  uint32_t reader = 0;
  uint32_t writer = 0;
};

/// jit/rows/tags.cpp says how the tags record accesses.
void addTagged(const abi::Object &object, const Usage &usage, Touched &touched) {
  const uint64_t cells = object.size / usage.granule;
  RangeSet read;
  RangeSet written;
  const auto scan = [&](const uint32_t *tags, uint64_t begin, uint64_t end, RangeSet &into) {
    for (uint64_t cell = begin; cell < end; ++cell) {
      const uint64_t first = cell;
      while (cell < end && tags[cell] != 0)
        ++cell;
      into.add({first * usage.granule, cell * usage.granule});
    }
  };
  for (uint64_t page = 0; page << abi::tagPageShift < cells; ++page) {
    if (object.taggedPages[page] == 0)
      continue;
    std::array<uint16_t, 2> sites{};
    std::memcpy(sites.data(), &object.taggedPages[page], sizeof sites);
    const uint64_t begin = page << abi::tagPageShift;
    const uint64_t end = std::min(cells, ((page + 1) << abi::tagPageShift) + abi::mostTaggedCells);
    if (sites[0] != 0) {
      keepLowest(touched.reader, sites[0]);
      scan(object.readTags, begin, end, read);
    }
    if (sites[1] != 0) {
      keepLowest(touched.writer, sites[1]);
      scan(usage.atomic ? object.readTags : object.writeTags, begin, end, written);
    }
  }
  touched.bytes.read.add(read, object.detail->offset);
  (usage.atomic ? touched.bytes.updated : touched.bytes.written)
      .add(written, object.detail->offset);
}

Touched touchedIn(const Binding &binding, const Storage &storage,
                  std::span<const Group *const> groups) {
  if (binding.kernel.variant.rowLanes == 0)
    return {{.read = flagged(storage, Storage::Read),
             .written = flagged(storage, Storage::Written),
             .updated = flagged(storage, Storage::Updated)},
            storage.firstReader,
            storage.firstWriter};
  Touched touched;
  const std::vector<ObjectInfo> &objects = binding.kernel.info.objects;
  for (const Group *group : groups)
    for (uint32_t id = 0; id < objects.size(); ++id)
      if (objects[id].hasWriteTags && group->object(id).detail->storage == &storage)
        addTagged(group->object(id), objects[id].usage, touched);
  return touched;
}

} // namespace

Zeroed<uint8_t> makeTouches(uint64_t size) {
  return Zeroed<uint8_t>(size + (size >> pageShift) + 1);
}

void touch(const Location &at, uint64_t size, uint32_t site, Storage::Touch how) {
  Storage *storage = at.object.detail->storage;
  if (!storage || !storage->touches || size == 0)
    return;
  keepLowest(how == Storage::Read ? storage->firstReader : storage->firstWriter, site);
  const uint64_t start = at.object.detail->offset + at.offset;
  uint8_t *flags = storage->touches.data();
  const bool mayBeFirst = how == Storage::Read && storage->memory;
  for (uint8_t &byte : std::span(flags + start, size))
    addFlags(byte, mayBeFirst && byte == 0 ? how | Storage::ReadFirst : how);
  for (uint64_t page = start >> pageShift; page <= (start + size - 1) >> pageShift; ++page)
    addFlags(flags[storage->bytes().size() + page], 1);
}

void listAccesses(const Binding &binding, std::span<const Group *const> groups, Result &result) {
  const Explainer explainer(binding);
  const auto stackOf = [&](uint32_t site) {
    return site == 0 ? CallStack() : explainer.stackOf(binding.kernel.info.sites[site].place);
  };
  for (const Storage &storage : binding.storages) {
    if (storage.memory && binding.options.trackReads) {
      result.read.push_back(flagged(storage, Storage::ReadFirst));
      result.accessed.push_back({.written = flagged(storage, Storage::Written)});
    }
    if (storage.memory || !binding.options.trackAccesses || storage.allocation->address == 0)
      continue;
    Touched touched = touchedIn(binding, storage, groups);
    if (touched.reader == 0 && touched.writer == 0)
      continue;
    touched.bytes.address = storage.allocation->address;
    touched.bytes.reader = stackOf(touched.reader);
    touched.bytes.writer = stackOf(touched.writer);
    result.accessed.push_back(std::move(touched.bytes));
  }
}

} // namespace kloupe::engine
