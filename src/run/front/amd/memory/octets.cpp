#include "front/amd/memory/octets.h"

#include "front/amd/execute/links.h"
#include "front/amd/execute/tally.h"
#include "front/amd/execute/waits.h"
#include "front/amd/memory/place.h"
#include "front/amd/memory/race_screen.h"

namespace kloupe::amd {
namespace {

using model::Access;
using Octet [[gnu::vector_size(32)]] = uint32_t;

enum class Form : uint8_t { Local, LocalPair, Based, Wide };

/// What Link::sources hold. Its constants are the offsets of the two parts, and its bit is set if
/// the next link is a load like it from the same addresses, as in an unrolled loop.
enum Source : uint8_t { Address, Base, Data };

[[gnu::always_inline]] inline bool isZero(const Octet &words) {
  uint32_t any = 0;
  for (unsigned lane = 0; lane < 8; ++lane)
    any |= words[lane];
  return any == 0;
}

/// `isSpread` is for eight dwords in each octet, and `counts` for a profile.
template <unsigned lanes, Access access, Form form, bool counts, bool isSpread>
class Octets { // NOLINT(cppcoreguidelines-pro-type-member-init)
public:
  /// Gives the first link that it has not run.
  [[gnu::always_inline]] const Link *run(const Link *link, Wave &wave, Machine &machine) {
    if (!findDistances(*link, wave))
      return link;
    Reach reach;
    do {
      if (access == Access::Load &&
          (reach.covers(*link) || (reach = findReach(*link, machine)).covers(*link))) {
#pragma unroll
        for (unsigned part = 0; part < parts; ++part) {
          const int64_t offset = link->constants[part] - reach.least;
          tally(*link, machine, reach.address + offset);
          load(reach.bytes + offset, vectorAt(wave, link->result)[part]);
        }
      } else if (!move(*link, wave, machine)) {
        break;
      }
    } while ((link++)->bit && isLocal);
    return link;
  }

private:
  static constexpr size_t count = lanes / 8, size = isSpread ? sizeof(Octet) : 4;
  static constexpr unsigned parts = form == Form::LocalPair ? 2 : 1;
  static constexpr bool isLocal = form <= Form::LocalPair;

  /// The offsets at which a load needs no check at all.
  struct Reach {
    int64_t least = 0;
    uint64_t width = 0;
    const uint8_t *bytes = nullptr; ///< Where the lowest address leads with the least offset.
    uint64_t address = 0;           ///< The same place, as the device names it.

    [[gnu::always_inline]] bool covers(const Link &link) const {
      return static_cast<uint64_t>(link.constants[0] - least) < width &&
             static_cast<uint64_t>(link.constants[parts - 1] - least) < width;
    }
  };

  [[gnu::always_inline]] Reach findReach(const Link &link, Machine &machine) const {
    machine.current = &machine.steps[link.step];
    Place place; // NOLINT(cppcoreguidelines-pro-type-member-init)
    if (!findPlace(machine, isLocal, access, lowest + link.constants[0], span, place) ||
        place.needsScreen || place.mayBeUnset)
      return {};
    const int64_t least = link.constants[0] - static_cast<int64_t>(place.offset);
    if (isLocal && !isWithinLimit(machine, lowest + least + place.object->size))
      return {};
    return {least, place.object->size - span + 1, place.object->data, place.object->address};
  }

  [[gnu::always_inline]] bool move(const Link &link, Wave &wave, Machine &machine) const {
    machine.current = &machine.steps[link.step];
    std::array<Place, parts> places; // NOLINT(cppcoreguidelines-pro-type-member-init)
#pragma unroll
    for (unsigned part = 0; part < parts; ++part)
      if (!findPlace(machine, isLocal, access, lowest + link.constants[part], span, places[part]) ||
          !(access == Access::Load ? holdsValues(places[part])
                                   : vectorAt(wave, link.sources[Data + part])->unsetLanes == 0))
        return false;
#pragma unroll
    for (unsigned part = 0; part < parts; ++part) {
      tally(link, machine, places[part].object->address + places[part].offset);
      if (places[part].needsScreen)
        tag(machine, places[part]);
      if constexpr (access == Access::Load)
        load(places[part].object->data + places[part].offset, vectorAt(wave, link.result)[part]);
      else
        store(machine, places[part], *vectorAt(wave, link.sources[Data + part]));
    }
    return true;
  }

