// What the device itself does for a kernel's code. Each has a file of its own.
#pragma once

#include "device/group.h"

namespace kloupe::engine {

/// A service for the current work-item alone.
void serve(Group &group, uint32_t site);
/// A service for those that have met, or that go on `apart` from others who went another way.
void completeMeeting(Group &group, uint32_t site, Items items, bool apart = false);

void collective(Group &group, uint32_t site, Items items);
void startCopy(Group &group, uint32_t site, Items items);
void waitForCopies(Group &group, uint32_t site);
void print(Group &group, uint32_t site);
void accessImage(Group &group, uint32_t site);

} // namespace kloupe::engine
