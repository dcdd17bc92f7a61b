// The memory that a launch takes beside its buffers, worked out before any of it is allocated.
#pragma once

#include <cstdint>

namespace kloupe::engine {

class Binding;

/// Leaves room for the last word of origins or for Object::retired, and keeps the next object
/// aligned.
constexpr uint64_t padded(uint64_t size) { return (size + 4 + 15) / 16 * 16; }

struct Footprint {
  Footprint() = default;
  /// The binding needs its objects, but no shadows yet. Throws Unsupported past the limits on local
  /// and private memory, and fails if even one thread's shadows could pass `shadowLimit`.
  Footprint(const Binding &binding, uint64_t shadowLimit);

  uint64_t localBytes = 0; ///< One plane of a group's local memory.
  uint64_t frameBytes = 0; ///< One plane of a work-item's frame.
  /// One for each work-item of a group, or one for all if they never wait for each other.
  uint64_t frames = 1;
  /// Memory allows no more to be resident.
  uint64_t mostGroups = 1;
};

} // namespace kloupe::engine
