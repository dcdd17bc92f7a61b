// Which bytes a launch has read and written, for RunOptions::trackReads and trackAccesses.
#pragma once

#include "device/group.h"

namespace kloupe::engine {

/// For Storage::touches.
Zeroed<uint8_t> makeTouches(uint64_t size);

/// The exact form calls this for each access, on any thread.
void touch(const Location &at, uint64_t size, uint32_t site, Storage::Touch how);

/// Fills in Result::read and Result::accessed. The quick form has left its accesses in the race
/// tags of `groups`, which has one for each thread.
void listAccesses(const Binding &binding, std::span<const Group *const> groups, Result &result);

} // namespace kloupe::engine
