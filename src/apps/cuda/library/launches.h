// Launching kernels, within the limits of the GPU that kloupe claims to be.
#pragma once

#include "cuda/library/streams.h"

namespace kloupe::cuda {

/// CUlaunchAttribute.
struct LaunchAttribute {
  int id = 0;
  alignas(8) std::array<uint32_t, 16> value{};

  void applyTo(Shape &shape) const;
};

/// CUlaunchConfig with `unsigned`, and cudaLaunchConfig_t with `size_t`.
template <typename Size> struct LaunchConfiguration {
  Size3 grid;
  Size3 block;
  Size sharedBytes;
  Handle stream;
  const LaunchAttribute *attributes;
  unsigned attributeCount;

  Shape shape() const {
    Shape result{grid, block, {}, sharedBytes};
    for (const LaunchAttribute &attribute : std::span(attributes, attributeCount))
      attribute.applyTo(result);
    return result;
  }
};

/// Refuses what the GPU would. The arguments are in `arguments`, or packed in `extra`.
KernelWork describeLaunch(uint64_t function, Shape shape, void **arguments, void **extra);

/// CUfunction_attribute.
int attributeOf(Function &function, int attribute);
constexpr int mostThreadsAttribute = 0;
constexpr int mostDynamicSharedAttribute = 8;
constexpr int largeClustersAttribute = 14;

/// How many blocks fit on one multiprocessor.
int residentBlocks(Function &function, int64_t threads, uint64_t dynamicSharedBytes);

} // namespace kloupe::cuda
