// What a driver and the hardware set up for one launch: arguments, packets and descriptors in
// memory, the layout of LDS, and the first registers of each wave.
#pragma once

#include "front/amd/load/loaded_kernel.h"

namespace kloupe::amd {

/// Memory that a kernel may only read. The last stands for the services that the engine lacks.
struct Block {
  uint64_t address = 0;
  std::string name;
  std::vector<uint8_t> bytes;
};

/// Where one of the device's local objects lies in LDS.
struct LocalRange {
  int64_t offset = 0;
  int64_t size = 0;
  uint32_t object = 0;
};

/// An argument that has a constant buffer of its own. Code reads it in elements of 16 bytes.
struct ConstantArgument {
  uint32_t slot = 0;
  uint64_t address = 0;
  uint64_t end = 0;
};

struct Dispatch {
  /// Fails if the launch does not suit the kernel.
  Dispatch(const LoadedKernel &kernel, const engine::Binding &binding);

  std::vector<Block> blocks;
  std::vector<LocalRange> locals; ///< By offset, and never empty.
  /// The SGPRs that are the same for every wave, as pairs of a place and a value.
  std::vector<std::pair<uint32_t, uint32_t>> sgprs;
  std::vector<ConstantArgument> constantArguments;
  mutable std::vector<uint8_t> touches; ///< By object, for the RaceScreen of every thread.

  const Block *blockAt(uint64_t address) const {
    const uint64_t number = (address - blocks[0].address) / AddressMap::blockSpan;
    return number < blocks.size() ? &blocks[number] : nullptr;
  }
  /// The one that holds the offset, or else the nearest.
  const LocalRange &localRangeAt(int64_t offset) const;
};

/// The bytes that a wave of this kernel keeps.
uint64_t waveBytes(const LoadedKernel &kernel);
/// Gives the machine's wave its state at the kernel's first instruction.
void startWave(Machine &machine);

} // namespace kloupe::amd
