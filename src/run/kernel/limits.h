// How large a launch, a kernel and what a run keeps may be. docs/reference/limits.md says what
// happens past each.
#pragma once

#include <cstdint>

namespace kloupe::engine::limits {

constexpr uint64_t workItems = uint64_t{1} << 48;
constexpr uint64_t groupSize = 16384;
constexpr uint64_t clusterSize = 16;
/// Of one work-group.
constexpr uint64_t localBytes = uint64_t{64} << 20;
constexpr uint64_t privateBytes = uint64_t{256} << 20;
/// Of all resident groups together, with their shadows. Fewer run at once rather than pass it.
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
/// Atomic objects whose releases the race check tells apart.
constexpr uint64_t releasedFlags = uint64_t{1} << 22;
/// Steps that merging clocks may take: some for free, and some more for each merge.
constexpr uint64_t clockStepsForFree = uint64_t{1} << 26;
constexpr uint64_t clockStepsPerMerge = 256;
/// Unordered accesses that one buffer's shadow keeps beyond those in its cells.
constexpr uint64_t listedAccesses = uint64_t{1} << 26;
/// Freed allocations that are still known by name.
constexpr uint64_t freedAllocations = uint64_t{1} << 14;

} // namespace kloupe::engine::limits
