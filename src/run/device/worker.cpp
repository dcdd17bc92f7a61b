// A worker's memory, and the rounds in which it runs the work-items of a group.
#include "device/worker.h"

#include "device/denormals.h"
#include "engine/debug_target.h"

namespace kloupe::engine {

Worker::Worker(Binding &launch, const RunOptions &settings, bool isAlone)
    : binding(launch), info(launch.kernel.info), options(settings),
      races(*this, isAlone ? &launch.releases : nullptr), explainer(launch),
      objects(launch.objects), states(launch.geometry.groupSize) {
  const Geometry &geometry = binding.geometry;
  for (size_t axis = 0; axis < 4; ++axis) {
    const bool exists = axis < 3;
    context.globalSize[axis] = exists ? geometry.global[axis] : 1;
    context.globalOffset[axis] = exists ? geometry.offset[axis] : 0;
    context.enqueuedLocalSize[axis] = context.localSize[axis] = exists ? geometry.local[axis] : 1;
    context.groupCount[axis] = exists ? geometry.counts[axis] : 1;
  }
  context.dimensions = geometry.dimensions;
  context.subGroupSize = std::clamp(options.subGroupSize, 1U, geometry.groupSize);
  context.enqueuedItems = geometry.groupSize;
  context.objects = objects.data();
  context.values = binding.values.data();
  context.states = states.data();
  context.worker = this;
  allocateLocalMemory();
  allocateFrames();
}

void Worker::allocateLocalMemory() {
  const Variant &variant = binding.kernel.variant;
  const uint64_t localBytes = binding.footprint.localBytes;
  localMemory = Zeroed<uint8_t>(localBytes * 3);
  uint8_t *next = localMemory.data();
  for (uint32_t id = 0; id < info.objects.size(); ++id) {
    if (!info.objects[id].isInLocalMemory())
      continue;
    abi::Object &object = objects[id];
    object.size = object.writableSize = binding.details[id].size;
    object.data = std::exchange(next, next + padded(object.size));
    object.origins = object.data + localBytes;
    object.unset = object.origins + localBytes;
    if (variant.races) {
      localRaces.push_back(
          RaceShadow::create(object.size, info.usageOf(info.objects[id]), true, info.synchronizes));
      object.races = localRaces.back().get();
    }
  }
}

void Worker::allocateFrames() {
  const Variant &variant = binding.kernel.variant;
  const uint64_t count = binding.footprint.frames;
  const uint64_t plane = binding.footprint.frameBytes;
  const uint64_t frameSize = plane * (variant.uninitialized ? 3 : 1);
  frames = Zeroed<uint8_t>(frameSize * count);
  spills = Zeroed<uint8_t>(binding.kernel.code->spillSize * count);
  exchanges = Zeroed<uint8_t>(info.exchangeSize * count);
  context.frameStride = count > 1 ? frameSize : 0;
  context.spills = spills.data();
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
    if (variant.uninitialized) {
      object.unset = next + plane;
      object.origins = next + 2 * plane;
    }
    next += padded(object.size);
  }
}

void Worker::startGroup() {
  const Geometry &geometry = binding.geometry;
  const launch::Size3 id = geometry.groupId(group);
  for (size_t axis = 0; axis < 3; ++axis) {
    context.groupId[axis] = id[axis];
    context.firstGlobalId[axis] = geometry.offset[axis] + id[axis] * geometry.local[axis];
  }
  if (const launch::Size3 own = geometry.shapeOf(id); own != shape) {
    shape = own;
    std::ranges::copy(shape, context.localSize);
    localIds.clear();
    for (uint64_t z = 0; z < shape[2]; ++z)
      for (uint64_t y = 0; y < shape[1]; ++y)
        for (uint64_t x = 0; x < shape[0]; ++x)
          for (const uint64_t part : {x, y, z, uint64_t{0}})
            localIds.push_back(part);
    context.localIds = localIds.data();
    context.items = localIds.size() / 4;
  }
  context.item = 0;

  // Zeros, so that what unset memory holds does not depend on the groups that this thread ran.
  const bool tracksUnset = binding.kernel.variant.uninitialized;
  const uint64_t localBytes = binding.footprint.localBytes;
  std::memset(localMemory.data(), 0, localBytes * (tracksUnset ? 2 : 1));
  if (tracksUnset)
    std::memset(localMemory.data() + 2 * localBytes, 0xff, localBytes);
  if (info.suspends || events)
    std::ranges::fill(states, abi::itemFresh);
  races.startGroup(group);
  diverged = false;
  pendingCopies.clear();
  lastEvent = 0;
}

bool Worker::runGroup(uint64_t index) {
  const DenormalFlush flush(binding.program.denormalsAreZero);
  group = index;
  startGroup();
  if (events && events->groupStarted)
    events->groupStarted(group);
  if (isStopped())
    return false;
  step(0, context.items);
  while (info.suspends && !isStopped() && advance()) {
  }
  if (!isStopped()) {
    reportMissingWaits();
    return true;
  }
  for (uint32_t item = 0; item < context.items; ++item)
    if (isWaiting(item) && item != stoppedItem)
      notePosition(siteOf(item), item, true);
  return false;
}

bool Worker::agree(uint32_t begin, uint32_t end) const {
  return std::equal(states.data() + begin + 1, states.data() + end, states.data() + begin);
}

