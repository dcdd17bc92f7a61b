#include "layer/snapshot.h"

#include "launch/names.h"
#include "protocol/validate.h"

#include <algorithm>

namespace kloupe::layer {
namespace {

using Kind = KernelArgument::Kind;
using launch::Range;

/// Copies between the host and objects of any kind, without waiting for each.
class Transfers {
public:
  explicit Transfers(QueueObject &place) : context(place.context), queue(place.sideQueue()) {}
  ~Transfers() {
    if (!finished) // The host's memory is about to go.
      driver.clFinish(queue);
  }
  Transfers(const Transfers &) = delete;
  Transfers &operator=(const Transfers &) = delete;

  void read(const MemoryObject &object, uint8_t *host) {
    finished = false;
    cl_mem source = object.handle;
    if (object.svm)
      return require(driver.clEnqueueSVMMemcpy(queue, CL_FALSE, host, object.svm, object.size(), 0,
                                               nullptr, nullptr),
                     "reading shared virtual memory");
    if ((object.flags & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY)) != 0) {
      source = stagingBuffer(object.size(), nullptr);
      require(object.image ? driver.clEnqueueCopyImageToBuffer(
                                 queue, object.handle, source, origin.data(),
                                 object.image->region().data(), 0, 0, nullptr, nullptr)
                           : driver.clEnqueueCopyBuffer(queue, object.handle, source, 0, 0,
                                                        object.size(), 0, nullptr, nullptr),
              "copying a memory object");
    } else if (object.image) {
      return require(driver.clEnqueueReadImage(queue, source, CL_FALSE, origin.data(),
                                               object.image->region().data(), 0, 0, host, 0,
                                               nullptr, nullptr),
                     "reading an image");
    }
    require(driver.clEnqueueReadBuffer(queue, source, CL_FALSE, 0, object.size(), host, 0, nullptr,
                                       nullptr),
            "reading a buffer");
  }

  /// `host` holds the whole object, of which at least `part` is written.
  void write(const MemoryObject &object, Range part, const uint8_t *host) {
    finished = false;
    part = object.image ? Range{0, object.size()} : part;
    const size_t size = part.end - part.begin;
    if (object.svm) {
      require(driver.clEnqueueSVMMemcpy(queue, CL_FALSE,
                                        static_cast<uint8_t *>(object.svm) + part.begin,
                                        host + part.begin, size, 0, nullptr, nullptr),
              "writing shared virtual memory");
    } else if ((object.flags & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_READ_ONLY)) != 0) {
      cl_mem source = stagingBuffer(size, host + part.begin);
      require(object.image ? driver.clEnqueueCopyBufferToImage(
                                 queue, source, object.handle, 0, origin.data(),
                                 object.image->region().data(), 0, nullptr, nullptr)
                           : driver.clEnqueueCopyBuffer(queue, source, object.handle, 0, part.begin,
                                                        size, 0, nullptr, nullptr),
              "copying a memory object");
    } else if (object.image) {
      require(driver.clEnqueueWriteImage(queue, object.handle, CL_FALSE, origin.data(),
                                         object.image->region().data(), 0, 0, host, 0, nullptr,
                                         nullptr),
              "writing an image");
    } else {
      require(driver.clEnqueueWriteBuffer(queue, object.handle, CL_FALSE, part.begin, size,
                                          host + part.begin, 0, nullptr, nullptr),
              "writing a buffer");
    }
  }

  void finish() {
    if (!std::exchange(finished, true))
      require(driver.clFinish(queue), "clFinish");
  }

private:
  /// For an object that the host may not touch.
  cl_mem stagingBuffer(size_t size, const uint8_t *contents) {
    cl_int code = CL_SUCCESS;
    staging.emplace_back(driver.clCreateBuffer(context, contents ? CL_MEM_COPY_HOST_PTR : 0, size,
                                               const_cast<uint8_t *>(contents), &code));
    require(code, "clCreateBuffer");
    return staging.back().get();
  }

  static constexpr std::array<size_t, 3> origin{};
  cl_context context;
  cl_command_queue queue;
  std::vector<OwnedMemory> staging;
  bool finished = true;
};

