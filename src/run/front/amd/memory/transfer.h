// Runs the memory instructions. Each finds an address for every lane, in the one flat space that
// holds LDS and scratch too, and then moves the data through a Port.
#pragma once

#include "front/amd/execute/machine.h"

namespace kloupe::amd {

/// How a typed buffer instruction stores each channel.
struct BufferFormat {
  enum class Number : uint8_t { Unorm, Snorm, Uscaled, Sscaled, Uint, Sint, Float = 7 };

  /// Nothing for a format that does not exist, or that has floats of 10 and 11 bits.
  static std::optional<BufferFormat> decode(uint32_t encoded, unsigned generation);

  std::array<uint8_t, 4> widths{};
  Number number = Number::Float;
  /// For each channel of the register: 0 and 1 for those numbers, or 4 plus a channel in memory.
  std::array<uint8_t, 4> selects{4, 5, 6, 7};

  /// Those that an instruction with so many channels touches.
  unsigned bytesFor(unsigned channels) const;
  /// Both work in place on four dwords. Unset bits go by whole channels.
  void unpack(uint32_t *words, uint32_t *unset, bool toHalves) const;
  void pack(uint32_t *words, uint32_t *unset, unsigned channels, bool fromHalves) const;
};

struct Addresses {
  std::array<uint64_t, mostLanes> at;
  LaneMask lanes = 0;
  /// Those that lie partly or wholly past their buffer's records, with the bytes that do not. The
  /// hardware reads the rest as zeros and does not write it, and programs count on that.
  LaneMask clipped = 0;
  std::array<uint8_t, mostLanes> inRange;
  unsigned bytes = 0;
  BufferFormat format;
};

/// `offset` stands for the instruction's own. Reports addresses that have no value.
void findAddresses(Machine &machine, const Step &step, int32_t offset, Addresses &addresses);

void reportMisaligned(Machine &machine, unsigned lane, uint64_t address, unsigned alignment);

/// What an atomic leaves in memory.
uint64_t applyAtomic(const Transfer &transfer, uint64_t old, uint64_t data, uint64_t second);

void runScalarTransfer(Machine &machine, const Step &step);
void runVectorTransfer(Machine &machine, const Step &step);
/// runVectorTransfer, or a quicker way to do the same for this transfer.
decltype(Step::run) chooseVectorTransfer(const Transfer &transfer, const Target &target);
/// ds_append and ds_consume.
void runCounter(Machine &machine, const Step &step);

} // namespace kloupe::amd
