#include "cuda/machine/history.h"

namespace kloupe::cuda {
namespace {

using launch::Range;
using launch::RangeSet;

constexpr size_t mostUses = 4096;
/// A loop repeats its uses, and each takes the place of its like among this many before it.
constexpr size_t repeatReach = 32;

std::optional<Range> firstCommon(const RangeSet &one, const RangeSet &other) {
  auto left = one.ranges().begin();
  auto right = other.ranges().begin();
  while (left != one.ranges().end() && right != other.ranges().end()) {
    const Range common{std::max(left->begin, right->begin), std::min(left->end, right->end)};
    if (common.begin < common.end)
      return common;
    ++(left->end < right->end ? left : right);
  }
  return std::nullopt;
}

std::optional<Conflict> clash(const Use &earlier, const engine::Accessed &later) {
  const engine::Accessed &first = earlier.bytes;
  for (const RangeSet *one : {&first.written, &first.updated, &first.read}) {
    for (const RangeSet *other : {&later.written, &later.updated, &later.read}) {
      const bool isHarmless = (one == &first.read && other == &later.read) ||
                              (one == &first.updated && other == &later.updated);
      if (const std::optional<Range> common = isHarmless ? std::nullopt : firstCommon(*one, *other))
        return Conflict{&earlier, *common, one != &first.read, other != &later.read};
    }
  }
  return std::nullopt;
}

bool touchesTheSame(const engine::Accessed &one, const engine::Accessed &other) {
  return one.read == other.read && one.written == other.written && one.updated == other.updated;
}

} // namespace

std::vector<Conflict> History::conflicts(const Use &use, const Clock &known) const {
  std::vector<Conflict> found;
  for (const auto &[timeline, uses] : byTimeline) {
    for (auto earlier = uses.rbegin(); earlier != uses.rend() && !known.covers(earlier->stamp);
         ++earlier) {
      if (const std::optional<Conflict> conflict = clash(*earlier, use.bytes)) {
        found.push_back(*conflict);
        break;
      }
    }
  }
  return found;
}

bool History::add(Use use, uint64_t floor) {
  for (auto &[timeline, uses] : byTimeline)
    while (!uses.empty() && uses.front().stamp.tick <= floor)
      uses.pop_front();
  std::erase_if(byTimeline, [](const auto &entry) { return entry.second.empty(); });

  std::deque<Use> &uses = byTimeline[use.stamp.timeline];
  const auto recent = uses.end() - static_cast<ptrdiff_t>(std::min(uses.size(), repeatReach));
  const auto like = std::find_if(
      recent, uses.end(), [&](const Use &other) { return touchesTheSame(other.bytes, use.bytes); });
  if (like != uses.end())
    uses.erase(like);
  uses.push_back(std::move(use));
  if (uses.size() <= mostUses)
    return true;
  uses.pop_front();
  return false;
}

} // namespace kloupe::cuda
