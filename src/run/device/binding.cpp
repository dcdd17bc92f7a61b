#include "device/binding.h"

#include "device/images/access.h"
#include "device/touches.h"

#include <cstring>

namespace kloupe::engine {
namespace {

/// Origins are read and written as whole words, which may end beyond the last byte.
constexpr uint64_t originSlack = 8;
/// Of an object whose address the device did not choose, and beside which anything may lie.
constexpr uint64_t sharedReach = 4096;
constexpr uint64_t windowReach = uint64_t{1} << 20;

constexpr uint8_t neverRetired = 0;

uint64_t commonGranule(uint64_t granule, uint64_t number) {
  const uint64_t bits = granule | number;
  return bits & -bits;
}

abi::Object objectIn(Space space, const ObjectDetail &detail) {
  return {.retired = &neverRetired,
          .detail = &detail,
          .fence = space == Space::Local ? fence::local : fence::global,
          .space = space};
}

/// The caller may keep a memory's shadow between launches, in an allocation over the same bytes.
/// That then says which of them are set, in place of Memory::written.
Allocation *allocationOver(DeviceMemory *device, const launch::Memory &memory) {
  if (device)
    for (const auto &[address, allocation] : device->all())
      if (!allocation->freed && allocation->bytes.data() == memory.bytes.data())
        return allocation.get();
  return nullptr;
}

/// Otherwise it ends with the launch.
bool lasts(const Storage &storage) { return !storage.memory || storage.allocation->address != 0; }

} // namespace

std::optional<uint64_t> addressIn(DeviceMemory *memory, const launch::Argument &argument) {
  const auto *value = std::get_if<launch::ValueArgument>(&argument);
  if (!memory || !value || value->bytes.size() != sizeof(uint64_t))
    return std::nullopt;
  uint64_t address = 0;
  std::memcpy(&address, value->bytes.data(), sizeof address);
  const Allocation *found = memory->find(address);
  return found && address - found->address <= found->bytes.size() ? std::optional(address)
                                                                  : std::nullopt;
}

std::vector<std::span<uint8_t>> Storage::planes() const {
  std::vector<std::span<uint8_t>> all{
      bytes(), {unset, unset ? bytes().size() : 0}, origins.bytes()};
  if (races)
    all.insert(all.end(), {races->writes.bytes(), races->reads.bytes(), races->atomics.bytes()});
  return all;
}

Binding::Binding(const LoadedProgram &program, const Kernel &code, launch::Launch &request,
                 const Geometry &shape, const RunOptions &settings)
    : kernel(code), launch(request), geometry(shape), options(settings),
      stamps(shape.groups, shape.groupSize, code.info.sites.size()), synchrony(code.info),
      values(request.arguments.size() * valueSlotSize), ownMemory(program.addressBits) {
  const KernelInfo &info = kernel.info;
  if (kernel.variant.races && !stamps.hasRoom())
    throw Unsupported("the race check does not support a launch of this many work-items; "
                      "leave races out of --checks");
  for (launch::Memory &memory : launch.memory) {
    Allocation *lasting = allocationOver(options.memory, memory);
    (lasting ? storageOf(*lasting) : addStorage(memory.bytes, memory.written)).memory = &memory;
  }

  for (const ObjectInfo &object : info.objects) {
    const uint32_t id = objects.size();
    details.push_back({.size = object.hasLaunchSize ? launch.sharedBytes : object.size,
                       .reach = windowReach,
                       .period = object.period});
    objects.push_back(objectIn(object.space, details.back()));
    objects.back().address = object.address;
    objects.back().variable = object.variable;
    if (object.home == ObjectInfo::Home::Program)
      bindVariable(id, *program.variables[id - 1]);
  }
  for (size_t index = 0; index < launch.arguments.size(); ++index)
    bindArgument(index);
  for (size_t index = 0; index < launch.memory.size(); ++index) {
    if (launch.memory[index].svmAddress == 0)
      continue;
    objects.push_back(
        objectIn(Space::Global, details.emplace_back(ObjectDetail{.reach = sharedReach})));
    objects.back().address = launch.memory[index].svmAddress;
    view(objects.back(), details.back(), storages[index], {0, storages[index].bytes().size()},
         info.computedUsage[static_cast<size_t>(Space::Global)]);
  }
  placeObjects(program.addresses);

  footprint = Footprint(*this, options.shadowLimit);
  uint64_t largest = 0;
  for (Storage &storage : storages) {
    createShadows(storage);
    if (kernel.variant.uninitialized && !storage.origins)
      largest = std::max(largest, storage.bytes().size());
  }
  zeros = sharedZeros(largest + originSlack);
  for (abi::Object &object : objects)
    if (object.detail->storage)
      showShadows(object, zeros->data());
  kernel.code->prepare(*this);
}

Storage &Binding::storageOf(Allocation &allocation) {
  Storage *&storage = storageFor[&allocation];
  if (!storage && allocation.isAlwaysSet)
    allocation.markSet({0, allocation.bytes.size()});
  if (!storage)
    storage = &storages.emplace_back(
        Storage{.allocation = &allocation, .startsSet = allocation.isKnownToBeSet()});
  return *storage;
}

Storage &Binding::addStorage(std::span<uint8_t> bytes, const launch::RangeSet &set) {
  Allocation &allocation = ownAllocations.emplace_back(bytes.size(), bytes.data());
  allocation.summarize(set);
  return storageOf(allocation);
}

void Binding::view(abi::Object &object, ObjectDetail &detail, Storage &storage, launch::Range range,
                   const Usage &usage) {
  const Allocation &allocation = *storage.allocation;
  detail.size = range.end - range.begin;
  detail.storage = &storage;
  object.retired = &allocation.freed;
  if (allocation.freed)
    return;
  object.data = allocation.bytes.data() + range.begin;
  object.size = detail.size;
  object.writableSize =
      allocation.readOnly || allocation.space == Space::Constant ? 0 : detail.size;
  object.raceOffset = detail.offset = range.begin;
  storage.usage.add(usage);
  storage.usage.granule = commonGranule(storage.usage.granule, range.begin);
}

void Binding::bindVariable(uint32_t id, Allocation &allocation) {
  abi::Object &object = objects[id];
  Usage usage = kernel.info.usageOf(kernel.info.objects[id]);
  if (object.space == Space::Constant)
    usage.written = usage.atomic = false;
  // A capture brings the variable's bytes along.
  const auto captured =
      std::ranges::find(launch.memory, allocation.address, &launch::Memory::svmAddress);
  Storage &storage = captured == launch.memory.end() || allocation.address == 0
                         ? storageOf(allocation)
                         : storages[captured - launch.memory.begin()];
  view(object, details[id], storage, {0, storage.bytes().size()}, usage);
  if (object.space == Space::Constant)
    object.writableSize = 0;
  if (object.address == 0) {
    object.address = allocation.address;
    details[id].reach = allocation.reach;
  }
}

void Binding::bindMemory(uint32_t id, const launch::Window &window) {
  Storage &storage = storages[window.memory];
  Usage usage = kernel.info.usageOf(kernel.info.objects[id]);
  abi::Object &object = objects[id];
  if (details[id].image) {
    usage.granule = commonGranule(usage.granule, details[id].image->pixelSize());
    object.fence = kernel.info.globalFenceOrdersImages ? fence::global : fence::image;
  }
  view(object, details[id], storage, window.range, usage);
  object.writeOnly = window.access == launch::Access::WriteOnly;
  object.readOnly = window.access == launch::Access::ReadOnly;
  if (object.readOnly && (details[id].image || object.space == Space::Constant))
    object.writableSize = 0;
  if (!details[id].image && storage.memory->svmAddress != 0) {
    object.address = storage.memory->svmAddress + window.range.begin;
    details[id].reach = sharedReach;
  }
}

void Binding::bindAddress(uint32_t id, uint64_t address) {
  Allocation &allocation = *options.memory->find(address);
  kept.push_back(options.memory->all().at(allocation.address));
  abi::Object &object = objects[id];
  view(object, details[id], storageOf(allocation), {0, allocation.bytes.size()},
       kernel.info.usageOf(kernel.info.objects[id]));
  object.address = allocation.address;
  object.argumentOffset = address - allocation.address;
}

void Binding::bindArgument(size_t index) {
  const uint32_t id = kernel.info.firstArgument + index;
  const launch::Argument &argument = launch.arguments[index];
  uint8_t *slot = &values[index * valueSlotSize];
  if (const auto *image = std::get_if<launch::ImageArgument>(&argument)) {
    details[id].image = &image->image;
    const uint32_t size[] = {uint32_t(image->image.width), uint32_t(image->image.height)};
    std::memcpy(slot + images::sizeOffset, size, sizeof size);
  }
  if (const auto *buffer = std::get_if<launch::BufferArgument>(&argument))
    objects[id].argumentOffset = buffer->pointerOffset;
  const auto *value = std::get_if<launch::ValueArgument>(&argument);

  if (const std::optional<launch::Window> window = launch::windowOf(argument)) {
    bindMemory(id, *window);
  } else if (const auto *local = std::get_if<launch::LocalArgument>(&argument)) {
    details[id].size = local->size;
  } else if (const auto *sampler = std::get_if<launch::Sampler>(&argument)) {
    const uint64_t bits = images::encodeSampler(*sampler);
    std::memcpy(slot, &bits, sizeof bits);
  } else if (value && objects[id].space == Space::Private) {
    // The kernel takes a scalar or vector from its slot, and copies a struct from its object.
    std::copy_n(value->bytes.begin(), std::min(value->bytes.size(), valueSlotSize), slot);
    const launch::Range all{0, value->bytes.size()};
    Allocation &copy = ownAllocations.emplace_back(all.end, nullptr);
    std::ranges::copy(value->bytes, copy.bytes.begin());
    copy.markSet(all);
    copy.readOnly = true;
    view(objects[id], details[id], storageOf(copy), all, {});
  } else if (const std::optional<uint64_t> address = addressIn(options.memory, argument)) {
    bindAddress(id, *address);
  }
}

/// Gives an address to each object that has none yet, but for null arguments.
void Binding::placeObjects(AddressPlan addresses) {
  const KernelInfo &info = kernel.info;
  for (uint32_t id = 1; id < objects.size(); ++id) {
    abi::Object &object = objects[id];
    ObjectDetail &detail = details[id];
    const auto home = id < info.objects.size() ? info.objects[id].home : ObjectInfo::Home::Program;
    const bool isArgument = home == ObjectInfo::Home::Argument;
    if (home == ObjectInfo::Home::Nowhere ||
        (isArgument && !detail.storage && object.space != Space::Local))
      continue;
    // One buffer that is passed twice gives equal pointers.
    for (uint32_t other = info.firstArgument; isArgument && other < id; ++other)
      if (detail.storage && details[other].storage == detail.storage && !detail.image &&
          !details[other].image && objects[other].data == object.data &&
          objects[other].size == object.size) {
        object.address = objects[other].address;
        detail.reach = details[other].reach;
      }
    if (object.address == 0) {
      const AddressPlan::Place place = addresses.take(detail.size);
      object.address = place.address;
      detail.reach = place.reach;
    }
    if (isArgument && object.space != Space::Private) {
      const uint64_t address = object.address + object.argumentOffset;
      std::memcpy(&values[(id - info.firstArgument) * valueSlotSize], &address, sizeof address);
    }
    // A block of shared memory stands for the arguments that point into it.
    if (!isArgument || !detail.storage || !detail.storage->memory ||
        detail.storage->memory->svmAddress == 0 || detail.image)
      byAddress.push_back(id);
  }
  std::ranges::sort(byAddress, {}, [&](uint32_t id) { return std::pair(objects[id].address, id); });
  const auto repeats =
      std::ranges::unique(byAddress, {}, [&](uint32_t id) { return objects[id].address; });
  byAddress.erase(repeats.begin(), repeats.end());
}

void Binding::createShadows(Storage &storage) {
  const uint64_t size = storage.bytes().size();
  if (storage.allocation->freed)
    return;
  if (kernel.variant.uninitialized && kernel.info.storesOnlySetBits) {
    storage.unset = storage.startsSet ? nullptr : storage.allocation->unsetPlane();
  } else if (kernel.variant.uninitialized && storage.mayBeUnset()) {
    storage.unset = storage.allocation->unsetPlane();
    storage.origins = Zeroed<uint8_t>(size + originSlack);
  }
  if (kernel.variant.races)
    storage.races = RaceShadow::create(size, storage.usage, false, false, synchrony);
  if (kernel.variant.rowLanes == 0 && (storage.memory ? options.trackReads : options.trackAccesses))
    storage.touches = makeTouches(size);
}

void Binding::showShadows(abi::Object &object, uint8_t *allSet) {
  const Storage &storage = *object.detail->storage;
  object.unset = storage.unset ? storage.unset + object.detail->offset : allSet;
  object.origins = storage.origins ? storage.origins.data() + object.detail->offset : allSet;
  object.races = storage.races.get();
}

uint32_t Binding::objectAt(uint64_t address) const {
  const auto above = std::ranges::upper_bound(byAddress, address, {},
                                              [&](uint32_t id) { return objects[id].address; });
  const uint32_t ids[] = {above == byAddress.begin() ? 0 : above[-1],
                          above == byAddress.end() ? 0 : *above};
  const auto rangeOf = [&](uint32_t id) -> std::optional<AddressRange> {
    if (id == 0)
      return std::nullopt;
    return AddressRange{objects[id].address, objects[id].detail->size, objects[id].detail->reach};
  };
  const int side = nearerOf(address, rangeOf(ids[0]), rangeOf(ids[1]));
  return side == 0 ? 0 : ids[side > 0];
}

const abi::Object *Binding::allocationAt(uint64_t address) {
  const std::lock_guard lock(joining);
  Allocation *allocation = memory().find(address);
  if (!allocation)
    return nullptr;
  const auto [entry, isNew] = joined.try_emplace(allocation->address);
  abi::Object &object = entry->second;
  if (!isNew)
    return &object;

  kept.push_back(memory().all().at(allocation->address));
  const bool hasShadows = storageFor.contains(allocation);
  Storage &storage = storageOf(*allocation);
  ObjectDetail &detail = details.emplace_back();
  object = objectIn(allocation->space, detail);
  object.address = allocation->address;
  view(object, detail, storage, {0, allocation->bytes.size()},
       hasShadows ? Usage{} : kernel.info.computedUsage[static_cast<size_t>(Space::Global)]);
  if (!hasShadows) {
    createShadows(storage);
    backUp(storage);
  }
  if (kernel.variant.uninitialized && !storage.origins)
    storage.origins = Zeroed<uint8_t>(detail.size + originSlack);
  showShadows(object, storage.origins.data());
  return &object;
}

void Binding::backUp(Storage &storage) const {
  if (!backsUp || !storage.usage.changed() || storage.allocation->freed)
    return;
  storage.oldBytes = copyOf(storage.bytes());
  if (storage.unset && lasts(storage) && !storage.startsSet)
    storage.oldUnset = copyOf({storage.unset, storage.bytes().size()});
}

void Binding::backUp() {
  backsUp = true;
  for (Storage &storage : storages)
    backUp(storage);
}

void Binding::restore() {
  for (Storage &storage : storages) {
    const uint64_t size = storage.bytes().size();
    if (!storage.oldBytes)
      continue;
    std::ranges::copy(storage.oldBytes.bytes(), storage.bytes().begin());
    if (storage.oldUnset)
      std::ranges::copy(storage.oldUnset.bytes(), storage.unset);
    else if (storage.startsSet)
      storage.allocation->markSet({0, size});
  }
}

void Binding::updateWrittenRanges() {
  for (const Storage &storage : storages) {
    Allocation &allocation = *storage.allocation;
    const launch::Range all{0, allocation.bytes.size()};
    if (!storage.usage.changed() || allocation.freed)
      continue;
    const bool isAllSet = !kernel.variant.uninitialized ||
                          (storage.startsSet && !storage.usage.copiedInto && !kernel.variant.debug);
    if (!lasts(storage))
      storage.memory->written =
          isAllSet ? launch::RangeSet::whole(all.end) : allocation.setRanges(all);
    else if (isAllSet && !kernel.variant.debug)
      allocation.markSet(all);
  }
}

} // namespace kloupe::engine
