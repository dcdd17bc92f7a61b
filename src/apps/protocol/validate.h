// What a decoded message must satisfy before anything acts on it. The layer shares its memory with
// an application that is suspected of bugs, so kloupe does not take its word for an index or a
// size.
#pragma once

#include "protocol/messages.h"

#include <span>

namespace kloupe::protocol {

/// Fails, naming the damaged `part` of a message, unless `holds`.
void requireSound(bool holds, const char *part);

/// Fails unless every index, range and size is in bounds, and every enumerator has a name.
void validate(const launch::Launch &launch);

/// Fails unless `after` can be what a launch has made of `before`.
void validateOutputs(std::span<const launch::Memory> before, std::span<const launch::Memory> after);
/// Likewise, for memories of these sizes.
void validateResults(std::span<const uint64_t> sizes, std::span<const MemoryResult> results);

} // namespace kloupe::protocol
