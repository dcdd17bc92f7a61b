// The common case of vector memory: every lane moves whole, aligned dwords that are set, within one
// object. One test of the lowest and the highest address then stands for all lanes. Whenever an
// instruction meets anything else, it has done nothing yet, and takes the way of transfer.cpp.
#include "front/amd/execute/tally.h"
#include "front/amd/execute/waits.h"
#include "front/amd/memory/place.h"
#include "front/amd/memory/race_screen.h"
#include "front/amd/memory/transfer.h"

namespace kloupe::amd {
namespace {

using Addressing = Transfer::Addressing;
using model::Access;

template <unsigned lanes, unsigned words>
class Row { // NOLINT(cppcoreguidelines-pro-type-member-init)
public:
  [[gnu::always_inline]] Row(Machine &owner, const Step &step)
      : machine(owner), transfer(step.transfer), exec(owner.exec()),
        parts(transfer.pairStride != 0 ? 2 : 1),
        alignment(transfer.addressing == Addressing::Local && owner.target.generation <= 8
                      ? std::bit_ceil(size)
                      : 4) {}

  /// Whether the shortcut applies.
  [[gnu::always_inline]] bool plan(int32_t offset) {
    if (exec == 0 || (exec >> machine.lastLane) > 1 || !findDistances())
      return false;
    for (unsigned part = 0; part < parts; ++part) {
      if (offsetOf(transfer, offset, part) % alignment != 0 ||
          !findPlace(machine, transfer.addressing == Addressing::Local, transfer.access,
                     lowest + offsetOf(transfer, offset, part), span, places[part]) ||
          (transfer.access != Access::Load && !isSet(transfer.data[part])) ||
          (transfer.access != Access::Store && !holdsValues(places[part])))
        return false;
    }
    return transfer.access != Access::Store || ascends();
  }

  [[gnu::always_inline]] void run() {
    for (unsigned part = 0; part < parts; ++part) {
      const Place &place = places[part];
      if (machine.tallies)
        tally(place.object->address + place.offset);
      if (place.needsScreen)
        if (const RaceScreen screen(machine, *place.object, transfer.access); screen.needsTags)
          tag(screen, place.offset);
      if (transfer.access == Access::Load)
        load(place, machine.vectors + transfer.result.index + part * words);
      else if (transfer.access == Access::Store)
        store(place, machine.vectors + transfer.data[part].index);
      else
        update(place);
    }
  }

private:
  static constexpr unsigned size = 4 * words;
  /// Up to this, it is quicker to go over all of a span than over each lane's part of it.
  static constexpr uint64_t shortSpan = uint64_t{4} * lanes * size;
  static_assert(shortSpan <= RaceScreen::mostBytes);

  [[gnu::always_inline]] void tally(uint64_t address) const {
    std::array<uint64_t, lanes> addresses; // NOLINT(cppcoreguidelines-pro-type-member-init)
    for (size_t lane = 0; lane < lanes; ++lane)
      addresses[lane] = address + distances[lane];
    countAccess(machine, machine.current->index, exec, addresses.data());
  }

  [[gnu::always_inline]] void tag(const RaceScreen &screen, uint64_t offset) const {
    const bool hasNoGaps = span == uint64_t{size} * std::popcount(exec) && ascends();
    if (hasNoGaps || (screen.isUnwritten && span <= shortSpan))
      return screen.tag(offset, span);
    for (LaneMask rest = exec; rest != 0; rest &= rest - 1)
      screen.tag(offset + distances[std::countr_zero(rest)], size);
  }

  [[gnu::always_inline]] bool isSet(const Operand &registers) const {
    LaneMask unset = 0;
    for (unsigned word = 0; word < registers.count; ++word)
      unset |= machine.vectors[registers.index + word].unsetLanes;
    return (unset & exec) == 0;
  }

  /// Lanes that are off get the value of the first that is on.
  [[gnu::always_inline]] const uint32_t *filled(unsigned word, Lanes &copy) const {
    const Lanes &all = machine.vectors[transfer.address.index + word].lanes;
    if (exec == lowBits(lanes))
      return all.data();
    std::fill_n(copy.begin(), lanes, all[std::countr_zero(exec)]);
    merge(copy.data(), all.data(), exec);
    return copy.data();
  }

  [[gnu::always_inline]] bool findDistances() {
    const ScalarValue base = machine.readScalar(transfer.base);
    Lanes copy; // NOLINT(cppcoreguidelines-pro-type-member-init)
    const uint32_t *low = filled(0, copy);
    uint32_t least = UINT32_MAX, most = 0, faults = 0;
    for (unsigned lane = 0; lane < lanes; ++lane) {
      least = std::min(least, low[lane]);
      most = std::max(most, low[lane]);
      faults |= low[lane];
    }
    faults &= alignment - 1;
    for (unsigned lane = 0; lane < lanes; ++lane)
      distances[lane] = low[lane] - least;
    lowest = base.bits + least;
    span = uint64_t{most} - least + size;
    if (transfer.address.count > 1) {
      const uint32_t *high = filled(1, copy);
      for (unsigned lane = 0; lane < lanes; ++lane)
        faults |= high[lane] ^ high[0];
      lowest += uint64_t{high[0]} << 32;
    }
    return faults == 0 && base.unset == 0 && isSet(transfer.address);
  }

