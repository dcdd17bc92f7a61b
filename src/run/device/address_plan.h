// Hands out device addresses that lie far apart, and none of them twice.
#pragma once

#include <cstdint>

namespace kloupe::engine {

class AddressPlan {
public:
  enum class Use : uint8_t { Allocations, Objects };

  /// Each use has a range of its own. With 48 bits both lie above the addresses of a host process,
  /// which may share its memory with the device. With 32 both leave the first 256 MiB, and with 48
  /// the first 2^47 bytes, to front ends.
  AddressPlan(unsigned addressBits, Use use);

  struct Place {
    uint64_t address = 0;
    uint64_t reach = 0; ///< Nothing else lies this near to either end.
  };
  /// The gaps narrow as more addresses are taken, so that there is room for millions.
  Place take(uint64_t size);

private:
  uint64_t next;
  uint64_t end;
  uint64_t extent;
  uint64_t taken = 0;
};

} // namespace kloupe::engine
