#include "front/amd/memory/transfer.h"

#include "front/amd/execute/tally.h"
#include "front/amd/execute/waits.h"
#include "front/amd/load/dispatch.h"
#include "front/amd/memory/port.h"
#include "front/amd/memory/race_screen.h"

namespace kloupe::amd {
namespace {

using model::Access;
using model::AmdPart;

unsigned bytesOf(const Addresses &addresses, unsigned lane) {
  return addresses.clipped >> lane & 1 ? addresses.inRange[lane] : addresses.bytes;
}

bool isLocal(uint64_t address) { return (address - sharedAperture) >> 32 == 0; }

/// One address of a vector memory instruction. Those with two make two of these.
class VectorTransfer {
public:
  VectorTransfer(Machine &owner, const Step &step, const Addresses &found, unsigned part)
      : machine(owner), transfer(step.transfer), addresses(found), port(owner),
        data(transfer.data[part]), words((transfer.bytes + 3) / 4),
        firstResult(transfer.result.index + part * words),
        hasHalves(transfer.channels != 0 && transfer.half != AmdPart::Whole),
        // gfx80x gives each half a register of its own.
        packsHalves(hasHalves && std::max(transfer.result.count, data.count) < transfer.channels) {}

  void load() {
    LaneMask rest = addresses.lanes;
    if (const std::optional<unsigned> plain = plainWords(transfer.result))
      rest = *plain == 1   ? loadPlain<1>()
             : *plain == 2 ? loadPlain<2>()
             : *plain == 3 ? loadPlain<3>()
                           : loadPlain<4>();
    forEachLane(rest, [&](unsigned lane) {
      port.read(lane, addresses.at[lane], bytesOf(addresses, lane), payload);
      widen();
      if (transfer.result)
        putResult(lane);
      else
        sendToLds(lane);
    });
  }

  void store() {
    LaneMask rest = addresses.lanes;
    if (const std::optional<unsigned> plain = plainWords(data))
      rest = *plain == 1   ? storePlain<1>()
             : *plain == 2 ? storePlain<2>()
             : *plain == 3 ? storePlain<3>()
                           : storePlain<4>();
    forEachLane(rest, [&](unsigned lane) {
      const bool hasUnset = takeData(lane);
      if (hasUnset && addresses.at[lane] < sharedAperture && bytesOf(addresses, lane) != 0 &&
          usesUnset())
        machine.reportUnset(lane, "stores in global memory", payload.origin);
      port.write(lane, addresses.at[lane], bytesOf(addresses, lane), payload,
                 hasUnset && !usesUnsetIn(lane));
    });
    if (machine.group.options.checks.races)
      findClash();
  }

  void update() {
    const Operand &second = transfer.pairStride != 0 ? data : transfer.data[1];
    machine.useVector(data, addresses.lanes, "an atomic's operand");
    machine.useVector(second, addresses.lanes, "an atomic's operand");
    forEachLane(addresses.lanes, [&](unsigned lane) {
      uint64_t address = addresses.at[lane], old = 0;
      std::array<uint64_t, 2> operands{valueOf(data, lane), valueOf(second, lane)};
      if (transfer.fromLds)
        operands[0] = readSecondAddress(lane, address);
      if (bytesOf(addresses, lane) == addresses.bytes)
        old = port.update(lane, address, transfer.bytes, [&](uint64_t value) {
          return applyAtomic(transfer, value, operands[0], operands[1]);
        });
      if (!transfer.result)
        return;
      payload.words[0] = old;
      payload.words[1] = old >> 32;
      payload.unset[0] = payload.unset[1] = 0;
      putResult(lane);
    });
  }

private:
  /// How many whole dwords move unchanged between memory and these registers, if that is all.
  std::optional<unsigned> plainWords(const Operand &registers) const {
    const BufferFormat &format = addresses.format;
    const bool converts =
        transfer.channels != 0 &&
        (format.widths[0] != 32 || addresses.bytes != 4U * transfer.channels ||
         !std::equal(format.selects.begin(), format.selects.begin() + transfer.channels,
                     BufferFormat().selects.begin()));
    if (!registers || converts || addresses.bytes < 4 || addresses.clipped != 0 ||
        transfer.half != AmdPart::Whole || (addresses.lanes >> machine.lastLane) > 1)
      return std::nullopt;
    return addresses.bytes / 4;
  }