  [[gnu::always_inline]] bool holdsValues(const Place &place) const {
    if (!place.mayBeUnset)
      return true;
    const uint8_t *unset = place.object->unset + place.offset;
    uint32_t any = 0;
    if (span <= shortSpan)
      for (uint64_t at = 0; at < span; at += 4)
        any |= wordAt(unset + at);
    if (span <= shortSpan && any == 0)
      return true;
    any = 0;
    for (unsigned lane = 0; lane < lanes; ++lane)
      for (size_t word = 0; word < words; ++word)
        any |= wordAt(unset + distances[lane] + 4 * word);
    return any == 0;
  }

  /// If so, no two lanes store in one place.
  [[gnu::always_inline]] bool ascends() const {
    uint32_t overlaps = 0;
    if (exec == lowBits(lanes) && span <= INT32_MAX) {
      for (unsigned lane = 1; lane < lanes; ++lane)
        overlaps += distances[lane] < distances[lane - 1] + size;
      return overlaps == 0;
    }
    uint64_t end = 0;
    forEachLane(exec, [&](unsigned lane) {
      overlaps += distances[lane] < end;
      end = uint64_t{distances[lane]} + size;
    });
    return overlaps == 0;
  }

  [[gnu::always_inline]] void load(const Place &place, VectorRegister *result) const {
    const uint8_t *bytes = place.object->data + place.offset;
    auto loadLane = [&](unsigned lane) {
      const uint8_t *from = bytes + distances[lane];
      for (size_t word = 0; word < words; ++word)
        result[word].lanes[lane] = wordAt(from + 4 * word);
    };
    if (exec == lowBits(lanes))
      forAllLanes(lanes, loadLane);
    else
      forEachLane(exec, loadLane);
    for (unsigned word = 0; word < words; ++word)
      result[word].unsetLanes &= ~exec;
  }

  [[gnu::always_inline]] void store(const Place &place, const VectorRegister *source) const {
    uint8_t *bytes = place.object->data + place.offset;
    uint32_t changed = 0;
    forEachLane(exec, [&](unsigned lane) {
      uint8_t *to = bytes + distances[lane];
      for (size_t word = 0; word < words; ++word) {
        changed |= wordAt(to + 4 * word) ^ source[word].lanes[lane];
        std::memcpy(to + 4 * word, &source[word].lanes[lane], 4);
      }
    });
    machine.group.context.changes += changed != 0;
    if (uint8_t *unset = place.object->unset; place.mayBeUnset)
      forEachLane(exec, [&](unsigned lane) {
        std::memset(unset + place.offset + distances[lane], 0, size);
      });
  }

  /// An atomic sum that gives no result.
  [[gnu::always_inline]] void update(const Place &place) const {
    uint8_t *bytes = place.object->data + place.offset;
    const Lanes &addends = machine.vectors[transfer.data[0].index].lanes;
    const bool isShared = transfer.addressing != Addressing::Local;
    uint32_t changed = 0;
    forEachLane(exec, [&](unsigned lane) {
      uint32_t &sum = *reinterpret_cast<uint32_t *>(bytes + distances[lane]);
      changed |= addends[lane];
      if (isShared)
        std::atomic_ref(sum).fetch_add(addends[lane]);
      else
        sum += addends[lane];
    });
    machine.group.context.changes += changed != 0;
  }

  Machine &machine;
  const Transfer &transfer;
  const LaneMask exec;
  const unsigned parts;
  const unsigned alignment;
  uint64_t lowest; ///< Of the addresses, without the instruction's offset.
  uint64_t span;   ///< From there to the end of the highest access.
  Lanes distances; ///< Of each lane's address from the lowest.
  std::array<Place, 2> places;
};

template <unsigned lanes, unsigned words>
[[gnu::always_inline]] inline void runRow(Machine &machine, const Step &step) {
  Row<lanes, words> row(machine, step);
  if (!row.plan(step.operands->memory.offset))
    return runVectorTransfer(machine, step);
  row.run();
  machine.wave.hasLoaded |= step.transfer.access != Access::Store;
  issue(machine, step, machine.exec());
}

template <unsigned lanes> decltype(Step::run) shortcutFor(unsigned words) {
  return std::array{Widest<runRow<lanes, 1>>::choose(), Widest<runRow<lanes, 2>>::choose(),
                    Widest<runRow<lanes, 3>>::choose(), Widest<runRow<lanes, 4>>::choose()}
      .at(words - 1);
}

bool hasShortcut(const Transfer &transfer) {
  if (!movesDwords(transfer))
    return false;
  if (transfer.access != Access::Atomic)
    return transfer.access == Access::Store || transfer.result;
  return transfer.atomic == AtomicKind::Add && transfer.element == Transfer::Element::Unsigned &&
         transfer.bytes == 4 && !transfer.result;
}

} // namespace

decltype(Step::run) chooseVectorTransfer(const Transfer &transfer, const Target &target) {
  if (!hasShortcut(transfer))
    return runVectorTransfer;
  return target.lanes == 32 ? shortcutFor<32>(transfer.bytes / 4)
                            : shortcutFor<64>(transfer.bytes / 4);
}

} // namespace kloupe::amd
