#include "reduce/groups.h"

#include "kernel/geometry.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace kloupe::reduce {
namespace {

using engine::Geometry;
using launch::Size3;

/// Longer runs of groups are not thinned out one by one, or not tried at all.
constexpr uint64_t mostToThin = 64;
constexpr uint64_t mostToList = uint64_t{1} << 22;

Groups run(uint64_t first, uint64_t end) {
  Groups groups(end - first);
  std::iota(groups.begin(), groups.end(), first);
  return groups;
}

bool isRun(const Groups &groups) { return groups.back() - groups.front() + 1 == groups.size(); }

/// An expression in `d`, the dimension that a work-item function is asked about.
std::string byDimension(const std::array<std::string, 3> &values, unsigned dimensions,
                        std::string_view otherwise) {
  std::string text = "((size_t)(";
  for (unsigned axis = 0; axis < dimensions; ++axis)
    text += fmt::format("(d) == {} ? {} : ", axis, values[axis]);
  return text + std::string(otherwise) + "))";
}

std::string byDimension(const Size3 &values, unsigned dimensions, std::string_view otherwise) {
  return byDimension(
      std::array{std::to_string(values[0]), std::to_string(values[1]), std::to_string(values[2])},
      dimensions, otherwise);
}

/// The original number of the running group. Within its own macro, get_group_id is the builtin.
std::string originalNumber(const Groups &groups) {
  if (isRun(groups))
    return fmt::format("({} + get_group_id(0))", groups.front());
  std::string text = "(";
  for (size_t at = 0; at + 1 < groups.size(); ++at)
    text += fmt::format("get_group_id(0) == {} ? {} : ", at, groups[at]);
  return text + fmt::format("{})", groups.back());
}

std::string originalGroupId(const Groups &groups, const Geometry &launch) {
  const Size3 &counts = launch.counts;
  if (groups.size() == 1)
    return byDimension(launch.groupId(groups.front()), launch.dimensions, "0");
  std::string number = originalNumber(groups);
  return byDimension(
      std::array{launch.dimensions == 1 ? number : fmt::format("{} % {}", number, counts[0]),
                 fmt::format("{} / {} % {}", number, counts[0], counts[1]),
                 fmt::format("{} / {}", number, counts[0] * counts[1])},
      launch.dimensions, "0");
}

/// `inPlace`: an offset alone keeps the global ids as they were.
std::string originalAnswers(const Groups &groups, bool inPlace, const Geometry &before,
                            const Geometry &after, const Source &source) {
  std::string text;
  auto define = [&](std::string_view name, bool needed, const std::string &value) {
    if (needed)
      text += fmt::format("\n#define {}(d) {}", name, value);
  };
  auto uses = [&](std::string_view name) { return usesBuiltin(source, name); };
  unsigned dimensions = before.dimensions;
  bool movedIds = !inPlace && (uses("get_global_id") || uses("get_global_linear_id"));

  define("get_group_id", movedIds || (uses("get_group_id") && (!inPlace || groups.front() != 0)),
         originalGroupId(groups, before));
  define("get_global_id", movedIds,
         fmt::format(
             "(get_group_id(d) * {} + get_local_id(d){})",
             byDimension(before.local, dimensions, "1"),
             before.offset == Size3{} ? "" : " + " + byDimension(before.offset, dimensions, "0")));
  define("get_num_groups", uses("get_num_groups"), byDimension(before.counts, dimensions, "1"));
  define("get_global_size", uses("get_global_size"), byDimension(before.global, dimensions, "1"));
  define("get_global_offset", uses("get_global_offset") && before.offset != after.offset,
         byDimension(before.offset, dimensions, "0"));
  define("get_enqueued_local_size", uses("get_enqueued_local_size") && before.local != after.local,
         byDimension(before.local, dimensions, "1"));
  if (uses("get_global_linear_id"))
    text += fmt::format("\n#define get_global_linear_id() (get_global_id(0) - {} + {} * "
                        "(get_global_id(1) - {} + {} * (get_global_id(2) - {})))",
                        before.offset[0], before.global[0], before.offset[1], before.global[1],
                        before.offset[2]);
  return text;
}

} // namespace

std::optional<Groups> fewestGroups(Groups suspects, uint64_t total,
                                   const std::function<bool(const Groups &)> &suffices) {
  std::ranges::sort(suspects);
  suspects.erase(std::unique(suspects.begin(), suspects.end()), suspects.end());
  if (total > 1 && suffices({suspects.back()}))
    return Groups{suspects.back()};
  if (suspects.size() == total)
    return std::nullopt;
  if (suspects.size() > 1 && suffices(suspects))
    return suspects;

  // The finding needs what earlier groups did, such as counting. Look for the shortest run.
  uint64_t end = suspects.back() + 1;
  if (end > mostToList || !suffices(run(0, end)))
    return std::nullopt;
  uint64_t first = 0;
  for (uint64_t tooLate = end - 1; tooLate - first > 1;) {
    uint64_t middle = std::midpoint(first, tooLate);
    (suffices(run(middle, end)) ? first : tooLate) = middle;
  }
  Groups groups = run(first, end);
  if (Groups ends{first, end - 1}; groups.size() > 2 && suffices(ends))
    return ends;
  for (size_t at = groups.size() <= mostToThin ? groups.size() - 1 : 0; at-- > 1;) {
    Groups fewer = groups;
    fewer.erase(fewer.begin() + static_cast<ptrdiff_t>(at));
    if (suffices(fewer))
      groups = std::move(fewer);
  }
  return groups.size() < total ? std::optional(groups) : std::nullopt;
}

bool keepGroups(const Groups &groups, launch::Launch &launch, Source &source) {
  const Geometry before(launch);
  Size3 first = before.groupId(groups.front());
  Size3 size = before.shapeOf(first);
  if (std::ranges::any_of(
          groups, [&](uint64_t group) { return before.shapeOf(before.groupId(group)) != size; }))
    return false;
  bool inPlace = isRun(groups) && first[0] + groups.size() <= before.counts[0];

  launch.local = size;
  launch.global = {size[0] * groups.size(), size[1], size[2]};
  for (unsigned axis = 0; axis < 3 && inPlace; ++axis)
    launch.offset[axis] += first[axis] * before.local[axis];

  std::string macros = originalAnswers(groups, inPlace, before, Geometry(launch), source);
  if (!macros.empty()) {
    Token added{.before = "\n",
                .text = "// Only some work-groups run. They get the answers of the whole launch." +
                        macros};
    source.front().tokens.front().before = "\n\n";
    source.insert(source.begin(), Item{{added}});
  }
  return true;
}

} // namespace kloupe::reduce
