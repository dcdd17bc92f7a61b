#include "launch/range_set.h"

#include <algorithm>

namespace kloupe::launch {

RangeSet RangeSet::whole(uint64_t size) {
  RangeSet set;
  set.add({0, size});
  return set;
}

void RangeSet::add(Range range) {
  if (range.begin >= range.end)
    return;
  if (sorted.empty() || sorted.back().end < range.begin) {
    sorted.push_back(range);
    return;
  }
  auto first = std::ranges::lower_bound(sorted, range.begin, {}, &Range::end);
  auto last = std::ranges::upper_bound(sorted, range.end, {}, &Range::begin);
  if (first == last) {
    sorted.insert(first, range);
    return;
  }
  *first = {std::min(range.begin, first->begin), std::max(range.end, std::prev(last)->end)};
  sorted.erase(first + 1, last);
}

bool RangeSet::covers(Range range) const {
  if (range.begin >= range.end)
    return true;
  auto holder = std::ranges::upper_bound(sorted, range.begin, {}, &Range::end);
  return holder != sorted.end() && holder->begin <= range.begin && range.end <= holder->end;
}

RangeSet RangeSet::slice(Range window) const {
  RangeSet part;
  auto range = std::ranges::upper_bound(sorted, window.begin, {}, &Range::end);
  for (; range != sorted.end() && range->begin < window.end; ++range)
    part.add({std::max(range->begin, window.begin) - window.begin,
              std::min(range->end, window.end) - window.begin});
  return part;
}

void RangeSet::add(const RangeSet &other, uint64_t shift) {
  RangeSet merged;
  auto mine = sorted.begin();
  for (const Range &range : other.sorted) {
    for (; mine != sorted.end() && mine->begin < range.begin + shift; ++mine)
      merged.add(*mine);
    merged.add({range.begin + shift, range.end + shift});
  }
  for (; mine != sorted.end(); ++mine)
    merged.add(*mine);
  *this = std::move(merged);
}

} // namespace kloupe::launch
