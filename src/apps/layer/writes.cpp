// Follows the commands that write to memory, as they are enqueued. Where it cannot know, it takes
// the bytes as written: a missed finding is better than a false one.
#include "layer/events.h"
#include "layer/memory.h"

#include <span>

namespace kloupe::layer {
namespace {

using Slots = cl_icd_dispatch;
using Queue = cl_command_queue;
using Triple = const size_t *;
using ObjectPointer = std::shared_ptr<MemoryObject>;

/// Rows of bytes, as the *Rect functions describe them.
struct Box {
  uint64_t start = 0;
  uint64_t rowPitch = 0;
  uint64_t slicePitch = 0;

  Box(Triple origin, Triple region, uint64_t row, uint64_t slice)
      : rowPitch(row != 0 ? row : region[0]),
        slicePitch(slice != 0 ? slice : rowPitch * region[1]) {
    start = origin[0] + offsetOf(origin[1], origin[2]);
  }
  uint64_t offsetOf(uint64_t row, uint64_t slice) const {
    return start + (row * rowPitch) + (slice * slicePitch);
  }
};

ObjectPointer find(cl_mem handle) { return Table<MemoryObject>::find(handle); }

/// Which of these bytes of `source` hold a value, counted from `offset`.
launch::RangeSet writtenIn(const ObjectPointer &source, uint64_t offset, uint64_t count) {
  // Commands that wait may write to the source before the copy runs.
  if (!source || commandsMayWait())
    return launch::RangeSet::whole(count);
  return source->storage->written.slice(
      {source->range.begin + offset, source->range.begin + offset + count});
}

void copied(const ObjectPointer &source, uint64_t from, const ObjectPointer &target, uint64_t to,
            uint64_t count) {
  if (!target)
    return;
  const StateLock lock;
  const launch::RangeSet part = writtenIn(source, from, count);
  if (part.covers({0, count}))
    target->markWritten(to, count);
  else
    target->storage->written.add(part, target->range.begin + to);
}

void copiedBox(const ObjectPointer &source, const Box &from, const ObjectPointer &target,
               const Box &to, Triple region) {
  const StateLock lock;
  if (!target || target->storage->written.covers(target->range))
    return;
  launch::RangeSet rows;
  for (size_t slice = 0; slice < region[2]; ++slice) {
    for (size_t row = 0; row < region[1]; ++row) {
      const launch::RangeSet part = writtenIn(source, from.offsetOf(row, slice), region[0]);
      for (const launch::Range &range : part.ranges())
        rows.add({to.offsetOf(row, slice) + range.begin, to.offsetOf(row, slice) + range.end});
    }
  }
  target->storage->written.add(rows, target->range.begin);
}

void wrote(cl_mem buffer, size_t offset, size_t count) {
  copied(nullptr, 0, find(buffer), offset, count);
}

void wrotePixels(cl_mem handle, Triple origin, Triple region) {
  const ObjectPointer target = find(handle);
  if (!target || !target->image)
    return;
  // A 1D array's members are its rows here.
  const launch::Image &image = *target->image;
  const size_t byteOrigin[] = {origin[0] * image.pixelSize(), origin[1], origin[2]};
  const size_t byteRegion[] = {region[0] * image.pixelSize(), region[1], region[2]};
  const Box box(byteOrigin, byteRegion, image.rowPitch(), image.slicePitch());
  copiedBox(nullptr, box, target, box, byteRegion);
}

void copiedSvm(void *target, const void *source, size_t count) {
  const auto offsetIn = [](const ObjectPointer &object, const void *pointer) -> uint64_t {
    return object ? static_cast<const char *>(pointer) - static_cast<const char *>(object->svm) : 0;
  };
  const ObjectPointer from = findSvm(source);
  const ObjectPointer to = findSvm(target);
  copied(from && offsetIn(from, source) < from->size() ? from : nullptr, offsetIn(from, source),
         to && offsetIn(to, target) < to->size() ? to : nullptr, offsetIn(to, target), count);
}

bool mapsForWriting(cl_map_flags flags) { return flags != CL_MAP_READ; }

void hookBufferWrites(cl_icd_dispatch &hooks) {
  observe<&Slots::clEnqueueWriteBuffer,
          [](Queue, cl_mem buffer, cl_bool, size_t offset, size_t count, auto...) {
            wrote(buffer, offset, count);
          }>(hooks);
  observe<&Slots::clEnqueueFillBuffer, [](Queue, cl_mem buffer, const void *, size_t, size_t offset,
                                          size_t count, auto...) { wrote(buffer, offset, count); }>(
      hooks);
  observe<&Slots::clEnqueueMapBuffer, [](void *, Queue, cl_mem buffer, cl_bool, cl_map_flags flags,
                                         size_t offset, size_t count, auto...) {
    if (mapsForWriting(flags))
      wrote(buffer, offset, count);
  }>(hooks);
  observe<&Slots::clEnqueueCopyBuffer,
          [](Queue, cl_mem source, cl_mem target, size_t from, size_t to, size_t count, auto...) {
            copied(find(source), from, find(target), to, count);
          }>(hooks);
  observe<&Slots::clEnqueueWriteBufferRect, [](Queue, cl_mem buffer, cl_bool, Triple origin, Triple,
                                               Triple region, size_t row, size_t slice, auto...) {
    const Box box(origin, region, row, slice);
    copiedBox(nullptr, box, find(buffer), box, region);
  }>(hooks);
  observe<&Slots::clEnqueueCopyBufferRect,
          [](Queue, cl_mem source, cl_mem target, Triple from, Triple to, Triple region,
             size_t fromRow, size_t fromSlice, size_t toRow, size_t toSlice, auto...) {
            copiedBox(find(source), {from, region, fromRow, fromSlice}, find(target),
                      {to, region, toRow, toSlice}, region);
          }>(hooks);
  observe<&Slots::clEnqueueNativeKernel,
          [](Queue, auto, void *, size_t, cl_uint count, const cl_mem *buffers, auto...) {
            for (cl_mem buffer : std::span(buffers, count))
              if (const ObjectPointer object = find(buffer))
                object->markWritten();
          }>(hooks);
}

void hookImageWrites(cl_icd_dispatch &hooks) {
  constexpr auto inPlace = [](Queue, cl_mem image, auto, Triple origin, Triple region, auto...) {
    wrotePixels(image, origin, region);
  };
  constexpr auto fromElsewhere = [](Queue, cl_mem, cl_mem image, auto, Triple origin, Triple region,
                                    auto...) { wrotePixels(image, origin, region); };
  observe<&Slots::clEnqueueWriteImage, inPlace>(hooks);
  observe<&Slots::clEnqueueFillImage, inPlace>(hooks);
  observe<&Slots::clEnqueueCopyImage, fromElsewhere>(hooks);
  observe<&Slots::clEnqueueCopyBufferToImage, fromElsewhere>(hooks);
  observe<&Slots::clEnqueueMapImage, [](void *, Queue, cl_mem image, cl_bool, cl_map_flags flags,
                                        Triple origin, Triple region, auto...) {
    if (mapsForWriting(flags))
      wrotePixels(image, origin, region);
  }>(hooks);
  observe<&Slots::clEnqueueCopyImageToBuffer,
          [](Queue, cl_mem image, cl_mem buffer, Triple, Triple region, size_t offset, auto...) {
            wrote(buffer, offset,
                  query<size_t>(driver.clGetImageInfo, image, CL_IMAGE_ELEMENT_SIZE) * region[0] *
                      region[1] * region[2]);
          }>(hooks);
}

void hookSvmWrites(cl_icd_dispatch &hooks) {
  observe<&Slots::clEnqueueSVMMemcpy,
          [](Queue, cl_bool, void *target, const void *source, size_t count, auto...) {
            copiedSvm(target, source, count);
          }>(hooks);
  observe<&Slots::clEnqueueSVMMemFill, [](Queue, void *target, const void *, size_t, size_t count,
                                          auto...) { copiedSvm(target, nullptr, count); }>(hooks);
  observe<&Slots::clEnqueueSVMMap,
          [](Queue, cl_bool, cl_map_flags flags, void *target, size_t count, auto...) {
            if (mapsForWriting(flags))
              copiedSvm(target, nullptr, count);
          }>(hooks);
}

} // namespace

void hookWrites(cl_icd_dispatch &hooks) {
  hookBufferWrites(hooks);
  hookImageWrites(hooks);
  hookSvmWrites(hooks);
}

} // namespace kloupe::layer
