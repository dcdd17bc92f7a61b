// Accesses that go on after the instruction that starts them. Until one has ended, its stamp is
// that of a copy, after which nothing is ordered.
#pragma once

#include "device/group.h"

namespace kloupe::engine {

/// Changes one stamp into another, wherever the cells of these bytes hold it.
void restamp(const abi::Object &object, uint64_t offset, uint64_t size, Stamp from, Stamp to);

/// A service that leaves accesses in flight, and reports those that run into them.
class AsyncService : public Service {
public:
  bool ordersMemory() const final { return true; }
  /// The race's first access is in flight, and its second is that of the current work-item.
  virtual void reportUnawaited(Group &group, const abi::Object &object, const Race &race) const = 0;
};

} // namespace kloupe::engine
