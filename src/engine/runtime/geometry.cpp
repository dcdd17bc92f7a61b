#include "engine/runtime/geometry.h"

#include <algorithm>

namespace kloupe::engine {
namespace {

using launch::Size3;

constexpr uint64_t maxGroupSize = 16384;
constexpr uint64_t maxWorkItems = uint64_t{1} << 48;
constexpr uint64_t preferredGroupSize = 256;

Size3 chooseLocalSize(const Size3 &global) {
  Size3 local{};
  uint64_t room = preferredGroupSize;
  for (size_t axis = 0; axis < 3; ++axis) {
    local[axis] = std::clamp<uint64_t>(global[axis], 1, room);
    while (global[axis] % local[axis] != 0)
      --local[axis];
    room /= local[axis];
  }
  return local;
}

bool productExceeds(const Size3 &size, uint64_t limit) {
  return static_cast<long double>(size[0]) * size[1] * size[2] > limit;
}

std::string spell(const Size3 &size, unsigned dimensions) {
  std::string text = fmt::format("[{}", size[0]);
  for (unsigned axis = 1; axis < dimensions; ++axis)
    text += fmt::format(", {}", size[axis]);
  return text + "]";
}

Size3 unflatten(uint64_t index, const Size3 &shape) {
  return {index % shape[0], index / shape[0] % shape[1], index / shape[0] / shape[1]};
}

} // namespace

Geometry::Geometry(const launch::Launch &launch, const Signature &signature)
    : dimensions(launch.dimensions), global(launch.global), offset(launch.offset) {
  const std::optional<Size3> &required = signature.requiredLocalSize;
  local = launch.local.value_or(required.value_or(chooseLocalSize(global)));
  const auto refuse = [&](const std::string &problem) {
    fail("the local size {} {}\n  the kernel is {}", spell(local, dimensions), problem,
         signature.describe());
  };
  if (required && local != *required)
    refuse(fmt::format("is not the kernel's reqd_work_group_size, {}", spell(*required, 3)));
  if (std::ranges::count(local, 0) != 0 || productExceeds(local, maxGroupSize))
    refuse(fmt::format("must make groups of 1 to {} work-items", maxGroupSize));
  if (productExceeds(global, maxWorkItems))
    fail("the global size {} makes more than 2^48 work-items", spell(global, dimensions));

  for (size_t axis = 0; axis < 3; ++axis) {
    const bool divides = global[axis] % local[axis] == 0;
    if (!divides && signature.uniformGroups)
      refuse(fmt::format("does not divide the global size {}, which takes -cl-std=CL2.0 or later",
                         spell(global, dimensions)));
    counts[axis] = global[axis] / local[axis] + (divides ? 0 : 1);
    groups *= counts[axis];
    groupSize *= local[axis];
  }
}

Size3 Geometry::groupId(uint64_t group) const { return unflatten(group, counts); }

Size3 Geometry::shapeOf(const Size3 &id) const {
  Size3 shape{};
  for (size_t axis = 0; axis < 3; ++axis)
    shape[axis] = std::min(local[axis], global[axis] - id[axis] * local[axis]);
  return shape;
}

WorkItem Geometry::workItem(uint64_t group, uint32_t item) const {
  WorkItem ids{.group = groupId(group), .dimensions = dimensions};
  ids.local = unflatten(item, shapeOf(ids.group));
  for (size_t axis = 0; axis < 3; ++axis)
    ids.global[axis] = offset[axis] + ids.group[axis] * local[axis] + ids.local[axis];
  return ids;
}

} // namespace kloupe::engine
