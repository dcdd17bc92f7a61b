// The device's memory: allocations with a lifetime, which know which of their bytes hold a value.
// One thread at a time may use it, and while a launch runs, that is the launch.
#pragma once

#include "device/address_plan.h"
#include "device/zeroed.h"
#include "kernel/signature.h"

#include <deque>
#include <map>

namespace kloupe::engine {

class Allocation {
public:
  /// Without `shared`, it gets zeros of its own. No byte holds a value yet.
  Allocation(uint64_t size, uint8_t *shared);

  uint64_t address = 0;
  uint64_t reach = 0;       ///< An address this near to either end is taken as out of its bounds.
  std::span<uint8_t> bytes; ///< Not to be touched once it is freed.
  std::string name;         ///< What findings call it, unless it is an argument.
  /// Where it was allocated and freed. Findings about it repeat these.
  std::vector<std::string> history;
  Space space = Space::Global;
  uint8_t freed = 0;
  bool readOnly = false;
  bool isAlwaysSet = false; ///< The host writes it unseen, so each launch takes all of it as set.

  void markSet(launch::Range range);
  void markUnset(launch::Range range);
  /// The bytes of `range` that hold a value, counted from its start.
  launch::RangeSet setRanges(launch::Range range) const;
  bool isKnownToBeSet() const { return !unsetBits && set.covers({0, bytes.size()}); }

  /// A 1 for each bit that has no value, for a kernel to read and change.
  uint8_t *unsetPlane();
  /// Goes back to a list of ranges, which costs a launch nothing if it covers every byte.
  void summarize(launch::RangeSet ranges);

private:
  friend class DeviceMemory;
  Zeroed<uint8_t> ownBytes;
  launch::RangeSet set; ///< Until there are `unsetBits`.
  Zeroed<uint8_t> unsetBits;
};

class DeviceMemory {
public:
  explicit DeviceMemory(unsigned addressBits = 48)
      : plan(addressBits, AddressPlan::Use::Allocations) {}

  /// `shared` are bytes that the caller keeps alive until it frees them, such as an application's.
  /// `address` is one that the host also uses; it takes the place of freed allocations there.
  Allocation &allocate(uint64_t size, uint8_t *shared = nullptr, uint64_t address = 0);
  /// It keeps its addresses, so that a later access is known for what it is.
  void free(Allocation &allocation);

  /// The allocation, live or freed, that holds the address or has it within reach.
  Allocation *find(uint64_t address);
  const std::map<uint64_t, std::shared_ptr<Allocation>> &all() const { return byAddress; }

private:
  AddressPlan plan;
  std::map<uint64_t, std::shared_ptr<Allocation>> byAddress;
  std::deque<uint64_t> freed;
};

/// Where something lies among the addresses.
struct AddressRange {
  uint64_t address = 0;
  uint64_t size = 0;
  uint64_t reach = 0;
};

/// Whether an address belongs to what starts at or below it (-1), to what starts above it (1), or
/// to neither (0).
int nearerOf(uint64_t address, std::optional<AddressRange> below,
             std::optional<AddressRange> above);

/// The ranges in which `bytes & mask` is `wanted`.
launch::RangeSet rangesOf(std::span<const uint8_t> bytes, uint8_t wanted, uint8_t mask = 0xff);

} // namespace kloupe::engine
