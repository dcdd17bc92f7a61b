// Launching only some of the work-groups of a launch, with each seeing what it saw before.
#pragma once

#include "launch/launch.h"
#include "reduce/source.h"

#include <functional>

namespace kloupe::reduce {

/// Ascending numbers of work-groups: x + groupsX * (y + groupsY * z).
using Groups = std::vector<uint64_t>;

/// The fewest groups found for which `suffices` holds, starting from the `suspects`, in which the
/// finding was seen. Nothing if only all `total` of them do.
std::optional<Groups> fewestGroups(Groups suspects, uint64_t total,
                                   const std::function<bool(const Groups &)> &suffices);

/// Changes the launch to run just `groups`. Where the source calls a work-item function that would
/// now answer differently, a macro in front of it gives the original answer.
/// False, with nothing changed, if the groups differ in size.
bool keepGroups(const Groups &groups, launch::Launch &launch, Source &source);

} // namespace kloupe::reduce
