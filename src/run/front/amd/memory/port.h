// Memory by flat address, as the lanes of one instruction see it. Buffers and LDS are the device's,
// with all its checks. Scratch and what a dispatch sets up are checked here.
#pragma once

#include "device/group.h"
#include "front/amd/execute/machine.h"

namespace kloupe::amd {

/// The bytes of one lane's access, which are zero where it moves none.
struct Payload {
  std::array<uint32_t, 16> words;
  std::array<uint32_t, 16> unset;
  Origin origin;
};

/// The object that an address in LDS or in the device's memory leads to.
engine::Location locate(Machine &machine, uint64_t address);

/// Whether nothing has to hear of an access within the object's bounds, but the race check.
inline bool readsFreely(const Machine &machine, const engine::abi::Object &object) {
  const engine::Variant &variant = machine.group.binding.kernel.variant;
  return !variant.debug && !variant.noteReads && !object.writeOnly && *object.retired == 0;
}
inline bool writesFreely(const Machine &machine, const engine::abi::Object &object) {
  const engine::Variant &variant = machine.group.binding.kernel.variant;
  return !variant.debug && !variant.noteWrites && !object.readOnly && object.writableSize != 0 &&
         *object.retired == 0;
}

/// The quick form gives up rather than store unset bits in global memory.
inline bool mayBeUnset(const Machine &machine, const engine::abi::Object &object) {
  const engine::Storage *storage = object.detail->storage;
  return machine.tracksUnset && !(machine.isScreened && storage && storage->startsSet);
}

/// Null if a read at the address needs more than a Window tells.
const Window *openWindow(Machine &machine, uint64_t address);
[[gnu::always_inline]] inline const Window *windowAt(Machine &machine, uint64_t address) {
  for (const Window &window : machine.windows.open)
    if (address - window.start < window.size)
      return &window;
  return openWindow(machine, address);
}

class Port {
public:
  explicit Port(Machine &owner);

  /// Gives whether any bit is unset. A faulty read is reported, and gives zeros.
  bool read(unsigned lane, uint64_t address, unsigned size, Payload &payload);
  /// The same, but what reaches a little past the end is only unset, as compilers widen scalar
  /// loads.
  bool readWidened(uint64_t address, unsigned size, Payload &payload);
  void write(unsigned lane, uint64_t address, unsigned size, Payload &payload, bool hasUnset);
  /// Gives the old value.
  uint64_t update(unsigned lane, uint64_t address, unsigned size,
                  const std::function<uint64_t(uint64_t)> &change);
  /// Two lanes of one store leave different values in one place.
  void reportClash(unsigned lane, unsigned other, uint64_t address, unsigned size);

  /// The common case, with no copy: the bytes of a plain access that passes every check and has no
  /// unset bits. Null, with nothing done, if it may be anything else.
  template <bool writes>
  uint8_t *reach(unsigned lane, uint64_t address, unsigned size, const void *stored = nullptr) {
    if (address - start >= extent && !enter(address))
      return nullptr;
    const uint64_t offset = address - start;
    if (size > extent - offset || !(writes ? isFreeToWrite : isFreeToRead) ||
        (writes && (offset & (granule - 1)) != 0))
      return nullptr;
    uint8_t *data = object->data + offset;
    if (hasUnsetPlane && !writes && !areZero(object->unset + offset, size))
      return nullptr;
    if (hasUnsetPlane && writes)
      std::memset(object->unset + offset, 0, size);
    group.context.lane = lane;
    const bool keepsValue = writes && std::memcmp(data, stored, size) == 0;
    group.context.changes += writes && !keepsValue;
    if (machine.isScreened)
      screen({*object, offset}, size, writes ? model::Access::Store : model::Access::Load);
    else if (object->races && writes)
      group.races.write(site, *object, offset, size, keepsValue);
    else if (object->races && !(address == lastRead && size == lastSize))
      group.races.read(site, *object, offset, size);
    lastRead = address;
    lastSize = size;
    return data;
  }
  /// The same for a scalar load, which may also be of what the dispatch set up.
  const uint8_t *reachConstant(uint64_t address, unsigned size);

private:
  static bool areZero(const uint8_t *bytes, unsigned size) {
    uint32_t any = 0;
    for (unsigned at = 0; at < size; at += 4) {
      uint32_t word = 0;
      std::memcpy(&word, bytes + at, 4);
      any |= word;
    }
    return any == 0;
  }

  engine::Location find(uint64_t address);
  void screen(const engine::Location &at, unsigned size, model::Access access);
  bool enter(uint64_t address);
  void setLane(unsigned lane);
  /// Null after a report. The unset bits follow at a distance of `scratchBytes`.
  uint8_t *scratchAt(unsigned lane, uint64_t address, unsigned size, bool writes);
  /// False if the address is in none of the dispatch's own blocks.
  bool accessBlock(unsigned lane, uint64_t address, unsigned size, Payload *payload);
  bool isAligned(unsigned lane, uint64_t address, unsigned alignment);

  Machine &machine;
  engine::Group &group;
  const uint32_t site;
  const bool tracksUnset;
  // The object of the last access.
  const engine::abi::Object *object = nullptr;
  uint64_t start = 0;
  uint64_t extent = 0;
  uint64_t granule = 1;
  bool isFreeToRead = false;
  bool isFreeToWrite = false;
  bool hasUnsetPlane = false;
  uint64_t lastRead = 0;
  unsigned lastSize = 0;
};

} // namespace kloupe::amd
