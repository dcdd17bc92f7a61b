#include "device/memory.h"

#include "kernel/limits.h"

#include <cstring>

namespace kloupe::engine {
namespace {

/// Of an allocation whose address the host chose, where anything may lie nearby.
constexpr uint64_t hostReach = 4096;

} // namespace

Allocation::Allocation(uint64_t size, uint8_t *shared) {
  if (!shared)
    ownBytes = Zeroed<uint8_t>(size);
  bytes = {shared ? shared : ownBytes.data(), size};
}

void Allocation::markSet(launch::Range range) {
  if (range.begin == 0 && range.end == bytes.size())
    summarize(launch::RangeSet::whole(range.end));
  else if (unsetBits)
    std::memset(unsetBits.data() + range.begin, 0, range.end - range.begin);
  else
    set.add(range);
}

void Allocation::markUnset(launch::Range range) {
  std::memset(unsetPlane() + range.begin, 0xff, range.end - range.begin);
}

launch::RangeSet Allocation::setRanges(launch::Range range) const {
  return unsetBits ? rangesOf(unsetBits.bytes().subspan(range.begin, range.end - range.begin), 0)
                   : set.slice(range);
}

uint8_t *Allocation::unsetPlane() {
  if (unsetBits)
    return unsetBits.data();
  unsetBits = Zeroed<uint8_t>(bytes.size());
  uint64_t next = 0;
  const launch::RangeSet known = set.slice({0, bytes.size()});
  if (known.ranges().empty())
    unsetBits.expectDense();
  for (const launch::Range &range : known.ranges()) {
    std::memset(unsetBits.data() + next, 0xff, range.begin - next);
    next = range.end;
  }
  std::memset(unsetBits.data() + next, 0xff, bytes.size() - next);
  return unsetBits.data();
}

void Allocation::summarize(launch::RangeSet ranges) {
  set = std::move(ranges);
  unsetBits = {};
}

Allocation &DeviceMemory::allocate(uint64_t size, uint8_t *shared, uint64_t address) {
  auto allocation = std::make_shared<Allocation>(size, shared);
  const AddressPlan::Place place =
      address == 0 ? plan.take(size) : AddressPlan::Place{address, hostReach};
  allocation->address = place.address;
  allocation->reach = place.reach;
  auto next = byAddress.lower_bound(place.address + std::max<uint64_t>(size, 1));
  while (next != byAddress.begin()) {
    const Allocation &earlier = *(--next)->second;
    if (earlier.address + std::max<uint64_t>(earlier.bytes.size(), 1) <= place.address)
      break;
    if (!earlier.freed)
      fail("the memory at {:#x} overlaps that at {:#x}", place.address, earlier.address);
    next = byAddress.erase(next);
  }
  return *(byAddress[place.address] = std::move(allocation));
}

void DeviceMemory::free(Allocation &allocation) {
  allocation.freed = 1;
  allocation.ownBytes = {};
  allocation.summarize({});
  freed.push_back(allocation.address);
  if (freed.size() <= limits::freedAllocations)
    return;
  if (const auto oldest = byAddress.find(freed.front());
      oldest != byAddress.end() && oldest->second->freed && oldest->second.get() != &allocation)
    byAddress.erase(oldest);
  freed.pop_front();
}

Allocation *DeviceMemory::find(uint64_t address) {
  const auto above = byAddress.upper_bound(address);
  const auto below = above == byAddress.begin() ? byAddress.end() : std::prev(above);
  const auto rangeOf = [&](auto entry) -> std::optional<AddressRange> {
    if (entry == byAddress.end())
      return std::nullopt;
    return AddressRange{entry->first, entry->second->bytes.size(), entry->second->reach};
  };
  const int side = nearerOf(address, rangeOf(below), rangeOf(above));
  return side == 0 ? nullptr : (side < 0 ? below : above)->second.get();
}

int nearerOf(uint64_t address, std::optional<AddressRange> below,
             std::optional<AddressRange> above) {
  uint64_t past = UINT64_MAX;
  if (below) {
    const uint64_t offset = address - below->address;
    if (offset <= below->size + below->reach)
      past = offset - std::min(offset, below->size);
  }
  if (above && above->address - address <= above->reach && above->address - address < past)
    return 1;
  return past == UINT64_MAX ? 0 : -1;
}

launch::RangeSet rangesOf(std::span<const uint8_t> bytes, uint8_t wanted, uint8_t mask) {
  launch::RangeSet ranges;
  for (uint64_t at = 0; at < bytes.size();) {
    const uint64_t begin = at;
    const uint8_t first = bytes[at];
    const uint64_t word = first * 0x0101010101010101U;
    while (at + sizeof word <= bytes.size() && std::memcmp(&bytes[at], &word, sizeof word) == 0)
      at += sizeof word;
    while (at < bytes.size() && bytes[at] == first)
      ++at;
    if ((first & mask) == wanted)
      ranges.add({begin, at});
  }
  return ranges;
}

} // namespace kloupe::engine
