#include "front/amd/memory/race_screen.h"

#include "front/amd/load/dispatch.h"

namespace kloupe::amd {

/// For each object in LDS, how it was touched in the last stretch that touched it.
struct LocalTouches {
  struct OfObject {
    uint32_t stretch = 0;
    uint8_t touches = 0;
  };
  std::vector<OfObject> objects;
};

namespace {

/// An atomic is tagged as a read, so nothing but these marks tells that the two race.
enum Touch : uint8_t { Read = 1, Written = 2, Updated = 4, Untagged = 8 };

bool hasAll(uint8_t touches, uint8_t wanted) { return (touches & wanted) == wanted; }

} // namespace

void prepareScreen(engine::KernelInfo &info, const launch::Size3 &groupSize) {
  info.tagsPerEpoch = groupSize[0] * groupSize[1] * groupSize[2] / info.lanes + 2;
  for (engine::ObjectInfo &object : info.objects) {
    using Home = engine::ObjectInfo::Home;
    const bool isConstant = object.home == Home::Program && object.space == engine::Space::Constant;
    object.hasWriteTags = object.hasReadTags = object.home != Home::Nowhere && !isConstant;
    object.usage.granule = RaceScreen::cellBytes;
  }
  for (engine::Usage &usage : info.computedUsage)
    usage.copiedInto = false;
}

RaceScreen::RaceScreen(Machine &owner, const engine::abi::Object &touched, model::Access access)
    : machine(owner), object(touched), writes(access == model::Access::Store) {
  engine::abi::Context &context = machine.group.context;
  const bool isLocal = object.space == engine::Space::Local;
  const uint32_t perStretch = machine.group.info.tagsPerEpoch;
  const uint64_t first = context.firstTag + uint64_t{machine.wave.barriers} * perStretch;
  if (!object.writeTags || first > engine::abi::lastTag) [[unlikely]] {
    if (object.writableSize != 0)
      giveUp(machine);
    return;
  }
  stretch = {isLocal ? 1 : context.firstTag, static_cast<uint32_t>(first),
             static_cast<uint32_t>(first + context.item),
             static_cast<uint32_t>(first + context.items)};
  while (context.epochs[0] < stretch.first)
    machine.group.tags->barrier(engine::fence::all);
  const auto id = static_cast<uint32_t>(&object - context.objects);
  auto mark = [&](uint8_t touches) -> uint8_t {
    if (isLocal)
      return markLocal(id, touches);
    const std::atomic_ref shared(machine.dispatch.touches[id]);
    const uint8_t known = shared.load();
    return hasAll(known, touches) ? known : shared.fetch_or(touches) | touches;
  };
  uint8_t touches = mark(writes ? Written : access == model::Access::Load ? Read : Updated);
  const bool isFirst = isLocal ? context.item == 0 && machine.current->isNearLocalWrite
                               : context.firstTag == perStretch;
  isUnwritten = !hasAll(touches, Written);
  needsTags = isFirst || !isUnwritten;
  if (!needsTags)
    touches = mark(Untagged);
  if (hasAll(touches, Written | Untagged) || hasAll(touches, Read | Updated))
    giveUp(machine);
}

uint8_t RaceScreen::markLocal(uint32_t id, uint8_t touches) {
  LocalTouches *&all = machine.windows.localTouches;
  if (!all) {
    all = &machine.group.state<LocalTouches>();
    all->objects.resize(machine.group.info.objects.size());
  }
  LocalTouches::OfObject &known = all->objects[id];
  if (std::exchange(known.stretch, stretch.first) != stretch.first)
    known.touches = 0;
  return known.touches |= touches;
}

} // namespace kloupe::amd