  /// Gives the lanes that it could not serve.
  template <unsigned count> LaneMask loadPlain() {
    VectorRegister *result = machine.vectors + firstResult;
    LaneMask rest = 0;
    forEachLane(addresses.lanes, [&](unsigned lane) {
      const uint8_t *bytes = port.reach<false>(lane, addresses.at[lane], 4 * count);
      rest |= LaneMask{bytes == nullptr} << lane;
      for (size_t word = 0; bytes && word < count; ++word)
        std::memcpy(&result[word].lanes[lane], bytes + 4 * word, 4);
    });
    for (unsigned word = 0; word < count; ++word)
      result[word].unsetLanes &= ~addresses.lanes;
    return rest;
  }

  template <unsigned count> LaneMask storePlain() {
    const VectorRegister *source = machine.vectors + data.index;
    LaneMask rest = 0;
    for (unsigned word = 0; word < count; ++word)
      rest |= source[word].unsetLanes & addresses.lanes;
    forEachLane(addresses.lanes & ~rest, [&](unsigned lane) {
      std::array<uint32_t, count> value{};
      for (unsigned word = 0; word < count; ++word)
        value[word] = source[word].lanes[lane];
      if (uint8_t *bytes = port.reach<true>(lane, addresses.at[lane], sizeof value, value.data()))
        std::memcpy(bytes, value.data(), sizeof value);
      else
        rest |= LaneMask{1} << lane;
    });
    return rest;
  }

  void widen() {
    if (transfer.channels != 0)
      addresses.format.unpack(payload.words.data(), payload.unset.data(), hasHalves);
    for (std::array<uint32_t, 16> *plane : {&payload.words, &payload.unset}) {
      uint32_t *word = plane->data();
      if (transfer.element == Transfer::Element::Signed)
        word[0] = signExtend(word[0], 8 * transfer.bytes);
      for (size_t pair = 0; packsHalves && pair < 2; ++pair)
        word[pair] = word[2 * pair] | word[2 * pair + 1] << 16;
    }
  }

  void putResult(unsigned lane) {
    const AmdPart part = transfer.result.part;
    const unsigned shift = part == AmdPart::HighHalf ? 16 : 0;
    const uint32_t kept = part == AmdPart::Whole ? 0 : 0xffff0000 >> shift;
    for (unsigned word = 0; word < (transfer.channels != 0 ? transfer.result.count : words);
         ++word) {
      VectorRegister &to = machine.vectors[firstResult + word];
      const uint32_t wasUnset = to.unsetLanes >> lane & 1 ? to.unset[lane] : 0;
      to.lanes[lane] = (to.lanes[lane] & kept) | (payload.words[word] << shift & ~kept);
      to.unset[lane] = (wasUnset & kept) | (payload.unset[word] << shift & ~kept);
      to.unsetLanes = (to.unsetLanes & ~(LaneMask{1} << lane)) | LaneMask{to.unset[lane] != 0}
                                                                     << lane;
      if (payload.unset[word] != 0)
        to.origin = payload.origin;
    }
  }

  void sendToLds(unsigned lane) {
    const unsigned size = transfer.channels != 0 ? 4 : 4 * words;
    const uint32_t offset = machine.useScalar(Operand::scalar(place::m0), "an address", 0x3ffff) +
                            machine.current->operands->memory.offset + lane * (size == 4 ? 4 : 16);
    port.write(lane, sharedAperture + offset, size, payload, true);
  }

