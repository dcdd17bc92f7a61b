// An image argument as it lies in memory, for a debugger to look at.
#pragma once

#include "launch/image.h"

namespace kloupe::engine {

struct ImageView {
  const launch::Image *image = nullptr;
  const uint8_t *pixels = nullptr;
  const uint8_t *unset = nullptr; ///< As many bytes as `pixels`; null if that is not tracked.
};

} // namespace kloupe::engine
