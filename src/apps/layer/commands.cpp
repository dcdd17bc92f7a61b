// The effects of each clEnqueue function, read from its arguments. That happens before the driver
// has judged them, so nothing here trusts a pointer or a size.
#include "layer/effects.h"
#include "layer/queue.h"

#include <tuple>

namespace kloupe::layer {
namespace {

using Slots = cl_icd_dispatch;
using Triple = const size_t *;

/// Rows of bytes, as the *Rect functions describe them.
struct Box {
  Triple origin = nullptr;
  Triple region = nullptr;
  uint64_t rowPitch = 0;
  uint64_t slicePitch = 0;
  uint64_t pixelSize = 1;

  /// Empty if they would not fit into `room` bytes.
  launch::RangeSet rowsFrom(uint64_t start, uint64_t room) const {
    launch::RangeSet rows;
    if (!origin || !region || region[0] == 0 || region[1] == 0 ||
        region[2] > room / pixelSize / region[0] / region[1])
      return rows;
    const uint64_t width = region[0] * pixelSize;
    const uint64_t row = rowPitch != 0 ? rowPitch : width;
    const uint64_t slice = slicePitch != 0 ? slicePitch : row * region[1];
    for (uint64_t z = origin[2]; z < origin[2] + region[2]; ++z)
      for (uint64_t y = origin[1]; y < origin[1] + region[1]; ++y) {
        const uint64_t begin = start + (origin[0] * pixelSize) + (y * row) + (z * slice);
        rows.add({begin, begin + width});
      }
    return rows;
  }
};

constexpr size_t corner[3] = {};

uint64_t addressOf(const void *pointer) { return reinterpret_cast<uintptr_t>(pointer); }
launch::Range hostBytes(const void *pointer, size_t count) {
  return {addressOf(pointer), addressOf(pointer) + count};
}

Area bytesOf(std::shared_ptr<MemoryObject> object, uint64_t offset, uint64_t count) {
  if (!object || offset > object->size() || count > object->size() - offset)
    return {};
  const uint64_t begin = object->range.begin + offset;
  return {std::move(object), setOf({begin, begin + count})};
}

Area bytesOf(cl_mem buffer, uint64_t offset, uint64_t count) {
  return bytesOf(Table<MemoryObject>::find(buffer), offset, count);
}

Area rowsOf(cl_mem buffer, const Box &box) {
  const auto object = Table<MemoryObject>::find(buffer);
  return object ? Area{object, box.rowsFrom(object->range.begin, object->size())} : Area{};
}

/// A 1D array's members are its rows here.
Area pixelsOf(cl_mem handle, Triple origin, Triple region) {
  const auto object = Table<MemoryObject>::find(handle);
  if (!object || !object->image || object->obstacle)
    return {};
  const launch::Image &image = *object->image;
  return rowsOf(handle, {origin, region, image.rowPitch(), image.slicePitch(), image.pixelSize()});
}

/// Where the host has the rows of `area`.
launch::RangeSet hostRows(const Area &area, const void *pointer, Box box) {
  if (area.bytes.empty())
    return {};
  if (const std::optional<launch::Image> &image = area.object->image) {
    box.pixelSize = image->pixelSize();
    if (image->type == launch::ImageType::Image1DArray && box.slicePitch != 0)
      box.rowPitch = box.slicePitch;
  }
  return box.rowsFrom(addressOf(pointer), area.object->size());
}

Area sharedBytes(const void *pointer, size_t count) {
  const auto object = findSvm(pointer);
  return object ? bytesOf(object, addressOf(pointer) - addressOf(object->svm), count) : Area{};
}

Effects toHost(Area source, launch::Range host, cl_bool blocks) {
  return {.source = std::move(source), .hostTarget = host, .blocks = blocks != CL_FALSE};
}

Effects fromHost(Area target, launch::RangeSet host, cl_bool blocks) {
  return {.target = std::move(target), .hostSource = std::move(host), .blocks = blocks != CL_FALSE};
}

Effects mapping(Area area, cl_bool blocks, cl_map_flags flags) {
  return {.source = std::move(area), .blocks = blocks != CL_FALSE, .maps = flags};
}

/// Converts to a hook for a function that takes a queue first, and a wait list and an event last
/// or before its error code. `describe` gets the arguments after the queue.
template <auto slot, auto describe> struct Enqueuing {
  static inline const char *name;

  template <typename Result, typename... Args>
  static Result call(cl_command_queue queue, Args... args) {
    constexpr bool maps = std::is_pointer_v<Result>;
    constexpr size_t last = sizeof...(Args) - (maps ? 2 : 1);
    const std::tuple all(args...);
    const cl_event *waitList = std::get<last - 1>(all);
    Result result{};
    submit({name,
            queue,
            {waitList, waitList ? std::get<last - 2>(all) : 0},
            std::get<last>(all),
            [&]() -> std::optional<void *> {
              result = (driver.*slot)(queue, args...);
              if constexpr (maps)
                return result ? std::optional(result) : std::nullopt;
              else
                return result == CL_SUCCESS ? std::optional<void *>(nullptr) : std::nullopt;
            }},
           describe(args...));
    return result;
  }

  template <typename Result, typename... Args>
  static void install(Result (*&hook)(cl_command_queue, Args...), const char *function) {
    name = function;
    hook = &call<Result, Args...>;
  }
};

#define KLOUPE_ENQUEUE(function, ...)                                                              \
  Enqueuing<&Slots::function, __VA_ARGS__>::install(hooks.function, #function)

void hookBuffers(cl_icd_dispatch &hooks) {
  KLOUPE_ENQUEUE(clEnqueueReadBuffer, [](cl_mem buffer, cl_bool blocks, size_t offset, size_t count,
                                         void *host, auto...) {
    return toHost(bytesOf(buffer, offset, count), hostBytes(host, count), blocks);
  });
  KLOUPE_ENQUEUE(clEnqueueWriteBuffer, [](cl_mem buffer, cl_bool blocks, size_t offset,
                                          size_t count, const void *host, auto...) {
    return fromHost(bytesOf(buffer, offset, count), setOf(hostBytes(host, count)), blocks);
  });
  KLOUPE_ENQUEUE(clEnqueueFillBuffer,
                 [](cl_mem buffer, const void *, size_t, size_t offset, size_t count, auto...) {
                   return Effects{.target = bytesOf(buffer, offset, count)};
                 });
  KLOUPE_ENQUEUE(clEnqueueCopyBuffer,
                 [](cl_mem source, cl_mem target, size_t from, size_t to, size_t count, auto...) {
                   return Effects{bytesOf(source, from, count), bytesOf(target, to, count)};
                 });
  KLOUPE_ENQUEUE(clEnqueueMapBuffer,
                 [](cl_mem buffer, cl_bool blocks, cl_map_flags flags, size_t offset, size_t count,
                    auto...) { return mapping(bytesOf(buffer, offset, count), blocks, flags); });
  KLOUPE_ENQUEUE(clEnqueueUnmapMemObject, [](cl_mem object, void *pointer, auto...) {
    return Effects{.source = {Table<MemoryObject>::find(object)}, .unmaps = pointer};
  });
  KLOUPE_ENQUEUE(clEnqueueReadBufferRect,
                 [](cl_mem buffer, cl_bool blocks, Triple origin, Triple hostOrigin, Triple region,
                    size_t row, size_t slice, size_t hostRow, size_t hostSlice, void *host,
                    auto...) {
                   const Area area = rowsOf(buffer, {origin, region, row, slice});
                   const Box box{hostOrigin, region, hostRow, hostSlice};
                   return toHost(area, hullOf(hostRows(area, host, box)), blocks);
                 });
  KLOUPE_ENQUEUE(clEnqueueWriteBufferRect,
                 [](cl_mem buffer, cl_bool blocks, Triple origin, Triple hostOrigin, Triple region,
                    size_t row, size_t slice, size_t hostRow, size_t hostSlice, const void *host,
                    auto...) {
                   const Area area = rowsOf(buffer, {origin, region, row, slice});
                   const Box box{hostOrigin, region, hostRow, hostSlice};
                   return fromHost(area, hostRows(area, host, box), blocks);
                 });
  KLOUPE_ENQUEUE(clEnqueueCopyBufferRect,
                 [](cl_mem source, cl_mem target, Triple from, Triple to, Triple region,
                    size_t fromRow, size_t fromSlice, size_t toRow, size_t toSlice, auto...) {
                   return Effects{rowsOf(source, {from, region, fromRow, fromSlice}),
                                  rowsOf(target, {to, region, toRow, toSlice})};
                 });
}

void hookImages(cl_icd_dispatch &hooks) {
  KLOUPE_ENQUEUE(clEnqueueReadImage, [](cl_mem image, cl_bool blocks, Triple origin, Triple region,
                                        size_t row, size_t slice, void *host, auto...) {
    const Area area = pixelsOf(image, origin, region);
    return toHost(area, hullOf(hostRows(area, host, {corner, region, row, slice})), blocks);
  });
  KLOUPE_ENQUEUE(clEnqueueWriteImage, [](cl_mem image, cl_bool blocks, Triple origin, Triple region,
                                         size_t row, size_t slice, const void *host, auto...) {
    const Area area = pixelsOf(image, origin, region);
    return fromHost(area, hostRows(area, host, {corner, region, row, slice}), blocks);
  });
  KLOUPE_ENQUEUE(clEnqueueFillImage,
                 [](cl_mem image, const void *, Triple origin, Triple region, auto...) {
                   return Effects{.target = pixelsOf(image, origin, region)};
                 });
  KLOUPE_ENQUEUE(clEnqueueCopyImage,
                 [](cl_mem source, cl_mem target, Triple from, Triple to, Triple region, auto...) {
                   return Effects{pixelsOf(source, from, region), pixelsOf(target, to, region)};
                 });
  KLOUPE_ENQUEUE(clEnqueueCopyBufferToImage, [](cl_mem buffer, cl_mem image, size_t offset,
                                                Triple origin, Triple region, auto...) {
    const Area pixels = pixelsOf(image, origin, region);
    return Effects{bytesOf(buffer, offset, protocol::sizeOf(pixels.bytes)), pixels};
  });
  KLOUPE_ENQUEUE(clEnqueueCopyImageToBuffer, [](cl_mem image, cl_mem buffer, Triple origin,
                                                Triple region, size_t offset, auto...) {
    const size_t pixel = query<size_t>(driver.clGetImageInfo, image, CL_IMAGE_ELEMENT_SIZE);
    return Effects{pixelsOf(image, origin, region),
                   bytesOf(buffer, offset, region ? pixel * region[0] * region[1] * region[2] : 0)};
  });
  KLOUPE_ENQUEUE(clEnqueueMapImage,
                 [](cl_mem image, cl_bool blocks, cl_map_flags flags, Triple origin, Triple region,
                    auto...) { return mapping(pixelsOf(image, origin, region), blocks, flags); });
}

void hookSharedMemory(cl_icd_dispatch &hooks) {
  KLOUPE_ENQUEUE(clEnqueueSVMMemcpy,
                 [](cl_bool blocks, void *target, const void *source, size_t count, auto...) {
                   Effects effects{sharedBytes(source, count), sharedBytes(target, count)};
                   if (!effects.source.object)
                     effects.hostSource = setOf(hostBytes(source, count));
                   effects.hostTarget = hostBytes(target, count);
                   effects.blocks = blocks != CL_FALSE;
                   return effects;
                 });
  KLOUPE_ENQUEUE(clEnqueueSVMMemFill, [](void *target, const void *, size_t, size_t count,
                                         auto...) {
    return Effects{.target = sharedBytes(target, count), .hostTarget = hostBytes(target, count)};
  });
  KLOUPE_ENQUEUE(clEnqueueSVMMap,
                 [](cl_bool blocks, cl_map_flags flags, void *pointer, size_t count, auto...) {
                   return mapping(sharedBytes(pointer, count), blocks, flags);
                 });
  KLOUPE_ENQUEUE(clEnqueueSVMUnmap, [](void *pointer, auto...) {
    return Effects{.source = {findSvm(pointer)}, .unmaps = pointer};
  });
  KLOUPE_ENQUEUE(clEnqueueSVMFree, [](cl_uint count, void **pointers, auto...) {
    forgetSvm({pointers, pointers ? count : 0});
    return Effects{};
  });
}

/// The application's own function may write to anything, and wait for anything.
Effects nativeKernel(cl_uint count, const cl_mem *buffers) {
  driverMayWaitForHost();
  for (cl_mem buffer : std::span(buffers, buffers ? count : 0))
    if (const auto object = Table<MemoryObject>::find(buffer))
      object->markChangesUnseen();
  return {.hostTarget = {0, UINT64_MAX}};
}

/// The three of OpenCL 1.1, which have other parameters.
template <typename Call>
cl_int submitOld(Submission submission, Effects::Role role, const Call &call) {
  cl_int code = CL_SUCCESS;
  submission.toDriver = [&] {
    code = call();
    return code == CL_SUCCESS ? std::optional<void *>(nullptr) : std::nullopt;
  };
  submit(submission, {.role = role});
  return code;
}

void hookOthers(cl_icd_dispatch &hooks) {
  using Role = Effects::Role;
  constexpr auto nothing = [](auto...) { return Effects{}; };
  KLOUPE_ENQUEUE(clEnqueueMigrateMemObjects, nothing);
  KLOUPE_ENQUEUE(clEnqueueSVMMigrateMem, nothing);
  KLOUPE_ENQUEUE(clEnqueueAcquireGLObjects, nothing);
  KLOUPE_ENQUEUE(clEnqueueReleaseGLObjects, nothing);
  KLOUPE_ENQUEUE(clEnqueueNativeKernel,
                 [](auto, void *, size_t, cl_uint count, const cl_mem *buffers, auto...) {
                   return nativeKernel(count, buffers);
                 });
  KLOUPE_ENQUEUE(clEnqueueMarkerWithWaitList,
                 [](auto...) { return Effects{.role = Role::Marker}; });
  KLOUPE_ENQUEUE(clEnqueueBarrierWithWaitList,
                 [](auto...) { return Effects{.role = Role::Barrier}; });
  hooks.clEnqueueMarker = [](cl_command_queue queue, cl_event *event) {
    return submitOld({"clEnqueueMarker", queue, {}, event}, Role::Marker,
                     [&] { return driver.clEnqueueMarker(queue, event); });
  };
  hooks.clEnqueueBarrier = [](cl_command_queue queue) {
    return submitOld({"clEnqueueBarrier", queue}, Role::Barrier,
                     [&] { return driver.clEnqueueBarrier(queue); });
  };
  hooks.clEnqueueWaitForEvents = [](cl_command_queue queue, cl_uint count, const cl_event *events) {
    return submitOld({"clEnqueueWaitForEvents", queue, {events, events ? count : 0}}, Role::Barrier,
                     [&] { return driver.clEnqueueWaitForEvents(queue, count, events); });
  };
}

} // namespace

void hookCommands(cl_icd_dispatch &hooks) {
  hookBuffers(hooks);
  hookImages(hooks);
  hookSharedMemory(hooks);
  hookOthers(hooks);
}

} // namespace kloupe::layer