/// Runs one more round. False once every work-item has finished.
bool Worker::advance() {
  const uint32_t items = context.items;
  const auto waitsInSubGroup = [&](uint32_t item) {
    return isWaiting(item) && info.sites[siteOf(item)].subGroup;
  };
  if (agree(0, items) && !waitsInSubGroup(0)) {
    if (states[0] == abi::itemFinished)
      return false;
    const Site &site = info.sites[siteOf(0)];
    if (site.operation == Operation::Barrier && site.fences)
      races.barrier(*site.fences);
    else
      release(0, items);
    step(0, items);
    return true;
  }

  bool moved = false;
  for (uint32_t begin = 0; begin < items && !isStopped(); begin += context.subGroupSize) {
    const uint32_t end = std::min(items, begin + context.subGroupSize);
    bool waits = false;
    for (uint32_t item = begin; item < end; ++item)
      waits |= waitsInSubGroup(item);
    if (waits) {
      release(begin, end);
      step(begin, end);
      moved = true;
    }
  }
  if (!moved && !isStopped()) {
    release(0, items);
    step(0, items);
  }
  return true;
}

/// Completes whatever these work-items wait for. If they diverged, each goes on with those that
/// wait at its own site.
void Worker::release(uint32_t begin, uint32_t end) {
  if (!agree(begin, end))
    reportDivergence(begin, end);
  std::map<uint32_t, Items> bySite;
  for (uint32_t item = begin; item < end; ++item)
    if (isWaiting(item))
      bySite[siteOf(item)].push_back(item);
  for (const auto &[site, items] : bySite)
    complete(site, items);
}

void Worker::complete(uint32_t index, const Items &items) {
  const Site &site = info.sites[index];
  context.item = items.front();
  if (isCollective(site.operation)) {
    requireSameOperands(index, items, 1, site.operands.size() - 1);
    collective(index, items);
  } else if (site.operation == Operation::AsyncCopy) {
    requireSameOperands(index, items, 0, site.operands.size());
    startCopy(index, items);
  } else if (site.operation == Operation::Wait) {
    waitForCopies(index);
  } else {
    requireSameOperands(index, items, 0, site.operands.size());
    const uint32_t fences = site.fences ? *site.fences : operands(index, items.front()).bits(0);
    if (site.subGroup)
      races.subGroupBarrier(items.front(), fences);
    else
      races.barrier(fences);
  }
}

void Worker::runAlone() {
  mustRunAlone = true;
  context.stop = 1;
}

void Worker::notePosition(uint32_t site, uint32_t item, bool waiting) {
  const WorkItem ids = binding.geometry.workItem(group, item);
  CallStack stack = explainer.stackOf(info.sites[site].place);
  for (Position &position : positions) {
    const Frame &frame = position.stack.front();
    if (position.waiting == waiting && frame.line == stack.front().line &&
        frame.file == stack.front().file) {
      ++position.count;
      return;
    }
  }
  positions.push_back({std::move(stack), ids, 1, waiting});
}

Location Worker::locate(uint64_t address) const {
  const abi::Object &object = objects[binding.objectAt(address)];
  return {object, address - object.address};
}

bool Worker::checkAccess(uint32_t site, const Location &at, uint64_t size, bool writes) {
  const uint64_t extent = writes ? at.object.writableSize : at.object.size;
  if (at.offset <= extent && size <= extent - at.offset &&
      at.offset % info.sites[site].alignment == 0)
    return true;
  reportBadAccess(site, {idOf(at.object), static_cast<int64_t>(at.offset), size, writes});
  return false;
}

std::optional<uint32_t> Worker::unsetOrigin(const Location &at, uint64_t size) const {
  if (!binding.kernel.variant.uninitialized)
    return std::nullopt;
  const uint8_t *bits = plane(at, &abi::Object::unset, context.item);
  if (std::all_of(bits, bits + size, std::logical_not()))
    return std::nullopt;
  uint32_t origin = 0;
  std::memcpy(&origin, plane({at.object, at.offset / 4 * 4}, &abi::Object::origins, context.item),
              sizeof origin);
  return origin != 0 ? origin : at.object.variable;
}

namespace {

void touch(const Binding::Detail &detail, uint64_t offset, uint64_t size, Storage::Touch how) {
  if (!detail.storage || !detail.storage->firstTouch)
    return;
  Storage::Touch *first = detail.storage->firstTouch.data() + detail.offset + offset;
  std::replace(first, first + size, Storage::Touch::None, how);
}

} // namespace

void Worker::noteRead(uint32_t site, const Location &at, uint64_t size) {
  const uint32_t id = idOf(at.object);
  touch(binding.details[id], at.offset, size, Storage::Touch::Read);
  if (at.object.writeOnly)
    report(FindingKind::WriteOnlyRead, site, [&](Finding &finding) {
      explainer.writeOnlyRead(finding, info.sites[site], id, at.offset, size);
    });
}

void Worker::noteWrite(const Location &at, uint64_t size) {
  if (options.trackReads)
    touch(binding.details[idOf(at.object)], at.offset, size, Storage::Touch::Written);
  if (watchStores && events->stored && !isStopped())
    events->stored(at.object.address + at.offset, size);
}

void Worker::service(uint32_t index) {
  const Site &site = info.sites[index];
  switch (site.operation) {
  case Operation::DivisionByZero:
    return report(FindingKind::DivisionByZero, index,
                  [](Finding &finding) { finding.message = "the divisor is zero"; });
  case Operation::Overflow:
    return report(FindingKind::RunawayRecursion, index, [&](Finding &finding) {
      finding.message =
          fmt::format("calls nest more than {} deep, so the work-item is ended", site.size);
    });
  case Operation::Stopped:
    stoppedItem = context.item;
    return notePosition(index, context.item, false);
  case Operation::Fence:
    return races.fence(site);
  case Operation::Print:
    return print(index);
  case Operation::SpaceOf: {
    const Operands pointer = operands(index, context.item);
    return pointer.answer(static_cast<uint8_t>(locate(pointer.bits(0)).object.space));
  }
  default:
    return accessImage(index);
  }
}

} // namespace kloupe::engine
