// Each way in which a memory instruction makes an address.
#include "front/amd/load/dispatch.h"
#include "front/amd/memory/transfer.h"

namespace kloupe::amd {
namespace {

using Addressing = Transfer::Addressing;

constexpr std::string_view role = "an address";
constexpr Lanes zeros{};

const Lanes &lanesOf(const Machine &machine, const Operand &operand, unsigned word) {
  return operand.isVector() && word < operand.count ? machine.vectors[operand.index + word].lanes
                                                    : zeros;
}

struct Descriptor {
  Descriptor(Machine &machine, const Operand &registers) {
    const uint64_t low = machine.useScalar(Operand::scalar(registers.index, 2), role);
    // Compilers leave unset the fields that an instruction ignores.
    const uint64_t high = machine.readScalar(Operand::scalar(registers.index + 2, 2)).bits;
    base = low & lowBits(48);
    stride = low >> 48 & 0x3fff;
    swizzles = low >> (machine.target.generation >= 11 ? 62 : 63) != 0;
    records = high;
    flags = high >> 32;
    if (machine.target.generation > 7 || !machine.current->operands->memory.address64)
      machine.useScalar(Operand::scalar(registers.index + 2), "a buffer's size");
  }

  bool addsLane() const { return flags >> 23 & 1; }

  /// How many bytes of an access lie within the records.
  unsigned bytesInRange(uint32_t index, uint32_t offset, unsigned bytes, unsigned generation,
                        bool hasIndex) const {
    const unsigned check = generation >= 10                              ? flags >> 28 & 3
                           : stride == 0 || generation == 8 || !hasIndex ? 3
                                                                         : 1;
    if (check == 2)
      return records == 0 ? 0 : bytes;
    if (check < 2 && index >= records)
      return 0;
    uint64_t limit = check == 0                            ? stride
                     : check == 1 || records == UINT32_MAX ? UINT64_MAX
                                                           : records;
    if (check == 3 && generation < 10 && generation != 8 && stride != 0)
      limit = uint64_t{records} * stride;
    const uint64_t start = check == 3 ? uint64_t{index} * stride + offset : offset;
    return start + bytes <= limit ? bytes : start >= limit ? 0 : (limit - start) / 4 * 4;
  }

