#include "layer/memory.h"

#include "launch/names.h"
#include "layer/transfer_sources.h"

#include <map>
#include <span>

namespace kloupe::layer {
namespace {

using Slots = cl_icd_dispatch;
using SvmAllocations = std::map<uintptr_t, std::shared_ptr<MemoryObject>>;

launch::Image describeImage(cl_mem handle, launch::ImageType type) {
  const auto extent = [&](cl_image_info name) {
    return std::max<size_t>(1, query<size_t>(driver.clGetImageInfo, handle, name));
  };
  const auto format = query<cl_image_format>(driver.clGetImageInfo, handle, CL_IMAGE_FORMAT);
  return {type,
          static_cast<launch::ChannelOrder>(format.image_channel_order),
          static_cast<launch::ChannelType>(format.image_channel_data_type),
          extent(CL_IMAGE_WIDTH),
          axesOf(type) >= 2 ? extent(CL_IMAGE_HEIGHT) : 1,
          axesOf(type) == 3 ? extent(CL_IMAGE_DEPTH) : 1,
          isArray(type) ? extent(CL_IMAGE_ARRAY_SIZE) : 1};
}

void placeInParent(MemoryObject &object) {
  const MemoryObject &parent = *object.parent;
  const launch::Image *image = object.image ? &*object.image : nullptr;
  if (image && image->height > 1 &&
      query<size_t>(driver.clGetImageInfo, object.handle, CL_IMAGE_ROW_PITCH) !=
          image->rowPitch()) {
    // The two lay their bytes out differently, so neither's writes can be followed in the other.
    parent.markChangesUnseen();
    object.markChangesUnseen();
    return;
  }
  const uint64_t begin =
      parent.range.begin +
      (image ? 0 : query<size_t>(driver.clGetMemObjectInfo, object.handle, CL_MEM_OFFSET));
  object.range = {begin, begin + object.size()};
  object.storage = parent.storage;
}

/// A buffer over shared virtual memory has that as its storage.
void placeInHostMemory(MemoryObject &object) {
  const void *pointer = query<void *>(driver.clGetMemObjectInfo, object.handle, CL_MEM_HOST_PTR);
  const auto address = reinterpret_cast<uintptr_t>(pointer);
  const auto shared = object.image ? nullptr : findSvm(pointer);
  const uint64_t begin = shared ? address - reinterpret_cast<uintptr_t>(shared->svm) : 0;
  if (shared && object.size() <= shared->size() - begin) {
    object.range = {begin, begin + object.size()};
    object.storage = shared->storage;
    object.obstacle = shared->obstacle;
    return;
  }
  object.storage->hostMemory = {
      address, address + query<size_t>(driver.clGetMemObjectInfo, object.handle, CL_MEM_SIZE)};
  object.markChangesUnseen();
}

std::shared_ptr<MemoryObject> track(cl_mem handle) {
  MemoryObject object{.handle = handle, .storage = std::make_shared<Storage>()};
  object.flags = query<cl_mem_flags>(driver.clGetMemObjectInfo, handle, CL_MEM_FLAGS);
  object.range.end = query<size_t>(driver.clGetMemObjectInfo, handle, CL_MEM_SIZE);
  auto parent = query<cl_mem>(driver.clGetMemObjectInfo, handle, CL_MEM_ASSOCIATED_MEMOBJECT);
  const auto type = query<cl_mem_object_type>(driver.clGetMemObjectInfo, handle, CL_MEM_TYPE);
  if (type == CL_MEM_OBJECT_PIPE) {
    object.obstacle = "a pipe";
  } else if (type != CL_MEM_OBJECT_BUFFER) {
    object.image = describeImage(handle, static_cast<launch::ImageType>(type));
    object.range.end = object.image->byteSize();
    if (object.size() == 0 || spellingOf(object.image->type).empty() ||
        object.image->pixelSize() !=
            query<size_t>(driver.clGetImageInfo, handle, CL_IMAGE_ELEMENT_SIZE))
      object.obstacle = "an image of a vendor's own format";
    if (!parent)
      parent = query<cl_mem>(driver.clGetImageInfo, handle, CL_IMAGE_BUFFER);
  }
  object.storage->size = object.size();
  object.parent = Table<MemoryObject>::find(parent);
  if (object.parent) {
    object.parentsToken = object.parent->viewToken;
    placeInParent(object);
  } else if (parent) {
    object.markChangesUnseen();
  } else if ((object.flags & CL_MEM_USE_HOST_PTR) != 0) {
    placeInHostMemory(object);
  } else if ((object.flags & CL_MEM_COPY_HOST_PTR) != 0) {
    object.markWritten();
  }
  return Table<MemoryObject>::add(handle, std::move(object));
}

/// Another API writes to it, unseen.
void trackShared(cl_mem handle) { track(handle)->markChangesUnseen(); }

/// Properties can import memory from another API.
constexpr auto trackWithProperties = [](cl_mem handle, cl_context,
                                        const cl_mem_properties *properties, auto...) {
  const auto object = track(handle);
  if (properties && properties[0] != 0)
    object->markChangesUnseen();
};

void trackSampler(cl_sampler handle) {
  const auto setting = [&](cl_sampler_info name) {
    return query<cl_uint>(driver.clGetSamplerInfo, handle, name);
  };
  Table<SamplerObject>::add(handle,
                            {{setting(CL_SAMPLER_NORMALIZED_COORDS) != 0,
                              static_cast<launch::Addressing>(setting(CL_SAMPLER_ADDRESSING_MODE)),
                              static_cast<launch::Filter>(setting(CL_SAMPLER_FILTER_MODE))}});
}

void trackSvm(void *pointer, cl_context /*context*/, cl_svm_mem_flags flags, size_t size,
              cl_uint /*alignment*/) {
  auto object = std::make_shared<MemoryObject>(MemoryObject{
      .svm = pointer, .storage = std::make_shared<Storage>(), .range = {0, size}, .flags = flags});
  const auto address = reinterpret_cast<uintptr_t>(pointer);
  *object->storage = {.size = size, .changesUnseen = true, .hostMemory = {address, address + size}};
  if ((flags & CL_MEM_SVM_ATOMICS) != 0)
    object->obstacle =
        "shared virtual memory with atomics, which the host may use while the kernel runs";
  if ((flags & CL_MEM_SVM_FINE_GRAIN_BUFFER) != 0) // The host writes to it without a call.
    object->markWritten();
  objectMade(ObjectType::Svm, pointer);
  const StateLock lock;
  immortal<SvmAllocations>()[address] = std::move(object);
}

void freeSvm(cl_context context, void *pointer) {
  forgetSvm({&pointer, 1});
  driver.clSVMFree(context, pointer);
}

template <auto observer, auto... slots> void observeAll(cl_icd_dispatch &hooks) {
  (observe<slots, observer>(hooks), ...);
}

} // namespace

launch::Access MemoryObject::access() const {
  if ((flags & CL_MEM_READ_ONLY) != 0)
    return launch::Access::ReadOnly;
  return (flags & CL_MEM_WRITE_ONLY) != 0 ? launch::Access::WriteOnly : launch::Access::ReadWrite;
}

void MemoryObject::markWritten() const {
  const StateLock lock;
  storage->written.add(range);
}

void MemoryObject::markChangesUnseen() const {
  const StateLock lock;
  storage->changesUnseen = true;
  markWritten();
}

void MemoryObject::expectHostWrite(const CommandPointer &command, Breaches &breaches) const {
  if (storage->hostMemory.end != 0)
    layer::expectHostWrite(command, storage->hostMemory, breaches);
}

void MemoryObject::released(const Grave &where) {
  const StateLock lock;
  grave = where;
  std::erase_if(storage->mappings, [&](const Mapping &mapping) { return mapping.object == this; });
}

void forgetSvm(std::span<void *const> pointers) {
  for (void *pointer : pointers) {
    objectReleased(ObjectType::Svm, pointer);
    const StateLock lock;
    immortal<SvmAllocations>().erase(reinterpret_cast<uintptr_t>(pointer));
  }
}

std::shared_ptr<MemoryObject> findSvm(const void *pointer) {
  const StateLock lock;
  const auto address = reinterpret_cast<uintptr_t>(pointer);
  const SvmAllocations &allocations = immortal<SvmAllocations>();
  const auto after = allocations.upper_bound(address);
  if (after == allocations.begin())
    return nullptr;
  const auto &[start, object] = *std::prev(after);
  return address - start <= object->size() ? object : nullptr;
}

void hookMemory(cl_icd_dispatch &hooks) {
  observeAll<track, &Slots::clCreateBuffer, &Slots::clCreateSubBuffer, &Slots::clCreateImage,
             &Slots::clCreateImage2D, &Slots::clCreateImage3D, &Slots::clCreatePipe>(hooks);
  observeAll<trackShared, &Slots::clCreateFromGLBuffer, &Slots::clCreateFromGLTexture,
             &Slots::clCreateFromGLTexture2D, &Slots::clCreateFromGLTexture3D,
             &Slots::clCreateFromGLRenderbuffer>(hooks);
  observeAll<trackWithProperties, &Slots::clCreateBufferWithProperties,
             &Slots::clCreateImageWithProperties>(hooks);
  Table<MemoryObject>::countReferences<&Slots::clRetainMemObject, &Slots::clReleaseMemObject>(
      hooks);

  observeAll<trackSampler, &Slots::clCreateSampler, &Slots::clCreateSamplerWithProperties>(hooks);
  Table<SamplerObject>::countReferences<&Slots::clRetainSampler, &Slots::clReleaseSampler>(hooks);

  observe<&Slots::clSVMAlloc, trackSvm>(hooks);
  hooks.clSVMFree = freeSvm;
}

} // namespace kloupe::layer
