// An asynchronous copy is made as soon as the whole group has asked for it. Only the race check
// treats it as still running, until the wait.
#include "device/services/services.h"
#include "kernel/limits.h"

namespace kloupe::engine {
namespace {

struct PendingCopy {
  uint32_t site;
  uint64_t event;
  uint64_t target;
  uint64_t source;
  uint64_t count;
  uint64_t targetStride;
  uint64_t sourceStride;
};

struct Copies {
  std::vector<PendingCopy> pending;
  uint64_t lastEvent = 0;
  bool areWatched = false;
};

/// A count beyond this is a mistake, and the first elements out of bounds have shown it.
uint64_t countWorthCopying(uint64_t count, const Location &to, const Location &from,
                           uint64_t size) {
  return std::min(count, std::max(to.object.size, from.object.size) / size + 1);
}

void copyElement(Group &group, uint32_t index, const Location &to, const Location &from) {
  const Site &site = group.info.sites[index];
  const bool canRead = group.checkAccess(index, from, site.size, false);
  if (!group.checkAccess(index, to, site.size, true))
    return;
  const auto bytes = [&](const Location &at, uint8_t *abi::Object::*which) {
    return group.plane(at, which, group.context.item);
  };
  std::optional<uint32_t> origin;
  if (canRead) {
    group.noteRead(index, from, site.size);
    if (from.object.races)
      group.races.startCopy(index, from.object, from.offset, site.size, false);
    origin = group.unsetOrigin(from, site.threeLanes ? site.size / 4 * 3 : site.size);
    std::memmove(bytes(to, &abi::Object::data), bytes(from, &abi::Object::data), site.size);
  } else {
    std::memset(bytes(to, &abi::Object::data), 0, site.size);
  }
  if (to.object.races)
    group.races.startCopy(index, to.object, to.offset, site.size, true);

  if (origin && to.object.space == Space::Global) {
    group.reporter.unsetUse(index, *std::exchange(origin, std::nullopt));
  } else if (origin) {
    std::memmove(bytes(to, &abi::Object::unset), bytes(from, &abi::Object::unset), site.size);
    for (uint64_t word = to.offset / 4 * 4; word < to.offset + site.size; word += 4)
      std::memcpy(bytes({to.object, word}, &abi::Object::origins), &*origin, sizeof *origin);
  }
  if (!origin && group.binding.kernel.variant.uninitialized)
    std::memset(bytes(to, &abi::Object::unset), 0, site.size);
  group.noteWrite(index, to, site.size);
}

void finishCopy(Group &group, const PendingCopy &copy) {
  const uint64_t size = group.info.sites[copy.site].size;
  for (const auto &[address, stride] :
       {std::pair(copy.target, copy.targetStride), {copy.source, copy.sourceStride}}) {
    const Location start = group.locate(address);
    for (uint64_t element = 0; start.object.races && element < copy.count; ++element)
      if (const uint64_t offset = start.offset + element * stride;
          offset < start.object.size && size <= start.object.size - offset)
        group.races.finishCopy(copy.site, start.object, offset, size);
  }
}

void reportMissingWaits(Group &group) {
  for (const PendingCopy &copy : group.state<Copies>().pending)
    group.report(FindingKind::MissingWait, copy.site, [](Finding &finding) {
      finding.message = "the kernel ends without wait_group_events for this copy";
    });
}

} // namespace

void startCopy(Group &group, uint32_t site, Items items) {
  Copies &copies = group.state<Copies>();
  if (!std::exchange(copies.areWatched, true))
    group.atFinish([&group] { reportMissingWaits(group); });
  if (copies.pending.size() == limits::pendingCopies) {
    if (group.binding.kernel.variant.races)
      group.reporter.warn(
          0, fmt::format("a work-group had more than {} asynchronous copies under way; "
                         "the race check took those as finished",
                         limits::pendingCopies));
    for (const PendingCopy &copy : std::exchange(copies.pending, {}))
      finishCopy(group, copy);
  }
  const Operands arguments = group.operands(site, items.front());
  const uint64_t size = group.info.sites[site].size;
  const Location to = group.locate(arguments.bits(0));
  const Location from = group.locate(arguments.bits(1));
  // The stride is that of the global side.
  const uint64_t stride = arguments.bits(3) * size;
  const bool gathers = to.object.space == Space::Local;
  const PendingCopy copy{site,
                         arguments.bits(4) != 0 ? arguments.bits(4) : ++copies.lastEvent,
                         arguments.bits(0),
                         arguments.bits(1),
                         countWorthCopying(arguments.bits(2), to, from, size),
                         gathers ? size : stride,
                         gathers ? stride : size};
  for (uint64_t element = 0; element < copy.count; ++element)
    copyElement(group, site, {to.object, to.offset + element * copy.targetStride},
                {from.object, from.offset + element * copy.sourceStride});
  ++group.context.changes;
  copies.pending.push_back(copy);
  for (const uint32_t item : items)
    group.operands(site, item).answer(copy.event);
}

void waitForCopies(Group &group, uint32_t site) {
  const Operands arguments = group.operands(site, group.context.item);
  const Location list = group.locate(arguments.bits(1));
  const uint64_t size = group.info.sites[site].size; // Of an event_t.
  for (int32_t index = 0; index < static_cast<int32_t>(arguments.bits(0)); ++index) {
    uint64_t event = 0;
    const Location at{list.object, list.offset + index * size};
    if (!group.checkAccess(site, at, size, false))
      return;
    std::memcpy(&event, group.plane(at, &abi::Object::data, group.context.item), size);
    std::erase_if(group.state<Copies>().pending, [&](const PendingCopy &copy) {
      if (copy.event == event)
        finishCopy(group, copy);
      return copy.event == event;
    });
  }
}

} // namespace kloupe::engine
