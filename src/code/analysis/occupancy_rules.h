// Each vendor's rules of occupancy. They leave Occupancy::gain unset. Private to this folder.
#pragma once

#include "analysis/occupancy.h"

namespace kloupe::analysis {

std::optional<Occupancy> amdOccupancy(std::string_view arch, const model::Resources &resources);
std::optional<Occupancy> nvidiaOccupancy(std::string_view arch, const model::Resources &resources);

/// The shared memory of a block that a cubin for `arch` counts, but that is the driver's own.
uint64_t reservedBytesCounted(std::string_view arch, uint64_t sharedBytes);

constexpr uint64_t divideUp(uint64_t value, uint64_t unit) { return (value + unit - 1) / unit; }

} // namespace kloupe::analysis
