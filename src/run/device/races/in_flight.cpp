#include "device/races/in_flight.h"

namespace kloupe::engine {

void restamp(const abi::Object &object, uint64_t offset, uint64_t size, Stamp from, Stamp to) {
  RaceShadow &shadow = *object.races;
  const uint64_t start = object.raceOffset + offset;
  for (size_t cell = start >> shadow.cellShift; cell << shadow.cellShift < start + size; ++cell) {
    const size_t stripe = RaceShadow::stripeOf(cell);
    std::unique_lock held(shadow.locks[stripe], std::defer_lock);
    if (!shadow.isGroupsOwn)
      held.lock();
    const auto change = [&](Stamp &slot) {
      Stamp found = std::atomic_ref(slot).load();
      if (found == from)
        std::atomic_ref(slot).compare_exchange_strong(found, to);
      if ((found & StampLayout::listBit) == 0)
        return;
      StampList &list = shadow.lists[stripe].at(found);
      std::ranges::replace(list.stamps, from, to);
      list.checkedFor = 0;
    };
    if (shadow.writes)
      change(shadow.writes.data()[cell]);
    if (shadow.reads) {
      change(shadow.reads.data()[2 * cell]);
      change(shadow.reads.data()[2 * cell + 1]);
    }
  }
}

} // namespace kloupe::engine
