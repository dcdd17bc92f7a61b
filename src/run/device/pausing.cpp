#include "device/pausing.h"

#include "kernel/debuggee.h"

namespace kloupe::engine {
namespace {

template <typename Element> std::span<uint8_t> bytesOf(Element *first, uint64_t count) {
  return {reinterpret_cast<uint8_t *>(first), first ? count * sizeof(Element) : 0};
}

std::vector<RaceShadow *> shadowsOf(const Group &group) {
  std::vector<RaceShadow *> shadows;
  for (uint32_t id = 0; id < group.info.objects.size(); ++id)
    if (group.info.objects[id].isInLocalMemory() && group.object(id).races)
      shadows.push_back(group.object(id).races);
  return shadows;
}

std::vector<std::span<uint8_t>> planesOf(const Group &group) {
  const abi::Context &context = group.context;
  const Footprint &footprint = group.binding.footprint;
  std::vector<std::span<uint8_t>> planes{
      bytesOf(context.states, context.items),
      {context.spills, group.binding.kernel.code->spillSize * footprint.frames},
      {context.exchanges, group.info.exchangeSize * footprint.frames}};
  // Local memory and the frames are one block each, which starts with the first such object.
  const std::vector<ObjectInfo> &objects = group.info.objects;
  if (auto first = std::ranges::find_if(objects, &ObjectInfo::isInLocalMemory);
      first != objects.end())
    planes.emplace_back(group.object(first - objects.begin()).data, 3 * footprint.localBytes);
  if (auto first = std::ranges::find(objects, ObjectInfo::Home::Frame, &ObjectInfo::home);
      first != objects.end())
    planes.emplace_back(group.object(first - objects.begin()).data,
                        footprint.frameBytes * footprint.frames *
                            (group.binding.kernel.variant.uninitialized ? 3 : 1));
  for (const RaceShadow *shadow : shadowsOf(group))
    planes.insert(planes.end(),
                  {shadow->writes.bytes(), shadow->reads.bytes(), shadow->atomics.bytes()});
  return planes;
}

bool isPause(const Site &site) {
  return site.operation == Operation::Yield && site.builtin == pauseName;
}

/// Whether the scheduler may remember something about an item. A wave yields in any
/// long loop, which only counts once it is idle.
bool leavesState(const KernelInfo &info) {
  return info.waitsForGroups || std::ranges::any_of(info.sites, [&](const Site &site) {
           const bool spins =
               site.inSpinLoop || (site.operation == Operation::Yield && !isPause(site));
           return (spins && info.lanes == 1) || site.party == Party::Ready || site.polls;
         });
}

} // namespace

SavedGroup::SavedGroup(const Group &group)
    : item(group.context.item), order(group.races.order), changes(group.context.changes),
      serviceStates(group.serviceStates), finishers(group.finishers) {
  for (const std::span<uint8_t> plane : planesOf(group))
    planes.emplace_back(plane.begin(), plane.end());
  for (const RaceShadow *shadow : shadowsOf(group))
    lists.push_back(shadow->lists);
}

void SavedGroup::putBack(Group &group) const {
  for (size_t index = 0; const std::span<uint8_t> plane : planesOf(group))
    std::ranges::copy(planes[index++], plane.begin());
  for (size_t index = 0; RaceShadow *shadow : shadowsOf(group))
    shadow->lists = lists[index++];
  std::destroy_at(&group.races.order);
  std::construct_at(&group.races.order, order);
  group.context.changes = changes;
  group.serviceStates = serviceStates;
  group.finishers = finishers;
}

uint64_t SavedGroup::size() const {
  uint64_t bytes = 0;
  for (const std::vector<uint8_t> &plane : planes)
    bytes += plane.size();
  return bytes;
}

PausingCode::PausingCode(std::unique_ptr<Code> code, const KernelInfo &info,
                         const SteppingEvents &receiver)
    : isResumable(!leavesState(info)), inner(std::move(code)), events(receiver) {
  spillSize = inner->spillSize;
}

/// A step that ends with the group's last item also ends the scheduler's round. So what follows it
/// is what follows the group's first step, and a saved group can go on from inside that one.
void PausingCode::step(abi::Context &context, uint32_t begin, uint32_t end) const {
  Group &group = *context.group;
  if (const SavedGroup *saved = std::exchange(resumeFrom, nullptr)) {
    saved->putBack(group);
    begin = saved->item;
  }
  for (uint32_t item = begin; item < end && !group.isStopped(); ++item) {
    if (group.isFinished(item))
      continue;
    do {
      context.item = item;
      events.paused(isResumable && end == context.items);
      events.itemResumed(item);
      inner->step(context, item, item + 1);
    } while (!group.isStopped() && group.isWaiting(item) &&
             isPause(group.info.sites[group.siteOf(item)]));
    if (group.isFinished(item) && !group.isStopped())
      events.itemFinished();
    if (group.isWaiting(item) && group.info.sites[group.siteOf(item)].inSpinLoop)
      isResumable &= context.states[item] >> 32 == 0;
  }
}

} // namespace kloupe::engine
