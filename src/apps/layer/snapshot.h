// A kernel's arguments as they were when it was enqueued, and the way between their memory and a
// Launch.
#pragma once

#include "layer/kernels.h"
#include "layer/transfers.h"

namespace kloupe::layer {

/// Why these arguments cannot be handed over, or nothing if they can.
std::optional<std::string> findObstacle(const KernelObject &kernel);

/// It keeps the objects alive, since the application may release them as soon as it has enqueued.
class Snapshot {
public:
  /// Objects of one storage that overlap. They become one launch::Memory, and so alias as they
  /// should.
  struct Region {
    launch::Range range;
    std::vector<std::shared_ptr<MemoryObject>> objects;
    std::string role; ///< "argument 2".

    Storage &storage() const { return *objects.front()->storage; }
    void read(Transfers &transfers, std::vector<uint8_t> &bytes) const;
    void write(Transfers &transfers, const protocol::Patch &changes) const;
  };

  /// There must be no obstacle.
  Snapshot(KernelObject copy, std::shared_ptr<QueueObject> where);

  const KernelObject &kernel() const { return original; }
  QueueObject &place() const { return *queue; }
  const std::vector<launch::Argument> &arguments() const { return described; }
  const std::vector<Region> &regions() const { return parts; }

  /// The memory as it is now, but without its bytes.
  std::vector<launch::Memory> outline() const;
  /// With them.
  std::vector<launch::Memory> read() const;

private:
  void findRegions();
  launch::Argument describe(size_t index);

  KernelObject original;
  std::shared_ptr<QueueObject> queue;
  std::vector<Region> parts;
  std::vector<launch::Argument> described;
  OwnedProgram program;
  std::vector<OwnedMemory> heldMemory;
  std::vector<OwnedSampler> heldSamplers;
};

} // namespace kloupe::layer
