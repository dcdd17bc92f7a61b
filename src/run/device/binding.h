// A kernel joined to one launch: the objects that all groups share, and their shadows.
#pragma once

#include "device/footprint.h"
#include "device/memory.h"
#include "device/races/shadow.h"
#include "device/run.h"
#include "kernel/front_end.h"

#include <any>

namespace kloupe::engine {

/// What one launch keeps about an allocation. Several objects may be views of it.
struct Storage {
  /// What happened to a byte, as flags.
  enum Touch : uint8_t { Read = 1, Written = 2, Updated = 4, ReadFirst = 8 };

  Allocation *allocation = nullptr;
  launch::Memory *memory = nullptr; ///< If the launch itself brought the bytes.
  Usage usage;
  bool startsSet = true;
  /// Null if every byte is set and stays so.
  uint8_t *unset = nullptr;
  Zeroed<uint8_t> origins;
  std::unique_ptr<RaceShadow> races;
  Zeroed<uint8_t> touches;  ///< For each byte, if accesses are tracked.
  uint32_t firstReader = 0; ///< A site.
  uint32_t firstWriter = 0;
  Zeroed<uint8_t> oldBytes;
  Zeroed<uint8_t> oldUnset;

  std::span<uint8_t> bytes() const { return allocation->bytes; }
  bool mayBeUnset() const { return !startsSet || usage.changed(); }
  /// The bytes and every shadow.
  std::vector<std::span<uint8_t>> planes() const;
};

/// What the device knows of an object beyond what a kernel's code needs.
struct ObjectDetail {
  uint64_t size = 0;
  uint64_t reach = 0;
  uint64_t period = 0; ///< As ObjectInfo::period.
  Storage *storage = nullptr;
  uint64_t offset = 0; ///< In the storage.
  const launch::Image *image = nullptr;
};

/// A program, as far as its launches need to know.
struct LoadedProgram {
  /// For each of the front end's variables. A local one has none.
  std::vector<Allocation *> variables;
  /// Where each launch's own objects go, after the variables.
  AddressPlan addresses;
  unsigned addressBits;
};

class Binding {
public:
  /// The arguments must have been checked.
  Binding(const LoadedProgram &program, const Kernel &code, launch::Launch &request,
          const Geometry &shape, const RunOptions &settings);
  Binding(const Binding &) = delete;
  Binding &operator=(const Binding &) = delete;

  const Kernel &kernel;
  launch::Launch &launch;
  const Geometry geometry;
  const RunOptions &options;
  const StampLayout stamps;
  const Synchrony synchrony;

  /// KernelInfo's objects, then each block of shared virtual memory. The local and private ones
  /// have no memory here: each Group adds its own.
  std::vector<abi::Object> objects;
  std::deque<ObjectDetail> details;
  std::deque<Storage> storages; ///< The launch's own memory comes first.
  std::vector<uint8_t> values;
  Releases releases;
  Footprint footprint;
  std::any prepared; ///< By Code::prepare.

  /// The one of `objects` that an address leads to, or 0.
  uint32_t objectAt(uint64_t address) const;
  /// The allocation of the device's memory that it leads to, which joins the launch on first use.
  const abi::Object *allocationAt(uint64_t address);
  /// RunOptions::memory, or one that lasts for this launch.
  DeviceMemory &memory() { return options.memory ? *options.memory : ownMemory; }

  /// From now on, what the launch may change is copied first, for restore() to put back.
  void backUp();
  void restore();
  /// Records in the launch and the allocations which bytes now hold a value.
  void updateWrittenRanges();

private:
  void bindVariable(uint32_t id, Allocation &allocation);
  void bindArgument(size_t index);
  void bindMemory(uint32_t id, const launch::Window &window);
  void bindAddress(uint32_t id, uint64_t address);
  void placeObjects(AddressPlan addresses);
  Storage &storageOf(Allocation &allocation);
  Storage &addStorage(std::span<uint8_t> bytes, const launch::RangeSet &set);
  void view(abi::Object &object, ObjectDetail &detail, Storage &storage, launch::Range range,
            const Usage &usage);
  void createShadows(Storage &storage);
  void showShadows(abi::Object &object, uint8_t *allSet);
  void backUp(Storage &storage) const;

  DeviceMemory ownMemory;
  std::deque<Allocation> ownAllocations;
  std::vector<uint32_t> byAddress;
  std::shared_ptr<const Zeroed<uint8_t>> zeros; ///< The shadow of whatever is always set.

  std::mutex joining;
  std::map<const Allocation *, Storage *> storageFor;
  std::map<uint64_t, abi::Object> joined;
  std::vector<std::shared_ptr<Allocation>> kept; ///< Until the launch ends, even if they are freed.
  bool backsUp = false;
};

/// The address that an argument gives to a parameter which may be one, if it leads into `memory`.
std::optional<uint64_t> addressIn(DeviceMemory *memory, const launch::Argument &argument);

} // namespace kloupe::engine
