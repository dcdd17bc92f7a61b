// Checked accesses for services, and for code that does not have the checks compiled into it.
#include "device/pausing.h"
#include "device/touches.h"
#include "kernel/limits.h"

namespace kloupe::engine {
namespace {

constexpr uint64_t originUnit = 4;
constexpr size_t latestLookUps = 4;

template <typename Word>
uint64_t updateWord(uint8_t *place, const std::function<uint64_t(uint64_t)> &change) {
  const std::atomic_ref word(*reinterpret_cast<Word *>(place));
  Word old = word.load();
  while (!word.compare_exchange_weak(old, static_cast<Word>(change(old)))) {
  }
  return old;
}

} // namespace

Location Group::locate(uint64_t address) {
  // Services take turns between few objects, and finding an allocation takes a lock.
  const std::span latest = std::span(context.recent).last<latestLookUps>();
  for (const abi::Object *object : latest)
    if (address - object->address < object->size)
      return {*object, address - object->address};
  const auto at = [&](const abi::Object &found) {
    if (address - found.address < found.size) {
      std::shift_right(latest.begin(), latest.end(), 1);
      latest.front() = &found;
    }
    return Location{found, address - found.address};
  };
  const uint32_t id = binding.objectAt(address);
  if (id != 0 && address - objects[id].address < objects[id].detail->size)
    return at(objects[id]);
  for (uint32_t rank = 0; info.peerStride != 0 && rank < cluster.size(); ++rank) {
    const uint64_t distance = (rank + 1) * info.peerStride;
    const uint32_t theirs = binding.objectAt(address - distance);
    if (objects[theirs].space != Space::Local || id != 0)
      continue;
    abi::Object &peer =
        peerObjects.try_emplace({rank, theirs}, cluster[rank]->objects[theirs]).first->second;
    peer.address = objects[theirs].address + distance;
    return at(peer);
  }
  const abi::Object *allocation = binding.allocationAt(address);
  const bool isInside = allocation && address - allocation->address < allocation->detail->size;
  return at(allocation && (id == 0 || isInside) ? *allocation : objects[id]);
}

bool Group::checkAccess(uint32_t site, const Location &at, uint64_t size, bool writes) {
  const uint64_t extent = writes ? at.object.writableSize : at.object.size;
  if (at.offset <= extent && size <= extent - at.offset &&
      (at.offset & (info.sites[site].alignment - 1)) == 0 && !isRetired(at.object))
    return true;
  reporter.badAccess(
      site, {at.object, static_cast<int64_t>(at.offset), size, writes, isRetired(at.object)});
  return false;
}

std::optional<uint32_t> Group::unsetOrigin(const Location &at, uint64_t size) const {
  if (!binding.kernel.variant.uninitialized)
    return std::nullopt;
  const uint8_t *bits = plane(at, &abi::Object::unset, context.item);
  if (std::all_of(bits, bits + size, std::logical_not()))
    return std::nullopt;
  uint32_t origin = 0;
  std::memcpy(
      &origin,
      plane({at.object, at.offset / originUnit * originUnit}, &abi::Object::origins, context.item),
      sizeof origin);
  return origin != 0 ? origin : at.object.variable;
}

void Group::noteRead(uint32_t site, const Location &at, uint64_t size) {
  if (!isAtomic(info.sites[site].operation) || !options.trackAccesses)
    touch(at, size, site, Storage::Read);
  if (at.object.writeOnly)
    report(FindingKind::WriteOnlyRead, site, [&](Finding &finding) {
      reporter.explainer.againstAccess(finding, info.sites[site], at.object, at.offset, size);
    });
  if (watchStores && !isStopped())
    static_cast<const SteppingEvents *>(reporter.events)
        ->loaded(at.object.address + at.offset, size);
}

void Group::noteWrite(uint32_t site, const Location &at, uint64_t size) {
  touch(at, size, site, isAtomic(info.sites[site].operation) ? Storage::Updated : Storage::Written);
  if (at.object.readOnly)
    report(FindingKind::ReadOnlyWrite, site, [&](Finding &finding) {
      reporter.explainer.againstAccess(finding, info.sites[site], at.object, at.offset, size);
    });
  if (watchStores && reporter.events->stored && !isStopped())
    reporter.events->stored(at.object.address + at.offset, size);
}

bool Group::load(uint32_t site, const Location &at, const Carried &value) {
  const uint64_t size = value.bytes.size();
  std::ranges::fill(value.unset, 0);
  if (!checkAccess(site, at, size, false)) {
    std::ranges::fill(value.bytes, 0);
    return false;
  }
  noteRead(site, at, size);
  if (at.object.races && isAtomic(info.sites[site].operation))
    races.atomic(site, at.object, at.offset, size, false);
  else if (at.object.races)
    races.read(site, at.object, at.offset, size);
  std::memcpy(value.bytes.data(), plane(at, &abi::Object::data, context.item), size);
  if (const std::optional<uint32_t> origin = unsetOrigin(at, size);
      origin && !value.unset.empty()) {
    std::memcpy(value.unset.data(), plane(at, &abi::Object::unset, context.item), size);
    if (value.origin)
      *value.origin = *origin;
  }
  return true;
}

bool Group::store(uint32_t site, const Location &at, const Carried &value) {
  const uint64_t size = value.bytes.size();
  if (!checkAccess(site, at, size, true))
    return false;
  uint8_t *data = plane(at, &abi::Object::data, context.item);
  const bool keepsValue = std::memcmp(data, value.bytes.data(), size) == 0;
  if (at.object.races && isAtomic(info.sites[site].operation))
    races.atomic(site, at.object, at.offset, size, true);
  else if (at.object.races)
    races.write(site, at.object, at.offset, size, keepsValue);
  if (binding.kernel.variant.uninitialized) {
    uint8_t *unset = plane(at, &abi::Object::unset, context.item);
    std::memset(unset, 0, size);
    if (std::ranges::any_of(value.unset, std::identity())) {
      std::ranges::copy(value.unset, unset);
      for (uint64_t word = at.offset / originUnit * originUnit;
           value.origin && word < at.offset + size; word += originUnit)
        std::memcpy(plane({at.object, word}, &abi::Object::origins, context.item), value.origin,
                    originUnit);
    }
  }
  std::memcpy(data, value.bytes.data(), size);
  context.changes += !keepsValue;
  noteWrite(site, at, size);
  return true;
}

uint64_t Group::update(uint32_t site, const Location &at, unsigned size,
                       const std::function<uint64_t(uint64_t)> &change) {
  if (!checkAccess(site, at, size, true))
    return 0;
  noteRead(site, at, size);
  if (at.object.races)
    races.atomic(site, at.object, at.offset, size, false);
  uint8_t *data = plane(at, &abi::Object::data, context.item);
  constexpr std::array updates{updateWord<uint8_t>, updateWord<uint16_t>, updateWord<uint32_t>,
                               updateWord<uint64_t>};
  const uint64_t old = updates[std::countr_zero(size)](data, change);
  context.changes += std::memcmp(data, &old, size) != 0;
  if (binding.kernel.variant.uninitialized)
    std::memset(plane(at, &abi::Object::unset, context.item), 0, size);
  noteWrite(site, at, size);
  return old;
}

std::string Group::readString(uint32_t site, uint64_t address) {
  const Location start = locate(address);
  std::string text;
  for (uint64_t offset = start.offset;
       text.size() <= limits::printedBytes && checkAccess(site, {start.object, offset}, 1, false);
       ++offset) {
    noteRead(site, {start.object, offset}, 1);
    const char letter =
        static_cast<char>(*plane({start.object, offset}, &abi::Object::data, context.item));
    if (letter == 0)
      break;
    text += letter;
  }
  return text;
}

} // namespace kloupe::engine
