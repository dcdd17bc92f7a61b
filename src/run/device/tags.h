// One thread's race tags, for a kernel that runs in rows. jit/rows/tags.cpp says what they mean.
#pragma once

#include "device/zeroed.h"
#include "kernel/abi.h"
#include "kernel/kernel_info.h"

namespace kloupe::engine {

class Tags {
public:
  /// Gives tags to each of the objects that needs them.
  Tags(const KernelInfo &info, std::span<abi::Object> objects, abi::Context &state);

  void startGroup();
  void barrier(uint32_t fences);
  void subGroupBarrier(uint32_t subGroup, uint32_t fences);
  /// For a write of the runtime's. False if the cell has been claimed before.
  static bool claim(const abi::Object &object, uint64_t cell);

  /// Whether both threads touched one cell of global memory, and one of them wrote it.
  bool collidesWith(const Tags &other) const;

  bool ranOut() const { return last > abi::lastTag; }
  bool claimedTwice = false;

private:
  struct OfObject {
    uint64_t cells = 0;
    Zeroed<uint32_t> writers;
    Zeroed<uint32_t> readers;
    Zeroed<uint32_t> pages; ///< Not for local memory.
    Zeroed<uint64_t> claims;

    bool collidesWith(const OfObject &other) const;
  };

  void advance(std::span<uint32_t> pairs, uint32_t fences);

  abi::Context &context;
  const uint32_t tagsPerEpoch;
  std::vector<OfObject> all;
  std::vector<uint32_t> epochs;
  uint32_t last = 0;
};

} // namespace kloupe::engine
