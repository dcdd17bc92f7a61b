// What the shortcuts through vector memory share: one test for all lanes of an instruction.
#pragma once

#include "front/amd/memory/port.h"

namespace kloupe::amd {

/// Where the lowest address of an access leads.
struct Place {
  const engine::abi::Object *object;
  uint64_t offset;
  bool needsScreen;
  bool mayBeUnset;
};

/// Up to gfx8, M0 is the end of the LDS that the wave may use.
[[gnu::always_inline]] inline bool isWithinLimit(const Machine &machine, uint64_t end) {
  const ScalarValue m0 = machine.target.generation > 8
                             ? ScalarValue{INT32_MAX}
                             : machine.readScalar(Operand::scalar(place::m0));
  return m0.unset == 0 && end <= std::min<uint64_t>(m0.bits, INT32_MAX);
}

/// False unless `span` bytes from the address lie in one object, and are free to touch.
[[gnu::always_inline]] inline bool findPlace(Machine &machine, bool isLocal, model::Access access,
                                             uint64_t address, uint64_t span, Place &place) {
  if (isLocal ? !isWithinLimit(machine, address + span) : address >= sharedAperture)
    return false;
  address += isLocal ? sharedAperture : 0;
  if (access == model::Access::Load) {
    const Window *window = windowAt(machine, address);
    if (!window)
      return false;
    place = {window->object, address - window->start, window->needsScreen, window->mayBeUnset};
  } else {
    const engine::Location at = locate(machine, address);
    const engine::abi::Object &object = at.object;
    if (at.offset >= object.size || object.races || !writesFreely(machine, object) ||
        (access == model::Access::Atomic && !readsFreely(machine, object)))
      return false;
    place = {&object, at.offset, machine.isScreened, mayBeUnset(machine, object)};
  }
  return place.offset % 4 == 0 && span <= place.object->size - place.offset;
}

/// What the instruction adds to the addresses of one of its parts.
[[gnu::always_inline]] inline int32_t offsetOf(const Transfer &transfer, int32_t offset,
                                               unsigned part) {
  return transfer.pairStride == 0 ? offset : (offset >> 8 * part & 255) * transfer.pairStride;
}

[[gnu::always_inline]] inline uint32_t wordAt(const uint8_t *bytes) {
  uint32_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

/// Whether each lane moves up to four whole dwords, at an address in its own registers.
inline bool movesDwords(const Transfer &transfer) {
  return transfer.addressing >= Transfer::Addressing::Local &&
         transfer.addressing <= Transfer::Addressing::Global && transfer.address.isVector() &&
         transfer.bytes >= 4 && transfer.bytes <= 16 && !transfer.addsLane && !transfer.fromLds &&
         transfer.channels == 0 && transfer.half == model::AmdPart::Whole;
}

} // namespace kloupe::amd