  uint64_t base;
  uint32_t stride, records, flags;
  bool swizzles;
};

BufferFormat formatOf(Machine &machine, const Step &step, const Descriptor &descriptor) {
  const unsigned generation = machine.target.generation;
  const bool isOwn = step.operands->encoding == model::AmdEncoding::TypedBuffer;
  uint32_t encoded = descriptor.flags >> 12 & (generation == 11 ? 63 : 127);
  if (generation < 10)
    encoded = encoded >> 3 | (encoded & 7) << 4;
  std::optional<BufferFormat> format =
      BufferFormat::decode(isOwn ? step.operands->memory.format : encoded, generation);
  if (!format)
    machine.refuse("this buffer format");
  for (unsigned channel = 0; !isOwn && channel < 4; ++channel)
    format->selects[channel] = descriptor.flags >> 3 * channel & 7;
  return *format;
}

void findInBuffer(Machine &machine, const Step &step, uint32_t immediate, Addresses &addresses) {
  const Transfer &transfer = step.transfer;
  const model::AmdMemoryOperands &memory = step.operands->memory;
  const Descriptor descriptor(machine, transfer.base);
  const auto scalarOffset = static_cast<uint32_t>(machine.useScalar(transfer.scalarOffset, role));
  if (transfer.channels != 0) {
    addresses.format = formatOf(machine, step, descriptor);
    addresses.bytes = addresses.format.bytesFor(transfer.channels);
  }
  const Lanes &first = lanesOf(machine, transfer.address, 0),
              &second = lanesOf(machine, transfer.address, 1);
  const Lanes &indexes = memory.hasIndex ? first : zeros;
  const Lanes &offsets = !memory.hasOffset ? zeros : memory.hasIndex ? second : first;
  const uint64_t intoScratch = descriptor.base + scalarOffset - machine.kernel.image.map.scratch;
  const bool isScratch =
      descriptor.swizzles && descriptor.addsLane() &&
      descriptor.base - machine.kernel.image.map.scratch < AddressMap::scratchSpan;
  if (descriptor.swizzles && !isScratch && !memory.address64)
    machine.refuse("a swizzled buffer other than scratch");
  forEachLane(addresses.lanes, [&](unsigned lane) {
    const uint32_t index = indexes[lane] + (descriptor.addsLane() ? lane : 0),
                   offset = offsets[lane] + immediate;
    if (memory.address64) {
      addresses.at[lane] =
          descriptor.base + (uint64_t{second[lane]} << 32 | first[lane]) + scalarOffset + immediate;
    } else if (isScratch) {
      addresses.at[lane] =
          privateAperture +
          static_cast<uint32_t>(static_cast<uint32_t>(intoScratch) / machine.target.lanes + offset);
    } else {
      addresses.at[lane] = descriptor.base + (scalarOffset + index * descriptor.stride + offset);
      addresses.inRange[lane] = descriptor.bytesInRange(index, offset, addresses.bytes,
                                                        machine.target.generation, memory.hasIndex);
      addresses.clipped |= LaneMask{addresses.inRange[lane] < addresses.bytes} << lane;
    }
  });
}

void findScalar(Machine &machine, const Step &step, int32_t immediate, Addresses &addresses) {
  const Transfer &transfer = step.transfer;
  const auto offset = static_cast<uint32_t>(machine.useScalar(transfer.scalarOffset, role));
  if (transfer.addressing == Addressing::Scalar) {
    addresses.at[0] = machine.useScalar(transfer.base, role) + offset + immediate;
  } else {
    const Descriptor descriptor(machine, transfer.base);
    const uint64_t size = uint64_t{descriptor.records} * std::max(descriptor.stride, 1U);
    const uint32_t start = offset + immediate;
    addresses.at[0] = descriptor.base + start;
    addresses.clipped =
        start + uint64_t{addresses.bytes} > size && descriptor.records != UINT32_MAX;
    addresses.inRange[0] = start >= size ? 0 : (size - start) / 4 * 4;
  }
  addresses.at[0] &= ~uint64_t{std::min(addresses.bytes, 4U) - 1};
}

/// The last element of a constant buffer is read whole, though the argument may end inside it.
void clipToConstants(const Machine &machine, Addresses &addresses) {
  for (const ConstantArgument &argument : machine.dispatch.constantArguments)
    forEachLane(addresses.lanes & ~addresses.clipped, [&](unsigned lane) {
      const uint64_t at = addresses.at[lane];
      if (at >= argument.address && at < argument.end && at + addresses.bytes > argument.end) {
        addresses.clipped |= LaneMask{1} << lane;
        addresses.inRange[lane] = argument.end - at;
      }
    });
}

/// Up to gfx8, M0 is the end of the LDS that the wave may use.
void checkLocalLimit(Machine &machine, Addresses &addresses) {
  const uint64_t limit =
      machine.useScalar(Operand::scalar(place::m0), "the limit of LDS addresses");
  if (limit >= 0x10000 || machine.wave.scalarUnset[place::m0] != 0)
    return;
  forEachLane(addresses.lanes, [&](unsigned lane) {
    const uint64_t offset = addresses.at[lane] - sharedAperture;
    if (offset < limit || offset >= machine.kernel.localRoom)
      return;
    addresses.clipped |= LaneMask{1} << lane;
    addresses.inRange[lane] = 0;
    const bool reads = machine.current->transfer.access == model::Access::Load;
    machine.report(reads ? findings::FindingKind::OutOfBoundsRead
                         : findings::FindingKind::OutOfBoundsWrite,
                   lane, [&](findings::Finding &finding) {
                     finding.message = fmt::format("{} LDS at {:#x}, and m0 limits it to {:#x}",
                                                   reads ? "reads" : "writes", offset, limit);
                     finding.hints.emplace_back("`s_mov_b32 m0, -1` lifts the limit");
                   });
  });
}

/// Up to gfx8, LDS ignores the low bits of an address, and so reaches other bytes than it names.
void checkLocalAlignment(Machine &machine, Addresses &addresses) {
  const unsigned alignment = std::bit_ceil(addresses.bytes);
  forEachLane(addresses.lanes, [&](unsigned lane) {
    if (addresses.at[lane] % alignment == 0)
      return;
    reportMisaligned(machine, lane, addresses.at[lane], alignment);
    addresses.at[lane] -= addresses.at[lane] % alignment;
  });
}

} // namespace

void reportMisaligned(Machine &machine, unsigned lane, uint64_t address, unsigned alignment) {
  machine.report(findings::FindingKind::Misaligned, lane, [&](findings::Finding &finding) {
    finding.message =
        fmt::format("{} needs an address that is a multiple of {}, and this one is {} past one",
                    machine.current->instruction->mnemonic, alignment, address % alignment);
  });
}

void findAddresses(Machine &machine, const Step &step, int32_t offset, Addresses &addresses) {
  const Transfer &transfer = step.transfer;
  addresses.bytes = transfer.bytes;
  addresses.clipped = 0;
  if (transfer.addressing <= Addressing::ScalarBuffer) {
    addresses.lanes = 1;
    findScalar(machine, step, offset, addresses);
    return clipToConstants(machine, addresses);
  }
  addresses.lanes = machine.exec();
  if (addresses.lanes == 0)
    return;
  machine.useVector(transfer.address, addresses.lanes, role);
  if (transfer.addressing == Addressing::Buffer) {
    findInBuffer(machine, step, offset, addresses);
    return clipToConstants(machine, addresses);
  }

  const Lanes &low = lanesOf(machine, transfer.address, 0),
              &high = lanesOf(machine, transfer.address, 1);
  const unsigned lanes = machine.target.lanes, laneStride = transfer.addsLane ? 4 : 0;
  uint64_t base = machine.useScalar(transfer.base, role) + offset;
  if (transfer.addressing == Addressing::Flat || transfer.addressing == Addressing::Global) {
    for (unsigned lane = 0; lane < lanes; ++lane)
      addresses.at[lane] = base + (uint64_t{high[lane]} << 32 | (low[lane] + lane * laneStride));
    return;
  }
  const bool isLocal = transfer.addressing == Addressing::Local;
  if (isLocal && !transfer.address)
    base += machine.useScalar(Operand::scalar(place::m0), role, 0xffff);
  for (unsigned lane = 0; lane < lanes; ++lane)
    addresses.at[lane] = (isLocal ? sharedAperture : privateAperture) +
                         static_cast<uint32_t>(base + low[lane] + uint64_t{lane} * laneStride);
  if (isLocal && transfer.address && machine.target.generation <= 8) {
    checkLocalLimit(machine, addresses);
    checkLocalAlignment(machine, addresses);
  }
}

} // namespace kloupe::amd
