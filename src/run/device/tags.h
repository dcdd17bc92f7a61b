// One thread's race tags, for a kernel that runs in rows. jit/rows/tags.cpp says what they mean.
#pragma once

#include "device/zeroed.h"
#include "kernel/abi.h"
#include "kernel/kernel_info.h"

namespace kloupe::engine {

class Tags {
public:
  /// Gives tags to each of the objects that needs them.
  Tags(const KernelInfo &info, std::span<abi::Object> objects);

  /// Whether both threads touched one cell of global memory, and one of them wrote it.
  bool collidesWith(const Tags &other) const;

private:
  struct OfObject {
    uint64_t cells = 0;
    Zeroed<uint32_t> writers;
    Zeroed<uint32_t> readers;
    Zeroed<uint32_t> pages; ///< Not for local memory.
  };
  std::vector<OfObject> all;
};

} // namespace kloupe::engine
