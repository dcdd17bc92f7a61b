// The race check of the quick form. It names no race: it only proves that there is none, or gives
// up, and then the launch starts again with the device's exact check.
//
// Each dword has a tag for its last writer and one for its readers. A tag names a wave and the
// stretch between two barriers, so two accesses are ordered if their tags are equal, or of
// different stretches of one group. Tags::collidesWith compares the threads.
//
// Most reads are of memory that nothing writes: in the whole launch, or for LDS in that stretch.
// They leave no tag, and only mark their object, so that a write to it gives up. The first group of
// each thread always leaves tags, to show which objects are written. For LDS the first wave does,
// unless no write can be reached in the stretch.
#pragma once

#include "device/group.h"
#include "front/amd/execute/machine.h"

namespace kloupe::amd {

/// Asks the device for the tags, and tells it that no unset bits are stored in global memory.
void prepareScreen(engine::KernelInfo &info, const launch::Size3 &groupSize);

/// For the accesses of one instruction to one object.
class RaceScreen {
public:
  RaceScreen(Machine &owner, const engine::abi::Object &touched, model::Access access);

  /// If not, `tag` need not be called.
  bool needsTags = false;
  /// Nothing has written the object so far, so it does no harm to tag more than is read.
  bool isUnwritten = false;

  /// The bytes must lie in the object, and be at most `mostBytes`.
  [[gnu::always_inline]] void tag(uint64_t offset, uint64_t size) const {
    const uint64_t first = offset / cellBytes, end = (offset + size + cellBytes - 1) / cellBytes;
    if (end > object.size / cellBytes) [[unlikely]]
      return giveUp(machine);
    if (uint32_t *pages = object.taggedPages)
      pages[first >> engine::abi::tagPageShift] = pages[(end - 1) >> engine::abi::tagPageShift] = 1;
    const uint64_t rest = first + (end - first) / 8 * 8;
    if ((first != rest && !tagCells<8>(first, rest)) || (rest != end && !tagCells<1>(rest, end)))
        [[unlikely]]
      giveUp(machine);
  }

  static void giveUp(Machine &machine) { machine.group.reporter.runAlone(); }

  static constexpr uint64_t cellBytes = 4, mostBytes = cellBytes << engine::abi::tagPageShift;

private:
  /// Tags grow from one stretch to the next, and from one group of a thread to the next.
  struct Stretch {
    uint32_t endOfOthers; ///< Tags from 1 to below this are of other groups that matter.
    uint32_t first;
    uint32_t own;
    uint32_t several; ///< Waves have read it in this stretch.
  };

  /// Gives whether the access is ordered after all that it may race with.
  template <unsigned count>
  [[gnu::always_inline]] bool tagCells(uint64_t cell, uint64_t end) const {
    using Cells [[gnu::vector_size(sizeof(uint32_t) * count)]] = uint32_t;
    const auto [endOfOthers, first, own, several] = stretch;
    uint32_t *const writeTags = object.writeTags, *const readTags = object.readTags;
    // Of the tags that matter: the least, where none is the greatest, and the latest of another
    // wave.
    Cells least = ~Cells{}, latest{};
    auto note = [&](const Cells &tags) __attribute__((always_inline)) {
      least = tags - 1 < least ? tags - 1 : least;
      const Cells others = tags & Cells(tags != own);
      latest = others > latest ? others : latest;
    };
    Cells writer{}, reader{};
    const Cells owns = Cells{} + own;
    const bool isWrite = writes;
    do {
      std::memcpy(&writer, writeTags + cell, sizeof writer);
      std::memcpy(&reader, readTags + cell, sizeof reader);
      note(writer);
      if (isWrite) {
        note(reader);
        std::memcpy(writeTags + cell, &owns, sizeof owns);
      } else {
        const Cells byGroup = ((reader >= first) & (reader != own)) ? Cells{} + several : owns;
        reader = reader - 1 < endOfOthers - 1 ? reader : byGroup;
        std::memcpy(readTags + cell, &reader, sizeof reader);
      }
    } while ((cell += count) < end);
    const auto doubts = Cells((least < endOfOthers - 1) | (latest >= first));
    uint32_t any = 0;
    for (unsigned index = 0; index < count; ++index)
      any |= doubts[index];
    return any == 0;
  }

  uint8_t markLocal(uint32_t id, uint8_t touches);

  Machine &machine;
  const engine::abi::Object &object;
  const bool writes;
  Stretch stretch{};
};

} // namespace kloupe::amd
