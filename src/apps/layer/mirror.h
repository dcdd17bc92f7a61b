// kloupe keeps a copy of each large memory object that a launch has used: its mirror. The layer
// follows which bytes may since have changed on the driver, and later launches send only those.
// Where bytes can change without a call, it reads them all and compares their hashes.
#pragma once

#include "layer/memory.h"
#include "protocol/patch.h"

namespace kloupe::layer {

class Transfers;

/// `command` writes these bytes of the storage, or if it is null has written them.
void noteWrite(Storage &storage, const CommandPointer &command, const launch::RangeSet &bytes,
               const Mirror *except = nullptr);

/// One launch's hold on a mirror. Unless it ends with keep(), all of the mirror is out of date.
class MirrorUse {
public:
  /// Empty if the object cannot have a mirror, or another launch is using it. The launch's turn
  /// must have come.
  MirrorUse(MemoryObject &object, const Command &launch);
  MirrorUse() = default;
  MirrorUse(MirrorUse &&) = default;
  ~MirrorUse();

  const Mirror *get() const { return mirror.get(); }
  uint64_t number() const;
  /// What kloupe must be sent, counted from the object's start. Its bytes are there once the
  /// transfers have finished.
  protocol::Patch readStale(const MemoryObject &object, Transfers &transfers) const;
  /// The object and its mirror are equal again, after the launch changed these bytes of both.
  void keep(const launch::RangeSet &changed);

private:
  std::shared_ptr<Mirror> mirror;
  launch::RangeSet toSend;
  bool comparesHashes = false;
  bool kept = false;
};

/// The numbers of the mirrors whose objects have gone since the last call.
std::vector<uint64_t> takeDroppedMirrors();

} // namespace kloupe::layer