/// From the first byte that differs to the last, in whole blocks; empty if none does.
Range changedPart(const uint8_t *before, const uint8_t *after, uint64_t size) {
  constexpr uint64_t block = 4096;
  Range part{0, size};
  while (part.end - part.begin >= block &&
         std::memcmp(before + part.begin, after + part.begin, block) == 0)
    part.begin += block;
  while (part.end - part.begin >= block &&
         std::memcmp(before + part.end - block, after + part.end - block, block) == 0)
    part.end -= block;
  while (part.begin < part.end && before[part.begin] == after[part.begin])
    ++part.begin;
  while (part.begin < part.end && before[part.end - 1] == after[part.end - 1])
    --part.end;
  return part;
}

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
  return std::nullopt;
}

Snapshot::Snapshot(KernelObject copy, std::shared_ptr<QueueObject> place)
    : original(std::move(copy)), queue(std::move(place)) {
  driver.clRetainProgram(original.program->handle);
  program = OwnedProgram(original.program->handle);
  findRegions();
  for (const KernelArgument &argument : original.arguments) {
    described.push_back(describe(argument));
    if (argument.kind == Kind::Memory &&
        driver.clRetainMemObject(argument.memory->handle) == CL_SUCCESS)
      heldMemory.emplace_back(argument.memory->handle);
    if (argument.kind == Kind::Sampler) {
      cl_sampler sampler = nullptr;
      std::memcpy(static_cast<void *>(&sampler), argument.bytes.data(), sizeof(cl_sampler));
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
    const auto overlapping = std::ranges::find_if(regions, [&](const Region &region) {
      return region.objects.front()->storage == object->storage &&
             object->range.begin < region.range.end;
    });
    if (overlapping == regions.end()) {
      regions.push_back({object->range, {object}});
    } else {
      overlapping->range.end = std::max(overlapping->range.end, object->range.end);
      overlapping->objects.push_back(object);
    }
  }
}

launch::Argument Snapshot::describe(const KernelArgument &argument) const {
  if (argument.kind == Kind::Value)
    return launch::ValueArgument{argument.bytes};
  if (argument.kind == Kind::Local)
    return launch::LocalArgument{argument.localSize};
  if (argument.kind == Kind::Sampler)
    return argument.sampler;
  if (!argument.memory)
    return launch::NullArgument{};

  const MemoryObject &object = *argument.memory;
  const auto region = std::ranges::find_if(regions, [&](const Region &candidate) {
    return std::ranges::find(candidate.objects, argument.memory) != candidate.objects.end();
  });
  const size_t index = region - regions.begin();
  const uint64_t offset = object.range.begin - region->range.begin;
  if (object.image)
    return launch::ImageArgument{index, offset, *object.image, object.access()};
  const uint64_t pointer = object.svm ? static_cast<const char *>(argument.pointer) -
                                            static_cast<const char *>(object.svm)
                                      : 0;
  return launch::BufferArgument{index, offset, object.size(), pointer, object.access()};
}

std::vector<launch::Memory> Snapshot::read() const {
  std::vector<launch::Memory> memory(regions.size());
  Transfers transfers(*queue);
  for (size_t index = 0; index < regions.size(); ++index) {
    const Region &region = regions[index];
    memory[index].bytes.resize(region.range.end - region.range.begin);
    memory[index].svmAddress = reinterpret_cast<uintptr_t>(region.objects.front()->svm);
    for (const auto &object : region.objects)
      transfers.read(*object, &memory[index].bytes[object->range.begin - region.range.begin]);
    const StateLock lock;
    memory[index].written = region.objects.front()->storage->written.slice(region.range);
  }
  transfers.finish();
  return memory;
}

void Snapshot::write(const std::vector<launch::Memory> &before,
                     const std::vector<launch::Memory> &after) const {
  protocol::validateResult(before, after, true);
  Transfers transfers(*queue);
  for (size_t index = 0; index < regions.size(); ++index) {
    const Region &region = regions[index];
    const bool unchanged = after[index].bytes.empty();
    for (const auto &object :
         std::span(region.objects).first(unchanged ? 0 : region.objects.size())) {
      const uint64_t offset = object->range.begin - region.range.begin;
      const Range part =
          changedPart(&before[index].bytes[offset], &after[index].bytes[offset], object->size());
      if (part.begin < part.end)
        transfers.write(*object, part, &after[index].bytes[offset]);
    }
    const StateLock lock;
    if (after[index].written != before[index].written)
      region.objects.front()->storage->written.add(after[index].written, region.range.begin);
  }
  transfers.finish();
}

} // namespace kloupe::layer
