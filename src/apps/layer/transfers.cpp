#include "layer/transfers.h"

#include <algorithm>

namespace kloupe::layer {
namespace {

using launch::Range;

/// Up to this many pieces are cheaper to write singly than through a mapping.
constexpr size_t fewPieces = 8;
constexpr cl_mem_flags hostLimits =
    CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY;

/// A band of an image, as the API wants it. It is cut along the outermost axis that has a length.
struct Cut {
  std::array<size_t, 3> origin{};
  std::array<size_t, 3> region{};
  uint64_t step = 0; ///< The bytes of one row, slice or pixel along that axis.

  Cut(const launch::Image &image, Range part) : region(image.region()) {
    const size_t axis = region[2] > 1 ? 2 : region[1] > 1 ? 1 : 0;
    step = image.byteSize() / region[axis];
    origin[axis] = part.begin / step;
    region[axis] = ((part.end + step - 1) / step) - origin[axis];
  }
};

void copyInto(uint8_t *target, uint64_t start, std::span<const Piece> pieces) {
  for (const Piece &piece : pieces)
    std::memcpy(target + (piece.range.begin - start), piece.bytes,
                piece.range.end - piece.range.begin);
}

} // namespace

Range bandOf(const MemoryObject &object, Range part) {
  if (!object.image)
    return part;
  const uint64_t step = Cut(*object.image, part).step;
  return {part.begin / step * step, (part.end + step - 1) / step * step};
}

Transfers::~Transfers() {
  if (!finished) // The host's memory is about to go.
    driver.clFinish(queue);
}

void Transfers::read(const MemoryObject &object, Range band, uint8_t *host) {
  finished = false;
  const size_t size = band.end - band.begin;
  if (object.svm)
    return require(driver.clEnqueueSVMMemcpy(queue, CL_FALSE, host,
                                             static_cast<uint8_t *>(object.svm) + band.begin, size,
                                             0, nullptr, nullptr),
                   "reading shared virtual memory");
  const bool isHidden = (object.flags & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY)) != 0;
  cl_mem source = isHidden ? stagingBuffer(size, nullptr) : object.handle;
  if (object.image) {
    const Cut cut(*object.image, band);
    if (!isHidden)
      return require(driver.clEnqueueReadImage(queue, source, CL_FALSE, cut.origin.data(),
                                               cut.region.data(), 0, 0, host, 0, nullptr, nullptr),
                     "reading an image");
    require(driver.clEnqueueCopyImageToBuffer(queue, object.handle, source, cut.origin.data(),
                                              cut.region.data(), 0, 0, nullptr, nullptr),
            "copying an image");
  } else if (isHidden) {
    require(driver.clEnqueueCopyBuffer(queue, object.handle, source, band.begin, 0, size, 0,
                                       nullptr, nullptr),
            "copying a buffer");
  }
  require(driver.clEnqueueReadBuffer(queue, source, CL_FALSE, isHidden ? 0 : band.begin, size, host,
                                     0, nullptr, nullptr),
          "reading a buffer");
}

void Transfers::writeBand(const MemoryObject &object, Range band, const uint8_t *host) {
  finished = false;
  const size_t size = band.end - band.begin;
  const bool isHidden = (object.flags & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_READ_ONLY)) != 0;
  if (object.svm) {
    require(driver.clEnqueueSVMMemcpy(queue, CL_FALSE,
                                      static_cast<uint8_t *>(object.svm) + band.begin, host, size,
                                      0, nullptr, nullptr),
            "writing shared virtual memory");
  } else if (object.image) {
    const Cut cut(*object.image, band);
    require(isHidden
                ? driver.clEnqueueCopyBufferToImage(queue, stagingBuffer(size, host), object.handle,
                                                    0, cut.origin.data(), cut.region.data(), 0,
                                                    nullptr, nullptr)
                : driver.clEnqueueWriteImage(queue, object.handle, CL_FALSE, cut.origin.data(),
                                             cut.region.data(), 0, 0, host, 0, nullptr, nullptr),
            "writing an image");
  } else {
    require(isHidden ? driver.clEnqueueCopyBuffer(queue, stagingBuffer(size, host), object.handle,
                                                  0, band.begin, size, 0, nullptr, nullptr)
                     : driver.clEnqueueWriteBuffer(queue, object.handle, CL_FALSE, band.begin, size,
                                                   host, 0, nullptr, nullptr),
            "writing a buffer");
  }
}

bool Transfers::writeMapped(const MemoryObject &object, Range hull, std::span<const Piece> pieces) {
  const size_t size = hull.end - hull.begin;
  if (object.image || (object.flags & hostLimits) != 0)
    return false;
  cl_int code = CL_SUCCESS;
  void *view = nullptr;
  if (object.svm) {
    view = static_cast<uint8_t *>(object.svm) + hull.begin;
    code = driver.clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_WRITE, view, size, 0, nullptr, nullptr);
  } else {
    view = driver.clEnqueueMapBuffer(queue, object.handle, CL_TRUE, CL_MAP_WRITE, hull.begin, size,
                                     0, nullptr, nullptr, &code);
  }
  if (code != CL_SUCCESS)
    return false;
  copyInto(static_cast<uint8_t *>(view), hull.begin, pieces);
  finished = false;
  require(object.svm
              ? driver.clEnqueueSVMUnmap(queue, view, 0, nullptr, nullptr)
              : driver.clEnqueueUnmapMemObject(queue, object.handle, view, 0, nullptr, nullptr),
          "unmapping a buffer");
  return true;
}

void Transfers::write(const MemoryObject &object, std::span<const Piece> pieces) {
  if (pieces.empty())
    return;
  if (object.svm && (object.flags & CL_MEM_SVM_FINE_GRAIN_BUFFER) != 0)
    return copyInto(static_cast<uint8_t *>(object.svm), 0, pieces);
  const auto isBand = [&](const Piece &piece) {
    return bandOf(object, piece.range) == piece.range;
  };
  if (pieces.size() <= fewPieces && std::ranges::all_of(pieces, isBand)) {
    for (const Piece &piece : pieces)
      writeBand(object, piece.range, piece.bytes);
    return;
  }
  const Range hull = bandOf(object, {pieces.front().range.begin, pieces.back().range.end});
  if (writeMapped(object, hull, pieces))
    return;
  std::vector<uint8_t> &bytes = scratch.emplace_back(hull.end - hull.begin);
  read(object, hull, bytes.data());
  finish();
  copyInto(bytes.data(), hull.begin, pieces);
  writeBand(object, hull, bytes.data());
}

void Transfers::finish() {
  if (!std::exchange(finished, true))
    require(driver.clFinish(queue), "clFinish");
}

cl_mem Transfers::stagingBuffer(size_t size, const uint8_t *contents) {
  cl_int code = CL_SUCCESS;
  staging.emplace_back(driver.clCreateBuffer(context, contents ? CL_MEM_COPY_HOST_PTR : 0, size,
                                             const_cast<uint8_t *>(contents), &code));
  require(code, "clCreateBuffer");
  return staging.back().get();
}

} // namespace kloupe::layer
