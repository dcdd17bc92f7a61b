// How large a launch, a kernel and what a run keeps may be. docs/limits.md says what happens past
// each.
#pragma once

#include <cstdint>

namespace kloupe::engine::limits {

constexpr uint64_t workItems = uint64_t{1} << 48;
constexpr uint64_t groupSize = 16384;
/// Of one work-group.
constexpr uint64_t localBytes = uint64_t{64} << 20;
constexpr uint64_t privateBytes = uint64_t{256} << 20;
/// Of all threads' groups together, with their shadows. Fewer threads run rather than pass it.
constexpr uint64_t bytesOfAllGroups = uint64_t{1} << 30;
/// Constant and program-scope variables.
constexpr uint64_t variableBytes = uint64_t{256} << 20;

/// The instructions of a kernel once every call is inlined, weighted by their cost to compile. A
/// small source may not grow as far as a large one.
constexpr uint64_t kernelWeight = 4'000'000;
constexpr uint64_t kernelWeightForFree = 500'000;
constexpr uint64_t kernelWeightPerSourceByte = 100;
constexpr uint64_t callDepth = 4096;
/// Of a vector type that the source declares itself.
constexpr uint64_t vectorLanes = 32;

/// The text of printf that a run keeps, and that of any one call.
constexpr uint64_t printedBytes = uint64_t{64} << 20;
/// Asynchronous copies that one group has not waited for.
constexpr uint64_t pendingCopies = uint64_t{1} << 18;
/// Work-items whose releases the race check tells apart.
constexpr uint64_t releasingItems = uint64_t{1} << 22;

} // namespace kloupe::engine::limits
