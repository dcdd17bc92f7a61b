// Copies between the host and memory objects of any kind, through the layer's own queue.
#pragma once

#include "layer/memory.h"
#include "layer/queue.h"

#include <list>

namespace kloupe::layer {

/// Bytes for one range of an object.
struct Piece {
  launch::Range range;
  const uint8_t *bytes = nullptr;
};

/// The least range around `part` that can be copied at once: for an image, whole rows or slices.
launch::Range bandOf(const MemoryObject &object, launch::Range part);

/// It does not wait for each copy, so the host's memory must last until finish().
class Transfers {
public:
  explicit Transfers(QueueObject &place) : context(place.context), queue(place.sideQueue()) {}
  ~Transfers();
  Transfers(const Transfers &) = delete;
  Transfers &operator=(const Transfers &) = delete;

  void read(const MemoryObject &object, launch::Range band, uint8_t *host);
  /// The pieces are in order. The bytes between them are left alone wherever the object allows.
  void write(const MemoryObject &object, std::span<const Piece> pieces);
  void finish();

private:
  void writeBand(const MemoryObject &object, launch::Range band, const uint8_t *host);
  bool writeMapped(const MemoryObject &object, launch::Range hull, std::span<const Piece> pieces);
  /// For an object that the host may not touch.
  cl_mem stagingBuffer(size_t size, const uint8_t *contents);

  cl_context context;
  cl_command_queue queue;
  std::vector<OwnedMemory> staging;
  std::list<std::vector<uint8_t>> scratch;
  bool finished = true;
};

} // namespace kloupe::layer
