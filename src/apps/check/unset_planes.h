// The engine wants a byte of shadow for each byte of a buffer that is only partly set. Making that
// from the set ranges, and reading them off it again, would cost each launch the buffer's size. So
// the shadows of a few large buffers are kept, and only their changes are followed.
#pragma once

#include "device/memory.h"
#include "serve/write_watch.h"

#include <list>

namespace kloupe::check {

class UnsetPlanes {
public:
  /// For RunOptions::memory. It has an allocation over each memory whose shadow is kept.
  engine::DeviceMemory *prepare(launch::Launch &launch);
  /// Brings the written ranges of those memories up to date. It must follow each prepare().
  void collect(launch::Launch &launch);

private:
  struct Plane {
    engine::Allocation *allocation = nullptr;
    uint8_t *bits = nullptr;
    launch::RangeSet set; ///< What `bits` say.
    std::unique_ptr<serve::WriteWatch> watch;
  };

  Plane *find(const launch::Memory &memory);

  engine::DeviceMemory device;
  std::list<Plane> planes; ///< The most recently used first.
};

} // namespace kloupe::check
