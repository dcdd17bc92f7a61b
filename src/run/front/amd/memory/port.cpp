#include "front/amd/memory/port.h"

#include "front/amd/load/dispatch.h"
#include "front/amd/memory/race_screen.h"
#include "front/amd/memory/scratch.h"
#include "front/amd/memory/transfer.h"
#include "support/text.h"

namespace kloupe::amd {
namespace {

using findings::Finding;
using findings::FindingKind;

bool isIn(uint64_t aperture, uint64_t address) { return (address - aperture) >> 32 == 0; }

std::span<uint8_t> bytesOf(std::array<uint32_t, 16> &words, unsigned size) {
  return {reinterpret_cast<uint8_t *>(words.data()), size};
}

void clear(Payload &payload, unsigned size) {
  std::fill_n(payload.words.begin(), std::max((size + 3) / 4, 4U), 0);
  std::fill_n(payload.unset.begin(), std::max((size + 3) / 4, 4U), 0);
}

bool anyUnset(const Payload &payload, unsigned size) {
  return std::any_of(payload.unset.begin(), payload.unset.begin() + (size + 3) / 4,
                     std::identity());
}

bool isSmallAndSet(const Machine &machine, const engine::abi::Object &object) {
  static constexpr std::array<uint8_t, 4096> allSet{};
  return machine.tracksUnset && object.space == engine::Space::Local &&
         object.size <= allSet.size() && std::memcmp(object.unset, allSet.data(), object.size) == 0;
}

} // namespace

Port::Port(Machine &owner)
    : machine(owner), group(owner.group), site(owner.current->site()),
      tracksUnset(owner.tracksUnset) {}

engine::Location locate(Machine &machine, uint64_t address) {
  engine::Group &group = machine.group;
  if (isIn(sharedAperture, address)) {
    const auto offset = static_cast<int32_t>(address);
    const LocalRange &range = machine.dispatch.localRangeAt(offset);
    return {group.object(range.object), static_cast<uint64_t>(int64_t{offset} - range.offset)};
  }
  const engine::abi::Object *&recent =
      group.context.recent[machine.current->index % engine::abi::recentLookUps];
  if (address - recent->address >= recent->size)
    recent = &group.locate(address).object;
  return {*recent, address - recent->address};
}

const Window *openWindow(Machine &machine, uint64_t address) {
  const engine::Location at = locate(machine, address);
  const engine::abi::Object &object = at.object;
  if (at.offset >= object.size || object.races || !readsFreely(machine, object))
    return nullptr;
  // Once a read has left its mark in place of tags, any write gives up. So that one mark lasts the
  // stretch, and what is set in LDS stays set.
  const bool needsScreen =
      machine.isScreened && RaceScreen(machine, object, model::Access::Load).needsTags;
  const bool staysSet = machine.isScreened && !needsScreen && isSmallAndSet(machine, object);
  Windows &windows = machine.windows;
  Window &window = windows.open[windows.count++ % windows.open.size()];
  window = {address - at.offset, object.size, &object, needsScreen,
            mayBeUnset(machine, object) && !staysSet};
  return &window;
}

engine::Location Port::find(uint64_t address) {
  return address - start < extent ? engine::Location{*object, address - start}
                                  : locate(machine, address);
}

void Port::screen(const engine::Location &at, unsigned size, model::Access access) {
  if (!machine.isScreened || at.offset >= at.object.size || size > at.object.size - at.offset)
    return;
  if (RaceScreen tags(machine, at.object, access); tags.needsTags)
    tags.tag(at.offset, size);
}

bool Port::enter(uint64_t address) {
  if (isIn(privateAperture, address) || machine.dispatch.blockAt(address))
    return false;
  const engine::Location at = find(address);
  if (at.offset >= at.object.size || at.object.frameMask != 0 || *at.object.retired != 0)
    return false;
  object = &at.object;
  start = address - at.offset;
  extent = object->size;
  const bool isPlain = !engine::isAtomic(group.info.sites[site].operation);
  const bool needsAlignment =
      object->space == engine::Space::Local && machine.target.generation <= 8;
  granule = std::max<uint64_t>(object->races ? uint64_t{1} << object->races->cellShift : 1,
                               needsAlignment ? 4 : 1);
  isFreeToRead = isPlain && readsFreely(machine, *object);
  isFreeToWrite = isPlain && writesFreely(machine, *object);
  hasUnsetPlane = mayBeUnset(machine, *object);
  return true;
}

void Port::setLane(unsigned lane) { group.context.lane = std::min(lane, machine.lastLane); }

uint8_t *Port::scratchAt(unsigned lane, uint64_t address, unsigned size, bool writes) {
  const uint64_t room = machine.kernel.scratchBytes, offset = address - privateAperture;
  if (offset + size > room) {
    machine.report(writes ? FindingKind::OutOfBoundsWrite : FindingKind::OutOfBoundsRead, lane,
                   [&](Finding &finding) {
                     finding.message =
                         fmt::format("{} {} at byte {} of scratch, and each work-item has {}",
                                     writes ? "writes" : "reads", counted(size, "byte"),
                                     static_cast<int32_t>(offset), counted(room, "byte"));
                   });
    return nullptr;
  }
  return scratchOf(machine.kernel, machine.wave, lane, offset + size, tracksUnset) + offset;
}

bool Port::accessBlock(unsigned lane, uint64_t address, unsigned size, Payload *payload) {
  const Block *block = machine.dispatch.blockAt(address);
  if (!block)
    return false;
  if (block == &machine.dispatch.blocks.back())
    machine.refuse(block->name);
  const uint64_t offset = address - block->address;
  if (payload && offset + size <= block->bytes.size())
    std::memcpy(payload->words.data(), block->bytes.data() + offset, size);
  else
    machine.report(payload ? FindingKind::OutOfBoundsRead : FindingKind::ReadOnlyWrite, lane,
                   [&](Finding &finding) {
                     finding.message =
                         fmt::format("{} {} at byte {} of {}, {}", payload ? "reads" : "writes",
                                     counted(size, "byte"), offset, block->name,
                                     payload ? "of " + counted(block->bytes.size(), "byte")
                                             : "which a kernel may only read");
                   });
  return true;
}

bool Port::isAligned(unsigned lane, uint64_t address, unsigned alignment) {
  if (address % alignment != 0)
    reportMisaligned(machine, lane, address, alignment);
  return address % alignment == 0;
}

bool Port::read(unsigned lane, uint64_t address, unsigned size, Payload &payload) {
  clear(payload, size);
  payload.origin = {.kind = Origin::Kind::Scratch, .step = machine.current->index};
  if (isIn(privateAperture, address)) {
    if (const uint8_t *bytes = scratchAt(lane, address, size, false)) {
      std::memcpy(payload.words.data(), bytes, size);
      std::memcpy(payload.unset.data(), bytes + machine.kernel.scratchBytes, size);
    }
  } else if (size != 0 && !accessBlock(lane, address, size, &payload)) {
    setLane(lane);
    enter(address);
    screen(find(address), size, model::Access::Load);
    payload.origin.kind = Origin::Kind::Memory;
    group.load(
        site, find(address),
        {bytesOf(payload.words, size), bytesOf(payload.unset, size), &payload.origin.detail});
  }
  return anyUnset(payload, size);
}

const uint8_t *Port::reachConstant(uint64_t address, unsigned size) {
  const Block *block = machine.dispatch.blockAt(address);
  if (!block)
    return reach<false>(0, address, size);
  const uint64_t offset = address - block->address;
  return offset + size <= block->bytes.size() ? block->bytes.data() + offset : nullptr;
}

bool Port::readWidened(uint64_t address, unsigned size, Payload &payload) {
  uint64_t room = size;
  const Block *block = machine.dispatch.blockAt(address);
  if (block)
    room = block->bytes.size() - std::min(address - block->address, block->bytes.size());
  else if (enter(address))
    room = extent - (address - start);
  if (room >= size || room == 0 || (!block && size > 4 && room <= size / 2))
    return read(0, address, size, payload);
  clear(payload, size);
  if (!read(0, address, room, payload))
    payload.origin.kind = Origin::Kind::PastEnd;
  std::ranges::fill(bytesOf(payload.unset, size).subspan(room), tracksUnset ? 0xff : 0);
  return tracksUnset;
}

void Port::write(unsigned lane, uint64_t address, unsigned size, Payload &payload, bool hasUnset) {
  if (isIn(privateAperture, address)) {
    if (uint8_t *bytes = scratchAt(lane, address, size, true)) {
      std::memcpy(bytes, payload.words.data(), size);
      std::memcpy(bytes + machine.kernel.scratchBytes, payload.unset.data(), size);
    }
    return;
  }
  const bool isLocal = isIn(sharedAperture, address);
  if (size == 0 || accessBlock(lane, address, size, nullptr) ||
      (isLocal && machine.target.generation <= 8 && !isAligned(lane, address, std::min(size, 4U))))
    return;
  setLane(lane);
  const bool isInside = enter(address);
  const engine::Location at = find(address);
  screen(at, size, model::Access::Store);
  if (machine.isScreened && hasUnset && !isLocal)
    RaceScreen::giveUp(machine);
  uint32_t variable = payload.origin.kind == Origin::Kind::Memory ? payload.origin.detail : 0;
  const engine::Carried value{bytesOf(payload.words, size),
                              bytesOf(payload.unset, hasUnset ? size : 0), &variable};
  if (!isInside || !object->races ||
      (at.offset | size) % (uint64_t{1} << object->races->cellShift) == 0) {
    group.store(site, at, value);
    return;
  }
  // Its neighbours in a cell of the race check would be taken for a race.
  engine::abi::Object unwatched = *object;
  unwatched.races = nullptr;
  group.store(site, {unwatched, at.offset}, value);
  group.reporter.warn(site, "stores that are not aligned are left out of the race check");
}

uint64_t Port::update(unsigned lane, uint64_t address, unsigned size,
                      const std::function<uint64_t(uint64_t)> &change) {
  if (!isAligned(lane, address, size) || accessBlock(lane, address, size, nullptr))
    return 0;
  if (isIn(privateAperture, address))
    machine.refuse("an atomic in scratch");
  setLane(lane);
  enter(address);
  const engine::Location at = find(address);
  screen(at, size, model::Access::Atomic);
  if (machine.current->transfer.atomic != AtomicKind::Swap && at.offset < at.object.size &&
      size <= at.object.size - at.offset)
    if (std::optional<uint32_t> variable = group.unsetOrigin(at, size))
      machine.reportUnset(lane, "an atomic changes",
                          {Origin::Kind::Memory, false, *variable, machine.current->index});
  return group.update(site, at, size, change);
}

void Port::reportClash(unsigned lane, unsigned other, uint64_t address, unsigned size) {
  if (machine.isScreened)
    return RaceScreen::giveUp(machine);
  if (!enter(address) || !object->races)
    return;
  auto side = [&](unsigned which) {
    return engine::RaceAccess{
        site, group.index,
        group.context.item * machine.target.lanes + std::min(which, machine.lastLane), true};
  };
  setLane(lane);
  machine.report(FindingKind::DataRace, lane, [&](Finding &finding) {
    group.reporter.explainer.race(finding, *object,
                                  {address - start, size, side(lane), side(other)});
    finding.hints = {"they are lanes of one wave, which store different values at the same time"};
  });
}

} // namespace kloupe::amd
