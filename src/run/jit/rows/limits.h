// What the quick form presumes of a launch.
#pragma once

#include <cstdint>

namespace kloupe::engine::rows {

/// So that any offset in an object, or in its tags, fits 31 bits.
constexpr uint64_t largestObject = uint64_t{511} << 20;

} // namespace kloupe::engine::rows
