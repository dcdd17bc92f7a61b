#include "profile/pattern.h"

namespace kloupe::profile {

void Pattern::learn(const Rules &rules, const Request &request, bool isLocal, unsigned lanes) {
  if (active != request.active)
    for (size_t lane = 0; lane < lanes; ++lane)
      masks[lane] = -(request.active >> lane & 1);
  active = request.active;
  kind = kindOf(request, isLocal);
  const uint64_t first = firstOf(request), *addresses = request.addresses;
#pragma clang loop vectorize(assume_safety)
  for (size_t lane = 0; lane < lanes; ++lane)
    offsets[lane] = (addresses[lane] - first) & masks[lane];
  if (!isLocal || request.isAtomic())
    footprint.find(request);
  if (isLocal) {
    cost = localCost(rules, request);
  } else {
    isKnown.reset();
    toLowest = footprint.lowest - first;
  }
}

} // namespace kloupe::profile