  [[gnu::always_inline]] void tally(const Link &link, const Machine &machine,
                                    uint64_t address) const {
    if constexpr (counts) {
      std::array<uint64_t, lanes> addresses; // NOLINT(cppcoreguidelines-pro-type-member-init)
#pragma unroll
      for (size_t lane = 0; lane < lanes; ++lane)
        addresses[lane] = address + distances[lane / 8] + (isSpread ? lane % 8 * 4 : 0);
      countAccess(machine, link.step, lowBits(lanes), addresses.data());
    }
  }

  [[gnu::always_inline]] void tag(Machine &machine, const Place &place) const {
    const RaceScreen screen(machine, *place.object, access);
    if (!screen.needsTags)
      return;
    if (span <= count * size && (screen.isUnwritten || hasNoGaps()))
      return screen.tag(place.offset, span);
    for (const uint32_t distance : distances)
      screen.tag(place.offset + distance, size);
  }

  [[gnu::always_inline]] bool hasNoGaps() const {
    uint32_t strays = 0;
    for (size_t octet = 0; octet < count; ++octet)
      strays |= distances[octet] ^ octet * size;
    return strays == 0;
  }

  [[gnu::always_inline]] bool findDistances(const Link &link, Wave &wave) {
    const VectorRegister *address = vectorAt(wave, link.sources[Address]);
    const Lanes &low = address[0].lanes;
    const Octet steps = isSpread ? Octet{0, 4, 8, 12, 16, 20, 24, 28} : Octet{};
    Octet strays{}, words{};
    for (size_t octet = 0; octet < count; ++octet) {
      std::memcpy(&words, &low[8 * octet], sizeof words);
      strays |= ((words - steps) ^ low[8 * octet]) | (words & 3);
    }
    uint64_t faults = address[0].unsetLanes;
    lowest = 0;
    if constexpr (form == Form::Based) {
      faults |= scalarAt<64>(wave.scalarUnset, link.sources[Base]);
      lowest = scalarAt<64>(wave.scalars, link.sources[Base]);
    } else if constexpr (form == Form::Wide) {
      const Lanes &high = address[1].lanes;
      for (size_t octet = 0; octet < count; ++octet) {
        std::memcpy(&words, &high[8 * octet], sizeof words);
        strays |= words ^ high[0];
      }
      faults |= address[1].unsetLanes;
      lowest = uint64_t{high[0]} << 32;
    }
    uint32_t least = low[0], most = low[0];
#pragma unroll
    for (size_t octet = 1; octet < count; ++octet) {
      const uint32_t first = low[8 * octet];
      faults |= access == Access::Store && first < most + size;
      least = std::min(least, first);
      most = std::max(most, first);
    }
#pragma unroll
    for (size_t octet = 0; octet < count; ++octet)
      distances[octet] = low[8 * octet] - least;
    lowest += least;
    span = uint64_t{most} - least + size;
    return isZero(strays) && faults == 0 && most <= UINT32_MAX - size;
  }

  [[gnu::always_inline]] bool holdsValues(const Place &place) const {
    if (!place.mayBeUnset)
      return true;
    Octet any{}, words{};
    for (const uint32_t distance : distances) {
      std::memcpy(&words, place.object->unset + place.offset + distance, size);
      any |= words;
    }
    return isZero(any);
  }

  [[gnu::always_inline]] void load(const uint8_t *bytes, VectorRegister &result) const {
#pragma unroll
    for (size_t octet = 0; octet < count; ++octet) {
      Octet words = Octet{} + wordAt(bytes + distances[octet]);
      if constexpr (isSpread)
        std::memcpy(&words, bytes + distances[octet], sizeof words);
      std::memcpy(&result.lanes[8 * octet], &words, sizeof words);
    }
    result.unsetLanes = 0;
  }

