// Buffers, images, shared virtual memory and samplers, and which bytes have ever been written.
#pragma once

#include "launch/launch.h"
#include "layer/table.h"

namespace kloupe::layer {

/// Common to a buffer, its sub-buffers and the images made from them.
struct Storage {
  launch::RangeSet written;
};

struct MemoryObject {
  using Handle = cl_mem;

  cl_mem handle = nullptr; ///< Null for shared virtual memory.
  void *svm = nullptr;
  std::shared_ptr<Storage> storage;
  launch::Range range; ///< Its part of the storage. An image's pixels count as tightly packed.
  cl_mem_flags flags = 0;
  std::optional<launch::Image> image;
  std::shared_ptr<MemoryObject> parent;
  const char *obstacle = nullptr; ///< What it is, if it cannot be handed over.

  uint64_t size() const { return range.end - range.begin; }
  launch::Access access() const;
  /// Offsets count from the object's start.
  void markWritten(uint64_t offset, uint64_t count) const;
  void markWritten() const { markWritten(0, size()); }
};

struct SamplerObject {
  using Handle = cl_sampler;

  launch::Sampler sampler;
};

/// The allocation that `pointer` points into or just past, or null.
std::shared_ptr<MemoryObject> findSvm(const void *pointer);

/// The calls that make and release these objects.
void hookMemory(cl_icd_dispatch &hooks);
/// The calls, other than launches, that write to them.
void hookWrites(cl_icd_dispatch &hooks);

} // namespace kloupe::layer
