// No exception can pass through generated code, so each of these is noexcept.
#include "device/entry_points.h"

#include "device/counter.h"
#include "device/services/services.h"

namespace kloupe::engine {
namespace {

using abi::Context;
using abi::Object;

const Object *lookUp(Context *context, uint64_t address) noexcept {
  return &context->group->locate(address).object;
}

/// A size of zero means that the address was unset, which has been reported.
void badAccess(Context *context, uint32_t site, const Object *object, int64_t offset, uint64_t size,
               int64_t windowStart, uint64_t windowSize) noexcept {
  Group &group = *context->group;
  const bool writes = isStore(group.info.sites[site].operation);
  if (size != 0)
    group.reporter.badAccess(
        site, {*object, offset, size, writes, group.isRetired(*object), windowStart, windowSize});
}

void unsetUse(Context *context, uint32_t site, uint32_t origin) noexcept {
  context->group->reporter.unsetUse(site, origin);
}

void raceRead(Context *context, uint32_t site, const Object *object, uint64_t offset,
              uint64_t size) noexcept {
  context->group->races.read(site, *object, offset, size);
}

void raceWrite(Context *context, uint32_t site, const Object *object, uint64_t offset,
               uint64_t size, uint32_t keepsValue) noexcept {
  context->group->races.write(site, *object, offset, size, keepsValue != 0);
}

void raceAtomic(Context *context, uint32_t site, const Object *object, uint64_t offset,
                uint64_t size, uint32_t replaces) noexcept {
  context->group->races.atomic(site, *object, offset, size, replaces != 0);
}

void noteRead(Context *context, uint32_t site, const Object *object, uint64_t offset,
              uint64_t size) noexcept {
  context->group->noteRead(site, {*object, offset}, size);
}

void noteWrite(Context *context, uint32_t site, const Object *object, uint64_t offset,
               uint64_t size) noexcept {
  context->group->noteWrite(site, {*object, offset}, size);
}

void service(Context *context, uint32_t site) noexcept { serve(*context->group, site); }

void serveItem(Context *context, uint32_t site, uint32_t item) noexcept {
  const uint32_t row = std::exchange(context->item, item);
  serve(*context->group, site);
  context->item = row;
}

void giveUp(Context *context, uint32_t site, uint32_t lane) noexcept {
  Group &group = *context->group;
  if (site == 0)
    return group.reporter.runAlone();
  if (group.info.lanes == 1)
    context->item = context->item * group.binding.kernel.variant.rowLanes + lane;
  else
    context->lane = lane;
  serve(group, site);
}

void claimedTwice(Context *context) noexcept { context->group->tags->claimedTwice = true; }

void resumed(Context *context) noexcept {
  const Group &group = *context->group;
  if (group.reporter.events->itemResumed && !group.isFinished(context->item) && !group.isStopped())
    group.reporter.events->itemResumed(context->item);
}

template <typename Function>
std::pair<std::string, void *> entry(const char *name, Function *function) {
  return {name, reinterpret_cast<void *>(function)};
}

} // namespace

Symbols entryPoints() {
  namespace names = abi::entry;
  return {entry(names::lookUp, lookUp),
          entry(names::badAccess, badAccess),
          entry(names::unsetUse, unsetUse),
          entry(names::raceRead, raceRead),
          entry(names::raceWrite, raceWrite),
          entry(names::raceAtomic, raceAtomic),
          entry(names::noteRead, noteRead),
          entry(names::noteWrite, noteWrite),
          entry(names::service, service),
          entry(names::giveUp, giveUp),
          entry(names::serveItem, serveItem),
          entry(names::claimedTwice, claimedTwice),
          entry(names::resumed, resumed),
          entry(leaveWordSymbol, leaveWord),
          entry(countStretchSymbol, chooseCountStretch()),
          entry(countAccessSymbol, countAccess)};
}

} // namespace kloupe::engine
