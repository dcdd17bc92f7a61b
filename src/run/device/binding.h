// A kernel joined to one launch: the objects that all threads share, and their shadows.
#pragma once

#include "device/footprint.h"
#include "device/races.h"
#include "engine/kernel.h"

namespace kloupe::engine {

/// The bytes of a buffer or of a program's variable. Several objects may be views of them.
struct Storage {
  enum class Touch : uint8_t { None, Read, Written };

  std::span<uint8_t> bytes;
  launch::Memory *memory = nullptr; ///< Null for the rest.
  Usage usage;
  /// Both are empty if every byte is set and stays so.
  Zeroed<uint8_t> unset;
  Zeroed<uint8_t> origins;
  std::unique_ptr<RaceShadow> races;
  Zeroed<Touch> firstTouch; ///< For each byte, if reads are tracked.

  bool startsSet() const { return !memory || memory->written.covers({0, bytes.size()}); }
  bool mayBeUnset() const { return !startsSet() || usage.changed(); }
  /// The bytes and every shadow.
  std::vector<std::span<uint8_t>> planes() const;
};

class Binding {
public:
  /// The arguments must have been checked.
  Binding(ProgramState &owner, const Kernel &code, launch::Launch &request, const Geometry &shape,
          const RunOptions &options);

  ProgramState &program;
  const Kernel &kernel;
  launch::Launch &launch;
  const Geometry geometry;

  /// What the runtime knows of an object beyond what the generated code needs.
  struct Detail {
    uint64_t size = 0;
    Storage *storage = nullptr;
    uint64_t offset = 0; ///< In the storage.
    const launch::Image *image = nullptr;
  };
  /// KernelInfo's objects, then each block of shared virtual memory. The local and private ones
  /// have no memory here: each Worker adds its own.
  std::vector<abi::Object> objects;
  std::vector<Detail> details;
  std::vector<Storage> storages; ///< The launch's memory comes first.
  std::vector<uint8_t> values;
  Releases releases;
  Footprint footprint;

  /// The object that a pointer's value leads to, or 0.
  uint32_t objectAt(uint64_t address) const;
  /// Records in the launch which bytes now hold a value.
  void updateWrittenRanges() const;
  std::vector<launch::RangeSet> readRanges() const;

private:
  void bindArgument(size_t index);
  void bindMemory(uint32_t id, const launch::Window &window);
  void view(uint32_t id, Storage &storage, uint64_t offset, uint64_t size, const Usage &usage);
  void createShadows(Storage &storage, bool trackReads);

  std::vector<uint32_t> sharedObjects; ///< By address.
  std::vector<std::vector<uint8_t>> structs;
  Zeroed<uint8_t> zeros; ///< The shadow of whatever is always set.
};

} // namespace kloupe::engine
