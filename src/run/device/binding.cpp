#include "device/binding.h"

#include "device/images/access.h"

#include <cstring>

namespace kloupe::engine {
namespace {

/// Origins are read and written as whole words, which may end beyond the last byte.
constexpr uint64_t originSlack = 8;

uint64_t commonGranule(uint64_t granule, uint64_t number) {
  const uint64_t bits = granule | number;
  return bits & -bits;
}

/// The ranges in which `bytes` holds `wanted`.
launch::RangeSet rangesOf(std::span<const uint8_t> bytes, uint8_t wanted) {
  launch::RangeSet ranges;
  const uint64_t word = wanted * 0x0101010101010101;
  for (uint64_t at = 0; at < bytes.size();) {
    const void *next = std::memchr(&bytes[at], wanted, bytes.size() - at);
    if (!next)
      break;
    const uint64_t begin = at = static_cast<const uint8_t *>(next) - bytes.data();
    while (at + sizeof word <= bytes.size() && std::memcmp(&bytes[at], &word, sizeof word) == 0)
      at += sizeof word;
    while (at < bytes.size() && bytes[at] == wanted)
      ++at;
    ranges.add({begin, at});
  }
  return ranges;
}

} // namespace

std::vector<std::span<uint8_t>> Storage::planes() const {
  std::vector<std::span<uint8_t>> all{bytes, unset.bytes(), origins.bytes()};
  if (races)
    all.insert(all.end(), {races->writes.bytes(), races->reads.bytes(), races->atomics.bytes()});
  return all;
}

Binding::Binding(ProgramState &owner, const Kernel &code, launch::Launch &request,
                 const Geometry &shape, const RunOptions &options)
    : program(owner), kernel(code), launch(request), geometry(shape),
      values(request.arguments.size() * valueSlotSize) {
  const KernelInfo &info = kernel.info;
  storages.reserve(launch.memory.size() + info.objects.size());
  for (launch::Memory &memory : launch.memory)
    storages.push_back({memory.bytes, &memory});

  for (const ObjectInfo &object : info.objects) {
    const uint32_t id = objects.size();
    objects.push_back({.address = id == 0 ? 0 : abi::addressOf(id),
                       .variable = object.variable,
                       .space = object.space});
    details.push_back({object.size});
    if (object.home == ObjectInfo::Home::Program) {
      view(id, storages.emplace_back(Storage{program.variables[id]}), 0, object.size,
           info.usageOf(object));
      if (object.space == Space::Constant)
        objects[id].writableSize = 0;
    }
  }
  for (size_t index = 0; index < launch.arguments.size(); ++index)
    bindArgument(index);

  for (size_t index = 0; index < launch.memory.size(); ++index) {
    if (launch.memory[index].svmAddress == 0)
      continue;
    sharedObjects.push_back(objects.size());
    objects.push_back({.address = launch.memory[index].svmAddress, .space = Space::Global});
    details.emplace_back();
    view(sharedObjects.back(), storages[index], 0, storages[index].bytes.size(),
         info.computedUsage[static_cast<size_t>(Space::Global)]);
  }
  std::ranges::sort(sharedObjects, {}, [&](uint32_t id) { return objects[id].address; });

  footprint = Footprint(*this, options.shadowLimit);
  uint64_t largest = 0;
  for (Storage &storage : storages) {
    createShadows(storage, options.trackReads);
    if (kernel.variant.uninitialized && !storage.unset)
      largest = std::max(largest, storage.bytes.size());
  }
  zeros = Zeroed<uint8_t>(largest + originSlack);
  for (size_t id = 0; id < objects.size(); ++id) {
    if (const Storage *storage = details[id].storage) {
      objects[id].unset =
          storage->unset ? storage->unset.data() + details[id].offset : zeros.data();
      objects[id].origins =
          storage->unset ? storage->origins.data() + details[id].offset : zeros.data();
      objects[id].races = storage->races.get();
    }
  }
}

void Binding::view(uint32_t id, Storage &storage, uint64_t offset, uint64_t size,
                   const Usage &usage) {
  abi::Object &object = objects[id];
  object.data = storage.bytes.data() + offset;
  object.size = object.writableSize = details[id].size = size;
  object.raceOffset = details[id].offset = offset;
  details[id].storage = &storage;
  storage.usage.add(usage);
  storage.usage.granule = commonGranule(storage.usage.granule, offset);
}

void Binding::bindMemory(uint32_t id, const launch::Window &window) {
  Storage &storage = storages[window.memory];
  Usage usage = kernel.info.usageOf(kernel.info.objects[id]);
  if (details[id].image)
    usage.granule = commonGranule(usage.granule, details[id].image->pixelSize());
  view(id, storage, window.range.begin, window.range.end - window.range.begin, usage);

  abi::Object &object = objects[id];
  object.writeOnly = window.access == launch::Access::WriteOnly;
  if (window.access == launch::Access::ReadOnly)
    object.writableSize = 0;
  if (details[id].image)
    return;
  if (storage.memory->svmAddress != 0)
    object.address = storage.memory->svmAddress + window.range.begin;
  // One buffer that is passed twice gives equal pointers.
  for (uint32_t other = kernel.info.firstArgument; other < id; ++other)
    if (details[other].storage == &storage && !details[other].image &&
        objects[other].data == object.data && objects[other].size == object.size)
      object.address = objects[other].address;
}

void Binding::bindArgument(size_t index) {
  const uint32_t id = kernel.info.firstArgument + index;
  const launch::Argument &argument = launch.arguments[index];
  uint8_t *slot = &values[index * valueSlotSize];
  if (const auto *image = std::get_if<launch::ImageArgument>(&argument))
    details[id].image = &image->image;
  if (const auto *buffer = std::get_if<launch::BufferArgument>(&argument))
    objects[id].argumentOffset = buffer->pointerOffset;

  if (const std::optional<launch::Window> window = launch::windowOf(argument)) {
    bindMemory(id, *window);
  } else if (const auto *local = std::get_if<launch::LocalArgument>(&argument)) {
    details[id].size = local->size;
  } else if (const auto *sampler = std::get_if<launch::Sampler>(&argument)) {
    const uint64_t bits = images::encodeSampler(*sampler);
    std::memcpy(slot, &bits, sizeof bits);
  } else if (objects[id].space != Space::Private) {
    objects[id].address = 0;
  } else {
    // The kernel takes a scalar or vector from its slot, and copies a struct from its object.
    const std::vector<uint8_t> &bytes = std::get<launch::ValueArgument>(argument).bytes;
    std::copy_n(bytes.begin(), std::min(bytes.size(), valueSlotSize), slot);
    view(id, storages.emplace_back(Storage{structs.emplace_back(bytes)}), 0, bytes.size(), {});
    objects[id].writableSize = 0;
  }
}

void Binding::createShadows(Storage &storage, bool trackReads) {
  const uint64_t size = storage.bytes.size();
  if (kernel.variant.uninitialized && storage.mayBeUnset()) {
    storage.unset = Zeroed<uint8_t>(size);
    storage.origins = Zeroed<uint8_t>(size + originSlack);
    if (!storage.startsSet()) {
      std::memset(storage.unset.data(), 0xff, size);
      const launch::RangeSet written = storage.memory->written.slice({0, size});
      for (const launch::Range &range : written.ranges())
        std::memset(storage.unset.data() + range.begin, 0, range.end - range.begin);
    }
  }
  if (kernel.variant.races)
    storage.races = RaceShadow::create(size, storage.usage, false, kernel.info.synchronizes);
  if (trackReads && storage.memory)
    storage.firstTouch = Zeroed<Storage::Touch>(size);
}

uint32_t Binding::objectAt(uint64_t address) const {
  if (const uint64_t tag = address >> abi::offsetBits; tag >= abi::firstObjectTag) {
    const uint64_t id = tag - abi::firstObjectTag;
    return id < kernel.info.objects.size() ? id : 0;
  }
  // An address just beyond a block still belongs to it, and is then out of its bounds.
  constexpr uint64_t reach = 4096;
  const auto after = std::ranges::upper_bound(sharedObjects, address, {},
                                              [&](uint32_t id) { return objects[id].address; });
  if (after == sharedObjects.begin())
    return 0;
  const abi::Object &block = objects[after[-1]];
  return address - block.address < block.size + reach ? after[-1] : 0;
}

void Binding::updateWrittenRanges() const {
  for (const Storage &storage : storages) {
    if (!storage.memory || !storage.usage.changed())
      continue;
    launch::RangeSet &written = storage.memory->written;
    if (!kernel.variant.uninitialized)
      written = launch::RangeSet::whole(storage.bytes.size());
    else if (storage.usage.copiedInto || kernel.variant.debug || !storage.startsSet())
      written = rangesOf(storage.unset.bytes(), 0);
  }
}

std::vector<launch::RangeSet> Binding::readRanges() const {
  std::vector<launch::RangeSet> ranges;
  for (size_t index = 0; index < launch.memory.size(); ++index)
    ranges.push_back(
        rangesOf(storages[index].firstTouch.bytes(), static_cast<uint8_t>(Storage::Touch::Read)));
  return ranges;
}

} // namespace kloupe::engine
