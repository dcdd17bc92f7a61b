#include "device/group.h"

namespace kloupe::engine {

Group::Group(Binding &launch, Reporter &findings, Releases &releases, bool othersRun)
    : binding(launch), info(launch.kernel.info), options(launch.options), reporter(findings),
      races(*this, releases, othersRun), states(launch.geometry.groupSize), objects(launch.objects),
      polled(launch.geometry.groupSize) {
  const Geometry &geometry = binding.geometry;
  for (size_t axis = 0; axis < 4; ++axis) {
    const bool exists = axis < 3;
    context.globalSize[axis] = exists ? geometry.global[axis] : 1;
    context.globalOffset[axis] = exists ? geometry.offset[axis] : 0;
    context.enqueuedLocalSize[axis] = context.localSize[axis] = exists ? geometry.local[axis] : 1;
    context.groupCount[axis] = exists ? geometry.counts[axis] : 1;
  }
  context.dimensions = geometry.dimensions;
  context.subGroupSize =
      info.lanes > 1
          ? 1
          : info.subGroupSize.value_or(std::clamp(options.subGroupSize, 1U, geometry.groupSize));
  context.enqueuedItems = geometry.groupSize;
  context.objects = objects.data();
  context.values = binding.values.data();
  context.states = states.data();
  context.polled = polled.data();
  context.group = this;
  context.othersRun = othersRun;
  context.sharedBytes = binding.launch.sharedBytes;
  std::ranges::copy(geometry.cluster, context.clusterSize);
  std::ranges::fill(context.recent, objects.data());
  allocateLocalMemory();
  allocateFrames();
  if (binding.kernel.variant.tagsRaces)
    races.order.tags = &tags.emplace(info, objects, context);
}

void Group::allocateLocalMemory() {
  const Variant &variant = binding.kernel.variant;
  const uint64_t localBytes = binding.footprint.localBytes;
  localMemory = Zeroed<uint8_t>(localBytes * 3);
  uint8_t *next = localMemory.data();
  for (uint32_t id = 0; id < info.objects.size(); ++id) {
    if (!info.objects[id].isInLocalMemory())
      continue;
    abi::Object &object = objects[id];
    object.size = object.writableSize = object.detail->size;
    object.data = std::exchange(next, next + padded(object.size));
    object.origins = object.data + localBytes;
    object.unset = object.origins + localBytes;
    if (variant.races) {
      localRaces.push_back(RaceShadow::create(object.size, info.usageOf(info.objects[id]), true,
                                              binding.geometry.clusterSize == 1,
                                              binding.synchrony));
      object.races = localRaces.back().get();
    }
  }
}

void Group::allocateFrames() {
  const Variant &variant = binding.kernel.variant;
  const uint64_t count = binding.footprint.frames;
  const uint64_t plane = binding.footprint.frameBytes;
  const uint64_t frameSize = plane * (variant.uninitialized ? 3 : 1);
  frames = Zeroed<uint8_t>(frameSize * count);
  constexpr size_t cacheLine = 64;
  spills = Zeroed<uint8_t>(binding.kernel.code->spillSize * count + cacheLine);
  exchanges = Zeroed<uint8_t>(info.exchangeSize * count);
  context.frameStride = count > 1 ? frameSize : 0;
  context.spills = spills.data() + -reinterpret_cast<uintptr_t>(spills.data()) % cacheLine;
  context.exchanges = exchanges.data();
  context.exchangeStride = count > 1 ? info.exchangeSize : 0;

  uint8_t *next = frames.data();
  for (uint32_t id = 0; id < info.objects.size(); ++id) {
    if (info.objects[id].home != ObjectInfo::Home::Frame)
      continue;
    abi::Object &object = objects[id];
    object.size = object.writableSize = info.objects[id].size;
    object.frameMask = UINT64_MAX;
    object.data = next;
    object.retired = next + object.size;
    if (variant.uninitialized) {
      object.unset = next + plane;
      object.origins = next + 2 * plane;
    }
    next += padded(object.size);
  }
}

void Group::setShape(const launch::Size3 &own) {
  shape = own;
  std::ranges::copy(shape, context.localSize);
  localIds.clear();
  for (uint64_t z = 0; z < shape[2]; ++z)
    for (uint64_t y = 0; y < shape[1]; ++y)
      for (uint64_t x = 0; x < shape[0]; ++x)
        for (const uint64_t part : {x, y, z, uint64_t{0}})
          localIds.push_back(part);
  context.localIds = localIds.data();
  context.items = (localIds.size() / 4 + info.lanes - 1) / info.lanes;
}

void Group::start(uint64_t number) {
  const Geometry &geometry = binding.geometry;
  index = number;
  const launch::Size3 id = geometry.groupId(index);
  for (size_t axis = 0; axis < 3; ++axis) {
    context.groupId[axis] = id[axis];
    context.firstGlobalId[axis] = geometry.offset[axis] + id[axis] * geometry.local[axis];
  }
  if (const launch::Size3 own = geometry.shapeOf(id); own != shape)
    setShape(own);
  context.item = context.lane = 0;

  // Zeros, so that what unset memory holds does not depend on the groups that this thread ran.
  const bool tracksUnset = binding.kernel.variant.uninitialized;
  const uint64_t localBytes = binding.footprint.localBytes;
  std::memset(localMemory.data(), 0, localBytes * (tracksUnset ? 2 : 1));
  if (tracksUnset)
    std::memset(localMemory.data() + 2 * localBytes, 0xff, localBytes);
  if (info.suspends || reporter.events)
    std::ranges::fill(states, abi::itemFresh);
  // The stamps in memory that other groups reach do not tell by their size that they are stale.
  if (geometry.clusterSize > 1)
    for (const std::unique_ptr<RaceShadow> &shadow : localRaces)
      if (shadow)
        shadow->clear();
  races.order.startGroup(index);
  serviceStates.clear();
  finishers.clear();
}

void Group::finish() {
  context.item = context.lane = 0;
  for (const std::function<void()> &action : std::exchange(finishers, {}))
    action();
}

} // namespace kloupe::engine
