#include "profile/pattern.h"

namespace kloupe::profile {

void Pattern::learn(const Rules &rules, const Request &request, bool isLocal, unsigned lanes) {
  if (active != request.active)
    for (size_t lane = 0; lane < lanes; ++lane)
      masks[lane] = request.active >> lane & 1 ? -1 : 0;
  active = request.active;
  const uint64_t first = firstOf(request), *addresses = request.addresses;
  uint64_t lost = 0;
  for (size_t lane = 0; lane < lanes; ++lane) {
    const uint64_t offset = addresses[lane] - first;
    offsets[lane] = static_cast<int32_t>(offset);
    lost |= (offset - offsets[lane]) & masks[lane];
  }
  kind = lost == 0 ? kindOf(request, isLocal) : 0;
  if (request.isAtomic())
    contending = contendingLanes(request);
  if (isLocal) {
    cost = localCost(rules, request);
  } else {
    footprint.find(request);
    isKnown.reset();
    toLowest = footprint.lowest - first;
  }
}

} // namespace kloupe::profile
