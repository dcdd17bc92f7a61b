// Limits on what any input may claim. docs/reference/limits.md also lists each reader's own.
#pragma once

#include <cstdint>

namespace kloupe::limits {

/// Containers inside containers.
constexpr unsigned nesting = 16;
/// One compressed part, unpacked. The largest in NVIDIA's libraries has 127 MiB.
constexpr uint64_t unpackedBytes = uint64_t{1} << 30;
/// Input that cannot be mapped, such as a pipe.
constexpr uint64_t streamedBytes = uint64_t{2} << 30;

} // namespace kloupe::limits
