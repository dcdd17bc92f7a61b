// Buffers, images, shared virtual memory and samplers, and which bytes have ever been written.
#pragma once

#include "launch/launch.h"
#include "layer/link.h"
#include "layer/order.h"
#include "layer/ranges.h"
#include "layer/table.h"

namespace kloupe::layer {

struct Access;
struct MemoryObject;
struct Mirror;

/// One that the application has not yet enqueued an unmap for.
struct Mapping {
  const MemoryObject *object = nullptr;
  const void *pointer = nullptr;
  launch::Range range; ///< Around `bytes`, which are rows if the object is an image.
  launch::RangeSet bytes;
  bool forWriting = false;
  CommandPointer command;
};

struct UnfinishedWrite {
  CommandPointer command;
  launch::RangeSet bytes;
};

/// Common to a buffer, its sub-buffers and the images made from them.
struct Storage {
  uint64_t size = 0;
  launch::RangeSet written;
  bool changesUnseen = false; ///< The host or another API can write to it without a call.
  launch::Range hostMemory;   ///< Its addresses, if it lies in the application's own memory.
  std::vector<Mapping> mappings;

  std::vector<std::shared_ptr<Access>> recent;
  bool isContended =
      false; ///< Commands that nothing orders have used it, and one may have written.

  std::vector<std::weak_ptr<Mirror>> mirrors;
  std::vector<UnfinishedWrite> unfinishedWrites;
};

struct MemoryObject {
  using Handle = cl_mem;
  static constexpr ObjectType type = ObjectType::Memory;

  cl_mem handle = nullptr; ///< Null for shared virtual memory.
  void *svm = nullptr;
  std::shared_ptr<Storage> storage;
  launch::Range range; ///< Its part of the storage. An image's pixels count as tightly packed.
  cl_mem_flags flags = 0;
  std::optional<launch::Image> image;
  std::shared_ptr<MemoryObject> parent;
  const char *obstacle = nullptr; ///< What it is, if it cannot be handed over.
  std::shared_ptr<Mirror> mirror;
  Grave grave;
  /// Shared with the sub-buffers and images made from it, which keep it alive in the driver.
  std::shared_ptr<char> viewToken = std::make_shared<char>();
  std::shared_ptr<char> parentsToken;

  uint64_t size() const { return range.end - range.begin; }
  launch::Access access() const;
  bool hasViews() const { return viewToken.use_count() > 1; }
  void markWritten() const;
  /// From now on, any of its bytes may have any value at any time.
  void markChangesUnseen() const;
  /// `command` may write to it, and so to the host's memory if that is where it lies.
  void expectHostWrite(const CommandPointer &command, Breaches &breaches) const;
  void released(const Grave &where);
};

struct SamplerObject {
  using Handle = cl_sampler;
  static constexpr ObjectType type = ObjectType::Sampler;

  launch::Sampler sampler;
};

/// The allocation that `pointer` points into or just past, or null.
std::shared_ptr<MemoryObject> findSvm(const void *pointer);
void forgetSvm(std::span<void *const> pointers);

/// The calls that make and release these objects.
void hookMemory(cl_icd_dispatch &hooks);

} // namespace kloupe::layer
