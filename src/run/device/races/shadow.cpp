#include "device/races/shadow.h"

#include <bit>

namespace kloupe::engine {

uint64_t RaceShadow::bytesFor(uint64_t size, const Usage &usage) {
  const unsigned stamps = (usage.written ? 1 : 0) + (usage.read ? 2 : 0) + (usage.atomic ? 2 : 0);
  const bool canRace = usage.written || (usage.atomic && usage.read);
  return canRace ? size / usage.granule * stamps * sizeof(Stamp) : 0;
}

std::unique_ptr<RaceShadow> RaceShadow::create(uint64_t size, const Usage &usage, bool isLocal,
                                               bool isGroupsOwn, const Synchrony &synchrony) {
  const Scope everyone = !isLocal ? Scope::Device : isGroupsOwn ? Scope::Group : Scope::Cluster;
  const bool atomicsConflict = usage.atomic && synchrony.narrowestAtomic < everyone;
  const bool canRace = usage.written || (usage.atomic && usage.read) || atomicsConflict;
  if (!canRace && !(usage.atomic && synchrony.releases))
    return nullptr;
  auto shadow = std::make_unique<RaceShadow>();
  shadow->cellShift = std::countr_zero(usage.granule);
  shadow->isGroupsOwn = isGroupsOwn;
  shadow->listsReads = synchrony.isFine;
  shadow->listsAtomics = synchrony.isFine || synchrony.mixesAtomics;
  shadow->atomicsConflict = atomicsConflict;
  const uint64_t cells = (size >> shadow->cellShift) + 1;
  if (usage.written)
    shadow->writes = Zeroed<Stamp>(cells);
  if (canRace && usage.read)
    shadow->reads = Zeroed<Stamp>(2 * cells);
  if (canRace && usage.atomic)
    shadow->atomics = Zeroed<Stamp>(2 * cells);
  return shadow;
}

void RaceShadow::clear() {
  for (const Zeroed<Stamp> *slots : {&writes, &reads, &atomics})
    std::ranges::fill(slots->bytes(), 0);
  lists = {};
}

Stamp RaceShadow::Lists::add(std::vector<Stamp> first) {
  if (unused.empty()) {
    unused.push_back(all.size());
    all.emplace_back();
  }
  const size_t number = unused.back();
  unused.pop_back();
  stamps += first.size();
  all[number] = {std::move(first)};
  return StampLayout::listBit | number;
}

void RaceShadow::Lists::remove(Stamp slot) {
  stamps -= at(slot).stamps.size();
  at(slot) = {};
  unused.push_back(slot & ~StampLayout::listBit);
}

} // namespace kloupe::engine
