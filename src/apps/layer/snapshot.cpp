#include "layer/snapshot.h"

#include "launch/names.h"
#include "support/large_pages.h"

#include <algorithm>

namespace kloupe::layer {
namespace {

using Kind = KernelArgument::Kind;

std::optional<std::string> obstacleIn(const KernelArgument &argument) {
  if (argument.kind == Kind::Unset)
    return "was set through an extension, or not at all";
  if (argument.kind == Kind::Svm && !argument.memory)
    return "points to memory that clSVMAlloc did not give";
  if (argument.kind == Kind::Memory &&
      !Table<MemoryObject>::isHeld(argument.memory->handle, *argument.memory))
    return "is a memory object that the application has already released";
  if (argument.kind == Kind::Sampler && (spellingOf(argument.sampler.addressing).empty() ||
                                         spellingOf(argument.sampler.filter).empty()))
    return "is a sampler with a vendor's own mode";
  if (argument.memory && argument.memory->obstacle)
    return fmt::format("is {}", argument.memory->obstacle);
  return std::nullopt;
}

} // namespace

std::optional<std::string> findObstacle(const KernelObject &kernel) {
  const StateLock lock;
  for (size_t index = 0; index < kernel.arguments.size(); ++index)
    if (const auto obstacle = obstacleIn(kernel.arguments[index]))
      return fmt::format("argument {} {}", index, *obstacle);
  for (const auto &allocation : kernel.indirect)
    if (allocation->obstacle)
      return fmt::format("it can reach {}", allocation->obstacle);
  if (kernel.reachesHeap || kernel.reachesUnknown)
    return "it can reach memory that clSVMAlloc did not give";
  return std::nullopt;
}

Snapshot::Snapshot(KernelObject copy, std::shared_ptr<QueueObject> where)
    : original(std::move(copy)), queue(std::move(where)) {
  driver.clRetainProgram(original.program->handle);
  program = OwnedProgram(original.program->handle);
  findRegions();
  for (const KernelArgument &argument : original.arguments) {
    described.push_back(describe(described.size()));
    if (argument.kind == Kind::Memory &&
        driver.clRetainMemObject(argument.memory->handle) == CL_SUCCESS)
      heldMemory.emplace_back(argument.memory->handle);
    if (argument.kind == Kind::Sampler) {
      auto sampler = static_cast<cl_sampler>(argument.handle());
      if (Table<SamplerObject>::find(sampler) && driver.clRetainSampler(sampler) == CL_SUCCESS)
        heldSamplers.emplace_back(sampler);
    }
  }
}

void Snapshot::findRegions() {
  std::vector<std::shared_ptr<MemoryObject>> objects;
  const auto add = [&](const std::shared_ptr<MemoryObject> &object) {
    if (object && std::ranges::find(objects, object) == objects.end())
      objects.push_back(object);
  };
  for (const KernelArgument &argument : original.arguments)
    add(argument.memory);
  std::ranges::for_each(original.indirect, add);
  std::ranges::sort(objects, {}, [](const auto &object) { return object->range.begin; });

  for (const auto &object : objects) {
    const auto overlapping = std::ranges::find_if(parts, [&](const Region &region) {
      return region.objects.front()->storage == object->storage &&
             object->range.begin < region.range.end;
    });
    if (overlapping == parts.end()) {
      parts.push_back({object->range, {object}, "shared virtual memory"});
    } else {
      overlapping->range.end = std::max(overlapping->range.end, object->range.end);
      overlapping->objects.push_back(object);
    }
  }
}

launch::Argument Snapshot::describe(size_t position) {
  const KernelArgument &argument = original.arguments[position];
  if (argument.kind == Kind::Value)
    return launch::ValueArgument{argument.bytes};
  if (argument.kind == Kind::Local)
    return launch::LocalArgument{argument.localSize};
  if (argument.kind == Kind::Sampler)
    return argument.sampler;
  if (!argument.memory)
    return launch::NullArgument{};

  const MemoryObject &object = *argument.memory;
  const auto region = std::ranges::find_if(parts, [&](const Region &candidate) {
    return std::ranges::find(candidate.objects, argument.memory) != candidate.objects.end();
  });
  if (!region->role.starts_with("argument"))
    region->role = fmt::format("argument {}", position);
  const size_t index = region - parts.begin();
  const uint64_t offset = object.range.begin - region->range.begin;
  if (object.image)
    return launch::ImageArgument{index, offset, *object.image, object.access()};
  const uint64_t pointer = object.svm ? static_cast<const char *>(argument.pointer) -
                                            static_cast<const char *>(object.svm)
                                      : 0;
  return launch::BufferArgument{index, offset, object.size(), pointer, object.access()};
}

void Snapshot::Region::read(Transfers &transfers, std::vector<uint8_t> &bytes) const {
  reserveInLargePages(bytes, range.end - range.begin);
  bytes.resize(range.end - range.begin);
  for (const auto &object : objects)
    transfers.read(*object, {0, object->size()}, &bytes[object->range.begin - range.begin]);
}

void Snapshot::Region::write(Transfers &transfers, const protocol::Patch &changes) const {
  for (const auto &object : objects) {
    const uint64_t start = object->range.begin - range.begin;
    std::vector<Piece> pieces;
    const uint8_t *next = changes.bytes.data();
    for (const launch::Range &changed : changes.ranges.ranges()) {
      const uint64_t begin = std::max(changed.begin, start);
      const uint64_t end = std::min(changed.end, start + object->size());
      if (begin < end)
        pieces.push_back({{begin - start, end - start}, next + (begin - changed.begin)});
      next += changed.end - changed.begin;
    }
    transfers.write(*object, pieces);
  }
}

std::vector<launch::Memory> Snapshot::outline() const {
  const StateLock lock;
  std::vector<launch::Memory> memory;
  for (const Region &region : parts) {
    memory.push_back({.written = region.storage().written.slice(region.range)});
    for (const auto &object : region.objects)
      if (object->svm) // It spans its whole storage.
        memory.back().svmAddress = reinterpret_cast<uintptr_t>(object->svm);
  }
  return memory;
}

std::vector<launch::Memory> Snapshot::read() const {
  std::vector<launch::Memory> memory = outline();
  Transfers transfers(*queue);
  for (size_t index = 0; index < parts.size(); ++index)
    parts[index].read(transfers, memory[index].bytes);
  transfers.finish();
  return memory;
}

} // namespace kloupe::layer
