#include "kernel/geometry.h"

#include "kernel/limits.h"

#include <algorithm>

namespace kloupe::engine {
namespace {

using launch::Size3;

constexpr uint64_t preferredGroupSize = 256;
/// On every NVIDIA GPU.
constexpr uint64_t mostThreadsInBlock = 1024;
constexpr uint64_t deepestBlock = 64;

Size3 chooseLocalSize(const Size3 &global, const Signature &signature) {
  Size3 local{};
  uint64_t room =
      std::clamp<uint64_t>(signature.mostGroupSize.value_or(UINT64_MAX), 1, preferredGroupSize);
  for (size_t axis = 0; axis < 3; ++axis) {
    if (axis == 2 && signature.terms == findings::Terms::Cuda)
      room = std::min(room, deepestBlock);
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

void checkGroupSize(const Size3 &local, unsigned dimensions) {
  if (std::ranges::count(local, 0) != 0 || productExceeds(local, limits::groupSize))
    fail("the local size {} must make groups of 1 to {} work-items", spell(local, dimensions),
         limits::groupSize);
}

} // namespace

void checkSize(const launch::Launch &launch) {
  if (launch.local)
    checkGroupSize(*launch.local, launch.dimensions);
  if (productExceeds(launch.global, limits::workItems))
    fail("the global size {} makes more than 2^{} work-items",
         spell(launch.global, launch.dimensions), std::countr_zero(limits::workItems));
  uint64_t room = limits::localBytes;
  for (size_t index = 0; index < launch.arguments.size(); ++index) {
    const auto *local = std::get_if<launch::LocalArgument>(&launch.arguments[index]);
    if (local && local->size > room)
      fail("args[{}]: the engine does not support more than {} MiB of local memory in a work-group",
           index, limits::localBytes >> 20);
    room -= local ? local->size : 0;
  }
}

Geometry::Geometry(const launch::Launch &launch, const Signature &signature)
    : dimensions(launch.dimensions), global(launch.global), offset(launch.offset),
      cluster(signature.requiredCluster.value_or(launch.cluster)), terms(signature.terms) {
  const std::optional<Size3> &required = signature.requiredLocalSize;
  local = launch.local.value_or(required.value_or(chooseLocalSize(global, signature)));
  const bool isCuda = terms == findings::Terms::Cuda;
  const auto refuse = [&](const std::string &problem) {
    fail("the {} {} {}\n  the kernel is {}", isCuda ? "block" : "local size",
         spell(local, dimensions), problem, signature.describe());
  };
  if (required && local != *required)
    refuse(fmt::format("is not the kernel's {}, {}", isCuda ? ".reqntid" : "reqd_work_group_size",
                       spell(*required, 3)));
  if (required)
    checkGroupSize(*required, 3);
  if (signature.mostGroupSize && productExceeds(local, *signature.mostGroupSize))
    refuse(fmt::format("has more threads than the {} of the kernel's .maxntid",
                       *signature.mostGroupSize));
  if (isCuda && (productExceeds(local, mostThreadsInBlock) || local[2] > deepestBlock))
    refuse(fmt::format("is too large for a GPU, which takes {} threads, and {} along z",
                       mostThreadsInBlock, deepestBlock));
  if (launch.cluster != Size3{1, 1, 1} && launch.cluster != cluster)
    fail("the cluster size {} is not the kernel's .reqnctapercluster, {}", spell(launch.cluster, 3),
         spell(cluster, 3));
  if (signature.mostClusterSize && productExceeds(cluster, *signature.mostClusterSize))
    fail("the cluster size {} has more blocks than the {} of the kernel's .maxclusterrank",
         spell(cluster, 3), *signature.mostClusterSize);

  for (size_t axis = 0; axis < 3; ++axis) {
    const bool divides = global[axis] % local[axis] == 0;
    if (!divides && signature.uniformGroups)
      refuse(fmt::format("does not divide the global size {}, which takes -cl-std=CL2.0 or later",
                         spell(global, dimensions)));
    counts[axis] = global[axis] / local[axis] + (divides ? 0 : 1);
    groups *= counts[axis];
    groupSize *= local[axis];
    if (cluster[axis] == 0 || counts[axis] % cluster[axis] != 0 ||
        productExceeds(cluster, limits::clusterSize))
      fail("the cluster size {} must divide the grid, and make at most {} blocks",
           spell(cluster, 3), limits::clusterSize);
    clusterSize *= cluster[axis];
  }
}

Size3 Geometry::groupId(uint64_t group) const { return unflatten(group, counts); }

uint64_t Geometry::groupNumber(const Size3 &id) const {
  return id[0] + counts[0] * (id[1] + counts[1] * id[2]);
}

Size3 Geometry::shapeOf(const Size3 &id) const {
  Size3 shape{};
  for (size_t axis = 0; axis < 3; ++axis)
    shape[axis] = std::min(local[axis], global[axis] - id[axis] * local[axis]);
  return shape;
}

uint64_t Geometry::clusterOf(uint64_t group) const {
  const Size3 id = groupId(group);
  uint64_t number = 0;
  for (size_t axis = 3; axis-- > 0;)
    number = number * (counts[axis] / cluster[axis]) + id[axis] / cluster[axis];
  return number;
}

uint64_t Geometry::memberOf(uint64_t clusterNumber, uint32_t rank) const {
  if (clusterSize == 1)
    return clusterNumber;
  Size3 id = unflatten(clusterNumber,
                       {counts[0] / cluster[0], counts[1] / cluster[1], counts[2] / cluster[2]});
  const Size3 inside = unflatten(rank, cluster);
  for (size_t axis = 0; axis < 3; ++axis)
    id[axis] = id[axis] * cluster[axis] + inside[axis];
  return groupNumber(id);
}

WorkItem Geometry::workItem(uint64_t group, uint32_t item) const {
  WorkItem ids{.group = groupId(group), .dimensions = dimensions, .terms = terms};
  ids.local = unflatten(item, shapeOf(ids.group));
  for (size_t axis = 0; axis < 3; ++axis)
    ids.global[axis] = offset[axis] + ids.group[axis] * local[axis] + ids.local[axis];
  return ids;
}

} // namespace kloupe::engine