  /// Gives whether any bit is unset.
  bool takeData(unsigned lane) {
    std::fill_n(payload.words.begin(), 4, 0);
    std::fill_n(payload.unset.begin(), 4, 0);
    for (unsigned word = 0; word < std::min<unsigned>(data.count, 4); ++word) {
      const VectorRegister &from = machine.vectors[data.index + word];
      payload.words[word] = from.lanes[lane];
      if (from.unsetLanes >> lane & 1) {
        payload.unset[word] = from.unset[lane];
        if (!payload.origin.isComputed ||
            std::none_of(payload.unset.begin(), payload.unset.begin() + word, std::identity()))
          payload.origin = from.origin;
      }
    }
    for (std::array<uint32_t, 16> *plane : {&payload.words, &payload.unset}) {
      uint32_t *word = plane->data();
      word[0] >>= data.part == AmdPart::HighHalf ? 16 : 0;
      for (int channel = 3; hasHalves && channel >= 0; --channel)
        word[channel] =
            (packsHalves ? word[channel / 2] >> channel % 2 * 16 : word[channel]) & 0xffff;
    }
    if (transfer.channels != 0)
      addresses.format.pack(payload.words.data(), payload.unset.data(), transfer.channels,
                            hasHalves);
    payload.words[0] &= lowBits(8 * addresses.bytes);
    payload.unset[0] &= lowBits(8 * addresses.bytes);
    return std::any_of(payload.unset.begin(), payload.unset.begin() + (addresses.bytes + 3) / 4,
                       std::identity());
  }

  /// Compilers copy padding, and fill it from any register. So a store uses unset bits only if they
  /// went through arithmetic, or if it stores nothing else and they are no copy of memory.
  bool usesUnset() const {
    const auto unset = std::span(payload.unset).first((addresses.bytes + 3) / 4);
    if (payload.origin.isComputed)
      return std::ranges::any_of(unset, [](uint32_t bits) { return (bits & 0xffff) != 0; });
    return payload.origin.kind != Origin::Kind::Memory &&
           payload.origin.kind != Origin::Kind::Scratch &&
           std::ranges::all_of(unset, [&](uint32_t bits) {
             return bits == static_cast<uint32_t>(lowBits(8 * addresses.bytes));
           });
  }
  /// What has been reported counts as set from then on.
  bool usesUnsetIn(unsigned lane) const {
    return addresses.at[lane] < sharedAperture && usesUnset();
  }

  void findClash() {
    std::array<std::pair<uint64_t, unsigned>, mostLanes> places;
    unsigned count = 0;
    bool ascends = true;
    forEachLane(addresses.lanes & ~addresses.clipped, [&](unsigned lane) {
      ascends &= count == 0 || addresses.at[lane] > places[count - 1].first;
      places[count++] = {addresses.at[lane], lane};
    });
    if (ascends || places[0].first >= privateAperture)
      return;
    std::sort(places.begin(), places.begin() + count);
    for (unsigned index = 1; index < count; ++index) {
      if (places[index].first != places[index - 1].first)
        continue;
      takeData(places[index - 1].second);
      const Payload earlier = payload;
      takeData(places[index].second);
      for (unsigned word = 0; word < (addresses.bytes + 3) / 4; ++word)
        if (((earlier.words[word] ^ payload.words[word]) &
             ~(earlier.unset[word] | payload.unset[word])) != 0)
          return port.reportClash(places[index].second, places[index - 1].second,
                                  places[index].first, addresses.bytes);
    }
  }

  uint64_t valueOf(const Operand &operand, unsigned lane) const {
    if (!operand.isVector())
      return 0;
    const VectorRegister *from = machine.vectors + operand.index;
    return from[0].lanes[lane] |
           (words > 1 && operand.count > 1 ? uint64_t{from[1].lanes[lane]} << 32 : 0);
  }

  /// The offset of a src2 instruction, or the top of its address, is the distance to its operand.
  uint64_t readSecondAddress(unsigned lane, uint64_t &address) {
    const uint32_t offset = machine.current->operands->memory.offset;
    const uint32_t distance = offset & 0x8000 ? static_cast<uint32_t>(address) >> 17 : offset;
    if (offset & 0x8000)
      address = sharedAperture + (address & 0x1ffff);
    port.read(lane, sharedAperture + static_cast<uint32_t>(address + 4 * signExtend(distance, 15)),
              transfer.bytes, payload);
    return payload.words[0] | uint64_t{payload.words[1]} << 32;
  }

