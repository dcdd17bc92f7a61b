#include "front/amd/memory/scratch.h"

#include "front/amd/load/loaded_kernel.h"

#include <cstring>

namespace kloupe::amd {

uint8_t *scratchOf(const LoadedKernel &kernel, Wave &wave, unsigned lane, uint64_t end,
                   bool tracksUnset) {
  auto *all = reinterpret_cast<uint8_t *>(wave.vectors() + kernel.target.vectorCount);
  const uint64_t room = kernel.scratchBytes;
  // Most of a stack is never used, so it is cleared only as it is reached.
  if (uint32_t &ready = wave.scratchReady; end > ready) {
    end = std::min(room, (end + 255) / 256 * 256);
    for (unsigned each = 0; each < kernel.target.lanes; ++each) {
      uint8_t *first = all + 2 * room * each + ready;
      std::memset(first, 0, end - ready);
      std::memset(first + room, tracksUnset ? 0xff : 0, end - ready);
    }
    ready = end;
  }
  return all + 2 * room * lane;
}

} // namespace kloupe::amd
