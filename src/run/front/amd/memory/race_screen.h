// The race check of the quick form. It names no race: it only proves that there is none, or gives
// up, and then the launch starts again with the device's exact check.
//
// Each dword has a tag for its last writer and one for its readers. A tag names a wave and the
// stretch between two barriers, so two accesses are ordered if their tags are equal, or of
// different stretches of one group. Tags::collidesWith compares the threads.
//
// Most reads are of memory that nothing writes: in the whole launch, or for LDS in that stretch.
// They leave no tag, and only mark their object, so that a write to it gives up. The first group of
// each thread, and for LDS the first wave, always leave tags, to show which objects are written.
#pragma once

#include "device/group.h"
#include "front/amd/execute/machine.h"

namespace kloupe::amd {

/// Asks the device for the tags, and tells it that no unset bits are stored in global memory.
void prepareScreen(engine::KernelInfo &info);

/// For the accesses of one instruction to one object.
class RaceScreen {
public:
  RaceScreen(Machine &owner, const engine::abi::Object &touched, model::Access access);

  /// If not, `tag` need not be called.
  bool needsTags = false;

  /// The bytes must lie in the object.
  void tag(uint64_t offset, unsigned size) {
    const uint64_t first = offset / cellBytes, last = (offset + size - 1) / cellBytes;
    if (last >= object.size / cellBytes) [[unlikely]]
      return giveUp(machine);
    if (object.taggedPages)
      object.taggedPages[first >> engine::abi::tagPageShift] = 1;
    for (uint64_t cell = first; cell <= last; ++cell) {
      uint32_t &writer = object.writeTags[cell], &reader = object.readTags[cell];
      if (isUnordered(writer) || (writes && isUnordered(reader))) [[unlikely]]
        giveUp(machine);
      if (writes)
        writer = own;
      else if (reader >= firstOfGroup || !isUnordered(reader))
        reader = isUnordered(reader) ? several : own;
    }
  }

  static void giveUp(Machine &machine) { machine.group.reporter.runAlone(); }

  static constexpr uint64_t cellBytes = 4;

private:
  bool isUnordered(uint32_t tag) const {
    return tag >= firstOfStretch ? tag != own : tag != 0 && tag < firstOfGroup && !isLocal;
  }
  uint8_t markLocal(uint32_t id, uint8_t touches);

  Machine &machine;
  const engine::abi::Object &object;
  const bool writes;
  const bool isLocal;
  const uint32_t firstOfGroup;
  const uint32_t firstOfStretch;
  const uint32_t own;
  const uint32_t several; ///< Waves have read it in this stretch.
};

} // namespace kloupe::amd
