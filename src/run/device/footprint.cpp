#include "device/footprint.h"

#include "device/group.h"
#include "kernel/limits.h"

namespace kloupe::engine {
namespace {

/// The unset bits and their origins.
constexpr uint64_t unsetPlanes = 2;
/// Its state, its ids and what the scheduler notes about it.
constexpr uint64_t tableBytesPerItem = 64;

[[noreturn]] void refuse(Space space, uint64_t limit) {
  throw Unsupported(
      fmt::format("the engine does not support more than {} MiB of {} memory in a work-group",
                  limit >> 20, nameOf(space)));
}

} // namespace

Footprint::Footprint(const Binding &binding, uint64_t shadowLimit) {
  const KernelInfo &info = binding.kernel.info;
  const Variant &variant = binding.kernel.variant;
  const auto raceBytes = [&](uint64_t size, const Usage &usage) {
    return variant.races ? RaceShadow::bytesFor(size, usage) : 0;
  };

  uint64_t declaredLocal = 0;
  uint64_t groupShadows = 0;
  for (uint32_t id = 0; id < info.objects.size(); ++id) {
    const ObjectInfo &object = info.objects[id];
    const uint64_t size = binding.objects[id].detail->size;
    if (object.home == ObjectInfo::Home::Frame)
      frameBytes += padded(std::min(size, limits::privateBytes));
    if (!object.isInLocalMemory())
      continue;
    if (size > limits::localBytes - declaredLocal)
      refuse(Space::Local, limits::localBytes);
    declaredLocal += size;
    localBytes += padded(size);
    groupShadows += raceBytes(size, info.usageOf(object));
  }
  frames = info.suspends || variant.debug
               ? (binding.geometry.groupSize + info.lanes - 1) / info.lanes
               : 1;
  const uint64_t itemBytes = frameBytes + binding.kernel.code->spillSize + info.exchangeSize;
  if (itemBytes > limits::privateBytes / frames)
    refuse(Space::Private, limits::privateBytes);
  if (variant.uninitialized)
    groupShadows += unsetPlanes * (localBytes + frameBytes * frames);

  uint64_t shadows = groupShadows;
  for (const Storage &storage : binding.storages) {
    shadows += raceBytes(storage.bytes().size(), storage.usage);
    if (variant.uninitialized && storage.mayBeUnset())
      shadows += unsetPlanes * storage.bytes().size();
  }
  if (shadows > shadowLimit)
    fail("the checks could take {} MiB of shadow memory, past the limit of {} MiB; "
         "--checks memory takes none, and KLOUPE_MAX_MEMORY_MIB raises the limit",
         (shadows >> 20) + 1, shadowLimit >> 20);

  const uint64_t tables = sizeof(Group) + binding.objects.size() * sizeof(abi::Object) +
                          binding.geometry.groupSize * tableBytesPerItem;
  const uint64_t groupBytes = localBytes + itemBytes * frames + groupShadows + tables;
  mostGroups = std::max<uint64_t>(limits::bytesOfAllGroups / groupBytes, 1);
}

} // namespace kloupe::engine
