// A kernel's arguments as they were when it was enqueued, and the way between their memory and a
// Launch.
#pragma once

#include "layer/kernels.h"
#include "layer/queue.h"

namespace kloupe::layer {

/// Why these arguments cannot be handed over, or nothing if they can.
std::optional<std::string> findObstacle(const KernelObject &kernel);

/// It keeps the objects alive, since the application may release them as soon as it has enqueued.
class Snapshot {
public:
  /// There must be no obstacle.
  Snapshot(KernelObject copy, std::shared_ptr<QueueObject> place);

  const KernelObject &kernel() const { return original; }
  cl_command_queue sideQueue() const { return queue->sideQueue(); }
  const std::vector<launch::Argument> &arguments() const { return described; }

  /// The memory as it is now.
  std::vector<launch::Memory> read() const;
  /// Writes back what differs between the two.
  void write(const std::vector<launch::Memory> &before,
             const std::vector<launch::Memory> &after) const;

private:
  /// Objects of one storage that overlap. They become one launch::Memory, and so alias as they
  /// should.
  struct Region {
    launch::Range range;
    std::vector<std::shared_ptr<MemoryObject>> objects;
  };

  void findRegions();
  launch::Argument describe(const KernelArgument &argument) const;

  KernelObject original;
  std::shared_ptr<QueueObject> queue;
  std::vector<Region> regions;
  std::vector<launch::Argument> described;
  OwnedProgram program;
  std::vector<OwnedMemory> heldMemory;
  std::vector<OwnedSampler> heldSamplers;
};

} // namespace kloupe::layer
