// Where PTX's state spaces lie among the device's addresses.
//
// An address in the constant, local or parameter space, or of a function, fits 32 bits and is also
// its own generic address. A shared address has the hardware's packed offset in its low 18 bits,
// which is all that matrix descriptors keep. The next six give each variable a place of its own,
// and those above are zero, or one more than the rank of a block in the cluster.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

namespace kloupe::engine::ptx {

struct Window {
  uint64_t begin = 0;
  uint64_t end = 0;

  constexpr uint64_t size() const { return end - begin; }
};

constexpr Window constantWindow{32 << 20, 64 << 20};
constexpr Window parameterWindow{64 << 20, 96 << 20};
/// Its upper half is for the copies that each thread gets of addresses which a kernel was given.
constexpr Window parameterCopies{80 << 20, parameterWindow.end};
constexpr Window localWindow{96 << 20, 240 << 20};
constexpr Window codeWindow{240 << 20, 256 << 20};
constexpr uint64_t functionStride = 16;

constexpr unsigned packedSharedBits = 18;
constexpr uint64_t peerStride = 1 << 24;
/// The first and last few are left empty, so that an overrun reaches neither null nor a peer.
constexpr Window sharedSlots{8, 56};

/// What cvta.shared adds.
constexpr uint64_t sharedBase(unsigned addressBits) {
  return addressBits == 64 ? uint64_t{1} << 40 : 0;
}

/// Hands out the addresses of a window, with gaps that narrow as it fills.
class WindowPlan {
public:
  explicit WindowPlan(Window window) : next(window.begin), end(window.end) {}

  /// Zero if there is no room, which leaves the choice to the device.
  uint64_t take(uint64_t size) {
    const uint64_t gap = std::bit_floor(std::max<uint64_t>((end - next) / 64, 1024));
    const uint64_t address = (next + 2 * gap - 1) / gap * gap;
    if (address + gap > end || size > end - gap - address)
      return 0;
    next = address + size;
    return address;
  }

private:
  uint64_t next;
  uint64_t end;
};

} // namespace kloupe::engine::ptx