  [[gnu::always_inline]] void store(Machine &machine, const Place &place,
                                    const VectorRegister &source) const {
    uint8_t *bytes = place.object->data + place.offset;
    Octet changed{}, old{}, words{};
#pragma unroll
    for (size_t octet = 0; octet < count; ++octet) {
      std::memcpy(&old, bytes + distances[octet], sizeof old);
      std::memcpy(&words, &source.lanes[8 * octet], sizeof words);
      std::memcpy(bytes + distances[octet], &words, sizeof words);
      changed |= old ^ words;
    }
    machine.group.context.changes += !isZero(changed);
    if (uint8_t *unset = place.object->unset; place.mayBeUnset)
      for (const uint32_t distance : distances)
        std::memset(unset + place.offset + distance, 0, sizeof(Octet));
  }

  uint64_t lowest;
  uint64_t span;
  std::array<uint32_t, count> distances;
};

template <unsigned lanes, Access access, Form form, bool counts>
KLOUPE_WIDE const Link *runOctets(const Link *link, Wave &wave, LaneMask exec, Machine &machine) {
  const Lanes &address = vectorAt(wave, link->sources[Address])->lanes;
  const Link *next = link;
  if (machine.lastLane == lanes - 1)
    next = access == Access::Store || address[1] != address[0]
               ? Octets<lanes, access, form, counts, true>().run(link, wave, machine)
               : Octets<lanes, Access::Load, form, counts, false>().run(link, wave, machine);
  if (next == link) [[unlikely]]
    [[clang::musttail]] return links::call(link, wave, exec, machine);
  if constexpr (access == Access::Load)
    wave.hasLoaded = true;
  // Where waits are followed, a guard stands between any two loads.
  issue(machine, machine.steps[link->step], exec);
  KLOUPE_FOLLOW(next);
}

template <unsigned lanes, Access access, bool counts>
constexpr std::array<LinkRun, 4> byForm{runOctets<lanes, access, Form::Local, counts>,
                                        runOctets<lanes, access, Form::LocalPair, counts>,
                                        runOctets<lanes, access, Form::Based, counts>,
                                        runOctets<lanes, access, Form::Wide, counts>};

template <unsigned lanes> const std::array<LinkRun, 4> &runsFor(bool loads, bool counts) {
  if (counts)
    return loads ? byForm<lanes, Access::Load, true> : byForm<lanes, Access::Store, true>;
  return loads ? byForm<lanes, Access::Load, false> : byForm<lanes, Access::Store, false>;
}

} // namespace

void linkOctets(const Step &step, const Target &target, bool counts, std::span<Link> chain) {
  Link &link = chain.back();
  const Transfer &transfer = step.transfer;
  const bool loads = transfer.access == Access::Load && transfer.result.isVector();
  const bool stores = transfer.access == Access::Store && transfer.data[0].isVector();
  const bool isLocal = transfer.addressing == Transfer::Addressing::Local;
  const bool isBased = transfer.base.isScalar() && transfer.base.count == 2;
  if (!hasAvx2() || !movesDwords(transfer) || transfer.bytes != 4 ||
      offsetOf(transfer, step.operands->memory.offset, 0) % 4 != 0 || !(loads || stores) ||
      (!isLocal && isBased == (transfer.address.count == 2)))
    return;
  const Form form = !isLocal                   ? (isBased ? Form::Based : Form::Wide)
                    : transfer.pairStride != 0 ? Form::LocalPair
                                               : Form::Local;
  link.run = (target.lanes == 32 ? runsFor<32>(loads, counts) : runsFor<64>(loads, counts))
                 .at(static_cast<size_t>(form));
  link.sources = {Link::offsetOf(transfer.address.index), transfer.base.index,
                  Link::offsetOf(transfer.data[0].index), Link::offsetOf(transfer.data[1].index)};
  link.result = Link::offsetOf(transfer.result.index);
  for (unsigned part = 0; part < 2; ++part)
    link.constants.at(part) = offsetOf(transfer, step.operands->memory.offset, part);
  if (chain.size() < 2 || !isLocal || !loads)
    return;
  Link &before = chain[chain.size() - 2];
  const uint16_t address = link.sources[Address];
  if (before.run == link.run && before.sources[Address] == address && before.result != address &&
      (form == Form::Local || before.result != Link::offsetOf(transfer.address.index - 1)))
    before.bit = true;
}

} // namespace kloupe::amd
