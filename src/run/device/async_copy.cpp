// An asynchronous copy is made as soon as the whole group has asked for it. Only the race check
// treats it as still running, until the wait.
#include "device/worker.h"
#include "kernel/limits.h"

namespace kloupe::engine {
namespace {

/// A count beyond this is a mistake, and the first elements out of bounds have shown it.
uint64_t countWorthCopying(uint64_t count, const Location &to, const Location &from,
                           uint64_t size) {
  return std::min(count, std::max(to.object.size, from.object.size) / size + 1);
}

} // namespace

void Worker::copyElement(uint32_t index, const Location &to, const Location &from) {
  const Site &site = info.sites[index];
  const bool canRead = checkAccess(index, from, site.size, false);
  if (!checkAccess(index, to, site.size, true))
    return;
  const auto bytes = [&](const Location &at, uint8_t *abi::Object::*which) {
    return plane(at, which, context.item);
  };
  std::optional<uint32_t> origin;
  if (canRead) {
    noteRead(index, from, site.size);
    if (from.object.races)
      races.startCopy(index, from.object, from.offset, site.size, false);
    origin = unsetOrigin(from, site.threeLanes ? site.size / 4 * 3 : site.size);
    std::memmove(bytes(to, &abi::Object::data), bytes(from, &abi::Object::data), site.size);
  } else {
    std::memset(bytes(to, &abi::Object::data), 0, site.size);
  }
  if (to.object.races)
    races.startCopy(index, to.object, to.offset, site.size, true);

  if (origin && to.object.space == Space::Global) {
    reportUnset(index, *std::exchange(origin, std::nullopt));
  } else if (origin) {
    std::memmove(bytes(to, &abi::Object::unset), bytes(from, &abi::Object::unset), site.size);
    for (uint64_t word = to.offset / 4 * 4; word < to.offset + site.size; word += 4)
      std::memcpy(bytes({to.object, word}, &abi::Object::origins), &*origin, sizeof *origin);
  }
  if (!origin && binding.kernel.variant.uninitialized)
    std::memset(bytes(to, &abi::Object::unset), 0, site.size);
  noteWrite(to, site.size);
}

void Worker::startCopy(uint32_t site, const Items &items) {
  if (pendingCopies.size() == limits::pendingCopies) {
    copiedTooMuch = true;
    for (const PendingCopy &copy : std::exchange(pendingCopies, {}))
      finishCopy(copy);
  }
  const Operands arguments = operands(site, items.front());
  const uint64_t size = info.sites[site].size;
  const Location to = locate(arguments.bits(0));
  const Location from = locate(arguments.bits(1));
  // The stride is that of the global side.
  const uint64_t stride = arguments.bits(3) * size;
  const bool gathers = to.object.space == Space::Local;
  const PendingCopy copy{site,
                         arguments.bits(4) != 0 ? arguments.bits(4) : ++lastEvent,
                         arguments.bits(0),
                         arguments.bits(1),
                         countWorthCopying(arguments.bits(2), to, from, size),
                         gathers ? size : stride,
                         gathers ? stride : size};
  for (uint64_t element = 0; element < copy.count; ++element)
    copyElement(site, {to.object, to.offset + element * copy.targetStride},
                {from.object, from.offset + element * copy.sourceStride});
  pendingCopies.push_back(copy);
  for (const uint32_t item : items)
    operands(site, item).answer(copy.event);
}

void Worker::finishCopy(const PendingCopy &copy) {
  const uint64_t size = info.sites[copy.site].size;
  for (const auto &[address, stride] :
       {std::pair(copy.target, copy.targetStride), {copy.source, copy.sourceStride}}) {
    const Location start = locate(address);
    for (uint64_t element = 0; start.object.races && element < copy.count; ++element)
      if (const uint64_t offset = start.offset + element * stride;
          offset < start.object.size && size <= start.object.size - offset)
        races.finishCopy(copy.site, start.object, offset, size);
  }
}

void Worker::waitForCopies(uint32_t site) {
  const Operands arguments = operands(site, context.item);
  const Location list = locate(arguments.bits(1));
  for (int32_t index = 0; index < static_cast<int32_t>(arguments.bits(0)); ++index) {
    uint64_t event = 0;
    const Location at{list.object, list.offset + index * sizeof event};
    if (!checkAccess(site, at, sizeof event, false))
      return;
    std::memcpy(&event, plane(at, &abi::Object::data, context.item), sizeof event);
    std::erase_if(pendingCopies, [&](const PendingCopy &copy) {
      if (copy.event == event)
        finishCopy(copy);
      return copy.event == event;
    });
  }
}

void Worker::reportMissingWaits() {
  context.item = 0;
  for (const PendingCopy &copy : pendingCopies)
    report(FindingKind::MissingWait, copy.site, [](Finding &finding) {
      finding.message = "the kernel ends without wait_group_events for this copy";
    });
}

} // namespace kloupe::engine
