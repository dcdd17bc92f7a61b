#include "check/unset_planes.h"

#include <algorithm>
#include <cstring>

namespace kloupe::check {
namespace {

using launch::Range;
using launch::RangeSet;

constexpr uint64_t smallestKept = uint64_t{1} << 20;
constexpr size_t mostKept = 8;

RangeSet without(const RangeSet &set, const RangeSet &removed) {
  RangeSet rest;
  for (const Range &range : set.ranges()) {
    uint64_t next = range.begin;
    const RangeSet holes = removed.slice(range);
    for (const Range &hole : holes.ranges()) {
      rest.add({next, range.begin + hole.begin});
      next = range.begin + hole.end;
    }
    rest.add({next, range.end});
  }
  return rest;
}

void fill(uint8_t *bits, const RangeSet &ranges, uint8_t value) {
  for (const Range &range : ranges.ranges())
    std::memset(bits + range.begin, value, range.end - range.begin);
}

bool isPartlySet(const launch::Memory &memory) {
  return memory.bytes.size() >= smallestKept && !memory.written.covers({0, memory.bytes.size()});
}

} // namespace

/// A shadow says nothing but its `set`, so it serves whichever buffer lies in its place now.
UnsetPlanes::Plane *UnsetPlanes::find(const launch::Memory &memory) {
  const auto found = std::ranges::find_if(planes, [&](const Plane &plane) {
    return plane.allocation->bytes.data() == memory.bytes.data() &&
           plane.allocation->bytes.size() == memory.bytes.size();
  });
  if (found == planes.end())
    return nullptr;
  planes.splice(planes.begin(), planes, found);
  return &planes.front();
}

engine::DeviceMemory *UnsetPlanes::prepare(launch::Launch &launch) {
  bool keepsAny = false;
  for (launch::Memory &memory : launch.memory) {
    if (!isPartlySet(memory))
      continue;
    keepsAny = true;
    Plane *plane = find(memory);
    if (!plane) {
      engine::Allocation &allocation = device.allocate(memory.bytes.size(), memory.bytes.data());
      allocation.summarize(memory.written);
      uint8_t *bits = allocation.unsetPlane();
      auto watch = std::make_unique<serve::WriteWatch>(std::span(bits, memory.bytes.size()));
      plane = &planes.emplace_front(Plane{&allocation, bits, memory.written, std::move(watch)});
    } else if (plane->set != memory.written) {
      fill(plane->bits, without(memory.written, plane->set), 0);
      fill(plane->bits, without(plane->set, memory.written), 0xff);
      plane->set = memory.written;
      plane->watch->forgetChanges();
    }
    plane->allocation->freed = 0;
  }
  return keepsAny ? &device : nullptr;
}

void UnsetPlanes::collect(launch::Launch &launch) {
  for (launch::Memory &memory : launch.memory) {
    Plane *plane = find(memory);
    if (!plane || plane->allocation->freed)
      continue;
    const RangeSet changes = plane->watch->takeChanges(0);
    RangeSet nowSet;
    for (const Range &range : changes.ranges()) {
      const RangeSet inside =
          engine::rangesOf({plane->bits + range.begin, range.end - range.begin}, 0);
      for (const Range &piece : inside.ranges())
        nowSet.add({range.begin + piece.begin, range.begin + piece.end});
    }
    plane->set = without(plane->set, changes);
    plane->set.add(nowSet, 0);
    memory.written = plane->set;
    // Its bytes may be gone by the next launch, so no stray pointer must lead to them.
    plane->allocation->freed = 1;
  }
  while (planes.size() > mostKept) {
    planes.back().watch.reset();
    device.free(*planes.back().allocation);
    planes.pop_back();
  }
}

} // namespace kloupe::check