  Machine &machine;
  const Transfer &transfer;
  const Addresses &addresses;
  Port port;
  const Operand &data;
  const unsigned words;
  const unsigned firstResult;
  const bool hasHalves;
  const bool packsHalves;
  Payload payload{};
};

} // namespace

void runVectorTransfer(Machine &machine, const Step &step) {
  const Transfer &transfer = step.transfer;
  const int32_t offset = transfer.fromLds ? 0 : step.operands->memory.offset;
  const unsigned parts = transfer.pairStride != 0 ? 2 : 1;
  // The first result may overwrite the address register.
  std::array<Addresses, 2> addresses;
  for (unsigned part = 0; part < parts; ++part)
    findAddresses(machine, step,
                  parts == 1 ? offset : (offset >> 8 * part & 255) * transfer.pairStride,
                  addresses[part]);
  for (unsigned part = 0; part < parts && addresses[0].lanes != 0; ++part) {
    if (machine.tallies)
      countAccess(machine, addresses[part]);
    VectorTransfer one(machine, step, addresses[part], part);
    if (transfer.access == Access::Load)
      one.load();
    else if (transfer.access == Access::Store)
      one.store();
    else
      one.update();
  }
  LaneMask localLanes = 0;
  if (transfer.addressing == Transfer::Addressing::Flat)
    forEachLane(addresses[0].lanes, [&](unsigned lane) {
      localLanes |= LaneMask{isLocal(addresses[0].at[lane])} << lane;
    });
  machine.wave.hasLoaded |= transfer.access != Access::Store;
  // The proof that no wait is missing took it for global.
  if (localLanes != 0 && !machine.followsWaits && machine.target.generation < 9)
    RaceScreen::giveUp(machine);
  issue(machine, step, addresses[0].lanes, localLanes);
}

void runScalarTransfer(Machine &machine, const Step &step) {
  const Transfer &transfer = step.transfer;
  Addresses addresses;
  findAddresses(machine, step, step.operands->memory.offset, addresses);
  const unsigned size = bytesOf(addresses, 0);
  Port port(machine);
  machine.wave.hasLoaded |= transfer.access != Access::Store;
  issue(machine, step, machine.allLanes);
  if (transfer.access == Access::Load && size == 4U * transfer.result.count)
    if (const uint8_t *bytes = port.reachConstant(addresses.at[0], size)) {
      for (size_t word = 0; word < transfer.result.count; ++word) {
        uint32_t value = 0;
        std::memcpy(&value, bytes + 4 * word, sizeof value);
        machine.setScalar(Operand::scalar(transfer.result.index + word), value);
      }
      return;
    }
  Payload payload{};
  if (transfer.access == Access::Load) {
    port.readWidened(addresses.at[0], size, payload);
    if (transfer.element == Transfer::Element::Signed)
      payload.words[0] = signExtend(payload.words[0], 8 * transfer.bytes);
  } else if (transfer.access == Access::Store) {
    for (unsigned word = 0; word < size / 4; ++word)
      payload.words[word] = machine.useScalar(transfer.data[0].word(word), "what it stores");
    port.write(0, addresses.at[0], size, payload, false);
  } else if (size == addresses.bytes) {
    const uint64_t data = machine.useScalar(transfer.data[0], "an atomic's operand");
    const uint64_t second = machine.useScalar(transfer.data[1], "an atomic's operand");
    const uint64_t old = port.update(0, addresses.at[0], size, [&](uint64_t value) {
      return applyAtomic(transfer, value, data, second);
    });
    std::memcpy(payload.words.data(), &old, sizeof old);
  }
  for (unsigned word = 0; word < transfer.result.count; ++word)
    machine.writeScalar(transfer.result.word(word), {payload.words[word], payload.unset[word]},
                        payload.origin);
}

void runCounter(Machine &machine, const Step &step) {
  Addresses addresses;
  findAddresses(machine, step, step.operands->memory.offset, addresses);
  if (addresses.lanes != 0) {
    VectorValue old;
    old.bits.fill(Port(machine).update(
        std::countr_zero(addresses.lanes), addresses.at[0], 4, [&](uint64_t value) {
          return applyAtomic(step.transfer, value, std::popcount(addresses.lanes), 0);
        }));
    machine.writeVector(step.transfer.result.index, old, addresses.lanes, {});
  }
  issue(machine, step, addresses.lanes);
}

} // namespace kloupe::amd
