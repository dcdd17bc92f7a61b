// How a launch divides into groups and work-items.
#pragma once

#include "findings/finding.h"
#include "kernel/signature.h"

namespace kloupe::engine {

using findings::WorkItem;

/// Fails if the launch is too large for any kernel. Program::run does so too, but this needs
/// nothing compiled.
void checkSize(const launch::Launch &launch);

struct Geometry {
  /// Chooses a local size if the launch has none. Fails if the sizes do not suit the kernel.
  /// They must have passed checkSize.
  Geometry(const launch::Launch &launch, const Signature &signature);
  /// For a launch that has a local size and is known to suit its kernel.
  explicit Geometry(const launch::Launch &launch) : Geometry(launch, {.uniformGroups = false}) {}

  unsigned dimensions;
  launch::Size3 global;
  launch::Size3 offset;
  launch::Size3 local{};
  launch::Size3 counts{}; ///< Of groups.
  uint64_t groups = 1;
  uint32_t groupSize = 1;
  launch::Size3 cluster{1, 1, 1};
  uint32_t clusterSize = 1;
  findings::Terms terms = findings::Terms::OpenCl;

  launch::Size3 groupId(uint64_t group) const;
  uint64_t groupNumber(const launch::Size3 &id) const;
  /// Smaller than `local` at the far edges of a non-uniform launch.
  launch::Size3 shapeOf(const launch::Size3 &id) const;
  /// Clusters are numbered like groups, and so are the groups in each, by rank.
  uint64_t clusterOf(uint64_t group) const;
  uint64_t memberOf(uint64_t clusterNumber, uint32_t rank) const;
  WorkItem workItem(uint64_t group, uint32_t item) const;
};

} // namespace kloupe::engine
