// What a decoded message must satisfy before anything acts on it. The layer shares its memory with
// an application that is suspected of bugs, so kloupe does not take its word for an index or a
// size.
#pragma once

#include "launch/launch.h"

#include <span>

namespace kloupe::protocol {

/// Fails unless every index, range and size is in bounds, and every enumerator has a name.
void validate(const launch::Launch &launch);

/// Fails unless `after` can be what a launch has made of `before`. With `mayOmitBytes`, a memory
/// without bytes stands for one whose bytes are unchanged.
void validateResult(std::span<const launch::Memory> before, std::span<const launch::Memory> after,
                    bool mayOmitBytes);

} // namespace kloupe::protocol
