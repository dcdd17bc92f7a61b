// Copies and fills: doing them, and when the host waits for them.
#include "cuda/library/copies.h"

#include "cuda/library/arrays.h"
#include "cuda/library/host_guard.h"
#include "cuda/library/link.h"
#include "cuda/library/memory.h"
#include "cuda/library/modules.h"

namespace kloupe::cuda {
namespace {

/// cudaMemcpyKind.
constexpr int hostToHost = 0;
constexpr int hostToDevice = 1;
constexpr int deviceToHost = 2;
constexpr int deviceToDevice = 3;
constexpr int anyDirection = 4;

bool isEmpty(const Extent &extent) {
  return extent.width == 0 || extent.height == 0 || extent.depth == 0;
}

CopyWork directed(CopyWork work, int direction) {
  if (direction < hostToHost || direction > anyDirection)
    refuse(Status::InvalidDirection, "{} is no direction", direction);
  if (direction != anyDirection) {
    work.to.claim = direction % 2 == 1 ? Claim::Device : Claim::Host;
    work.from.claim = direction >= deviceToHost ? Claim::Device : Claim::Host;
  }
  return work;
}

End pitchedEnd(Address address, size_t pitch, size_t rows, Extent corner, Extent size) {
  const bool hasRows = size.height > 1 || size.depth > 1 || corner.height > 0 || corner.depth > 0;
  if (hasRows && !isEmpty(size) && corner.width + size.width > pitch)
    refuse(Call::current().isRuntime() ? Status::InvalidPitch : Status::InvalidValue,
           "rows of {} bytes do not fit a pitch of {}", corner.width + size.width, pitch);
  require(size.depth <= 1 || corner.height + size.height <= rows, "the slices overlap");
  return {address + (corner.depth * rows + corner.height) * pitch + corner.width, pitch,
          pitch * rows};
}

End flatEnd(Address address, size_t pitch, Extent size) {
  return pitchedEnd(address, pitch, 0, {0, 0, 0}, size);
}

End arrayEnd(Handle array, size_t x, size_t y, Extent size) {
  return handles<Array>().get(array)->endAt({x, y, 0}, size);
}

/// For the old functions, whose bytes run on from row to row.
Address inArray(Handle handle, size_t x, size_t y) {
  return arrayEnd(handle, x, y, {0, 0, 0}).address;
}

uint8_t *bytesOf(const End &end, std::optional<uint64_t> offset) {
  return offset ? arenaAt(*offset) : static_cast<uint8_t *>(pointerTo(end.address));
}

/// Calls `row` with the start of each row, counted by `end`'s pitches.
template <typename Visit> void forEachRow(const Extent &extent, Visit row) {
  for (uint64_t z = 0; z < extent.depth; ++z)
    for (uint64_t y = 0; y < extent.height; ++y)
      row([&](const End &end) { return z * end.slicePitch + y * end.pitch; });
}

TransferReply announce(const End &to, std::optional<End> from, Extent extent, Timeline &timeline) {
  const Moment moment = timeline.advance();
  TransferReply reply = ask(Transfer{to, from, false, extent, moment, Call::current().origin()});
  if (reply.status != Status::Success)
    refuseQuietly(reply.status);
  guard(reply.guarded, moment.stamp);
  return reply;
}

bool hostReaches(Address address) {
  const Allocation *found = allocationAt(address);
  return !found || found->isOnHost() || found->isManaged();
}

/// Even a function without Async returns at once if only device memory is involved.
void copyAndWait(const CopyWork &work) {
  Stream &stream = streamOf(0);
  enqueue(stream, work);
  if (!stream.place.capture && (hostReaches(work.to.address) || hostReaches(work.from.address)))
    synchronize(stream);
}

/// Even a function with Async waits if the bytes go to pageable memory.
void copyInStream(const CopyWork &work, Handle handle) {
  Stream &stream = streamOf(handle);
  enqueue(stream, work);
  if (!stream.place.capture && !allocationAt(work.to.address))
    synchronize(stream);
}

void fillAndWait(const FillWork &work) {
  Stream &stream = streamOf(0);
  enqueue(stream, work);
  if (!stream.place.capture && hostReaches(work.to.address))
    synchronize(stream);
}

/// The two functions of the API, without and with a stream, that enqueue what `describe` returns.
template <auto describe> struct Forms;
template <typename Result, typename... Args, Result (*describe)(Args...)> struct Forms<describe> {
  static void waiting(Args... args) {
    if constexpr (std::is_same_v<Result, CopyWork>)
      copyAndWait(describe(args...));
    else
      fillAndWait(describe(args...));
  }
  static void inStream(Args... args, Handle stream) {
    if constexpr (std::is_same_v<Result, CopyWork>)
      copyInStream(describe(args...), stream);
    else
      enqueue(streamOf(stream), describe(args...));
  }
};

template <int direction> CopyWork fixedCopy(Address to, Address from, size_t size) {
  return plainCopy(to, from, size, direction);
}

/// CUDA_MEMCPY2D.
struct FlatCopy {
  struct FlatEnd {
    size_t x;
    size_t y;
    int type;
    Address onHost;
    Address onDevice;
    Handle array;
    size_t pitch;

    DriverEnd widened() const { return {{x, y, 0}, 0, type, onHost, onDevice, array, 0, pitch}; }
  } from, to;
  size_t width;
  size_t height;
};

CopyWork flatCopy(const FlatCopy *description) {
  const FlatCopy &it = given(description);
  return DriverCopy{it.from.widened(), it.to.widened(), {it.width, it.height}}.work();
}

template <typename Description> CopyWork describedCopy(const Description *description) {
  return given(description).work();
}

/// cudaMemcpy3DPeerParms.
struct PeerCopy {
  RuntimeEnd from;
  int fromDevice;
  RuntimeEnd to;
  int toDevice;
  Extent extent;

  CopyWork work() const {
    requireDevice(fromDevice);
    requireDevice(toDevice);
    return RuntimeCopy{from, to, extent, deviceToDevice}.work();
  }
};

template <typename Element> FillWork flatFill(Address address, Element value, size_t count) {
  return FillDescription{address, 0, value, sizeof value, count}.work();
}

template <typename Element>
FillWork pitchedFill(Address address, size_t pitch, Element value, size_t width, size_t height) {
  return FillDescription{address, pitch, value, sizeof value, width, height}.work();
}

} // namespace

void perform(const CopyWork &work, Timeline &timeline) {
  if (isEmpty(work.extent))
    return;
  const TransferReply reply = announce(work.to, work.from, work.extent, timeline);
  uint8_t *to = bytesOf(work.to, reply.to);
  const uint8_t *from = bytesOf(work.from, reply.from);
  forEachRow(work.extent, [&](auto start) {
    std::memmove(to + start(work.to), from + start(work.from), work.extent.width);
  });
}

void perform(const FillWork &work, Timeline &timeline) {
  if (isEmpty(work.extent))
    return;
  uint8_t *to = bytesOf(work.to, announce(work.to, {}, work.extent, timeline).to);
  forEachRow(work.extent, [&](auto start) {
    uint8_t *row = to + start(work.to);
    if (work.elementSize == 1)
      std::memset(row, static_cast<int>(work.value), work.extent.width);
    else
      for (uint64_t at = 0; at < work.extent.width; at += work.elementSize)
        std::memcpy(row + at, &work.value, work.elementSize);
  });
}

CopyWork DriverCopy::work() const {
  const auto endOf = [&](const DriverEnd &it) {
    require(it.type >= 1 && it.type <= 4, "the memory type is not known");
    if (it.type == 3)
      return handles<Array>().get(it.array)->endAt(it.corner, extent);
    End end =
        pitchedEnd(it.type == 1 ? it.onHost : it.onDevice, it.pitch, it.height, it.corner, extent);
    if (it.type != 4)
      end.claim = it.type == 1 ? Claim::Host : Claim::Device;
    return end;
  };
  return {endOf(to), endOf(from), extent};
}

CopyWork RuntimeCopy::work() const {
  const auto texelSize = [](const RuntimeEnd &it) {
    return it.array != 0 ? handles<Array>().get(it.array)->texel.size() : 1;
  };
  const Extent size{extent.width * std::max(texelSize(from), texelSize(to)), extent.height,
                    extent.depth};
  const auto endOf = [&](const RuntimeEnd &it) {
    require((it.array != 0) != (it.pointer.address != 0), "each end is an array or a pointer");
    const Extent corner{it.corner.width * texelSize(it), it.corner.height, it.corner.depth};
    return it.array != 0
               ? handles<Array>().get(it.array)->endAt(corner, size)
               : pitchedEnd(it.pointer.address, it.pointer.pitch, it.pointer.height, corner, size);
  };
  return directed({endOf(to), endOf(from), size}, direction);
}

FillWork FillDescription::work() const {
  require(elementSize == 1 || elementSize == 2 || elementSize == 4,
          "an element has 1, 2 or 4 bytes");
  require(address % elementSize == 0, "the address is no multiple of the element's size");
  require(width <= UINT64_MAX / elementSize, "the size is too large");
  const Extent size{width * elementSize, height};
  require(height <= 1 || size.width <= pitch, "the rows do not fit the pitch");
  return {{address, pitch, 0, Claim::Device}, size, value, elementSize};
}

CopyWork plainCopy(Address to, Address from, size_t size, int direction) {
  return directed({{to}, {from}, {size}}, direction);
}

CopyWork copyToSymbol(Address symbol, Address from, size_t size, size_t offset, int direction) {
  if (direction == hostToHost || direction == deviceToHost)
    refuse(Status::InvalidDirection, "a symbol is on the device");
  return plainCopy(variableOf(symbol).address + offset, from, size, direction);
}

CopyWork copyFromSymbol(Address to, Address symbol, size_t size, size_t offset, int direction) {
  if (direction == hostToHost || direction == hostToDevice)
    refuse(Status::InvalidDirection, "a symbol is on the device");
  return plainCopy(to, variableOf(symbol).address + offset, size, direction);
}

#define KLOUPE_TRANSFER(waitingName, inStreamName, ...)                                            \
  constexpr auto describe_##waitingName = +(__VA_ARGS__);                                          \
  KLOUPE_STREAM_ENTRY(waitingName, &Forms<describe_##waitingName>::waiting);                       \
  KLOUPE_STREAM_ENTRY(inStreamName, &Forms<describe_##waitingName>::inStream)

KLOUPE_TRANSFER(cuMemcpy, cuMemcpyAsync, &fixedCopy<anyDirection>);
KLOUPE_TRANSFER(cuMemcpyHtoD_v2, cuMemcpyHtoDAsync_v2, &fixedCopy<hostToDevice>);
KLOUPE_TRANSFER(cuMemcpyDtoH_v2, cuMemcpyDtoHAsync_v2, &fixedCopy<deviceToHost>);
KLOUPE_TRANSFER(cuMemcpyDtoD_v2, cuMemcpyDtoDAsync_v2, &fixedCopy<deviceToDevice>);
KLOUPE_TRANSFER(cuMemcpyPeer, cuMemcpyPeerAsync,
                [](Address to, Handle, Address from, Handle, size_t size) {
                  return plainCopy(to, from, size, deviceToDevice);
                });
KLOUPE_TRANSFER(cuMemcpy2D_v2, cuMemcpy2DAsync_v2, flatCopy);
KLOUPE_STREAM_ENTRY(cuMemcpy2DUnaligned_v2, body_cuMemcpy2D_v2);
KLOUPE_TRANSFER(cuMemcpy3D_v2, cuMemcpy3DAsync_v2, &describedCopy<DriverCopy>);
KLOUPE_TRANSFER(cuMemcpy3DPeer, cuMemcpy3DPeerAsync, &describedCopy<DriverCopy>);
KLOUPE_TRANSFER(cuMemcpyHtoA_v2, cuMemcpyHtoAAsync_v2,
                [](Handle to, size_t offset, Address from, size_t size) {
                  return plainCopy(inArray(to, offset, 0), from, size, anyDirection);
                });
KLOUPE_TRANSFER(cuMemcpyAtoH_v2, cuMemcpyAtoHAsync_v2,
                [](Address to, Handle from, size_t offset, size_t size) {
                  return plainCopy(to, inArray(from, offset, 0), size, anyDirection);
                });
KLOUPE_STREAM_ENTRY(cuMemcpyDtoA_v2, body_cuMemcpyHtoA_v2);
KLOUPE_STREAM_ENTRY(cuMemcpyAtoD_v2, body_cuMemcpyAtoH_v2);
KLOUPE_STREAM_ENTRY(cuMemcpyAtoA_v2, [](Handle to, size_t toX, Handle from, size_t fromX,
                                        size_t size) {
  copyAndWait(plainCopy(inArray(to, toX, 0), inArray(from, fromX, 0), size, anyDirection));
});

KLOUPE_TRANSFER(cudaMemcpy, cudaMemcpyAsync, plainCopy);
KLOUPE_TRANSFER(cudaMemcpyToSymbol, cudaMemcpyToSymbolAsync, copyToSymbol);
KLOUPE_TRANSFER(cudaMemcpyFromSymbol, cudaMemcpyFromSymbolAsync, copyFromSymbol);
KLOUPE_TRANSFER(cudaMemcpy3D, cudaMemcpy3DAsync, &describedCopy<RuntimeCopy>);
KLOUPE_TRANSFER(cudaMemcpy3DPeer, cudaMemcpy3DPeerAsync, &describedCopy<PeerCopy>);
KLOUPE_TRANSFER(cudaMemcpyPeer, cudaMemcpyPeerAsync,
                [](Address to, int toDevice, Address from, int fromDevice, size_t size) {
                  requireDevice(toDevice);
                  requireDevice(fromDevice);
                  return plainCopy(to, from, size, deviceToDevice);
                });
KLOUPE_TRANSFER(cudaMemcpy2D, cudaMemcpy2DAsync,
                [](Address to, size_t toPitch, Address from, size_t fromPitch, size_t width,
                   size_t height, int direction) {
                  const Extent size{width, height};
                  return directed(
                      {flatEnd(to, toPitch, size), flatEnd(from, fromPitch, size), size},
                      direction);
                });
KLOUPE_TRANSFER(cudaMemcpy2DToArray, cudaMemcpy2DToArrayAsync,
                [](Handle to, size_t x, size_t y, Address from, size_t pitch, size_t width,
                   size_t height, int direction) {
                  const Extent size{width, height};
                  return directed({arrayEnd(to, x, y, size), flatEnd(from, pitch, size), size},
                                  direction);
                });
KLOUPE_TRANSFER(cudaMemcpy2DFromArray, cudaMemcpy2DFromArrayAsync,
                [](Address to, size_t pitch, Handle from, size_t x, size_t y, size_t width,
                   size_t height, int direction) {
                  const Extent size{width, height};
                  return directed({flatEnd(to, pitch, size), arrayEnd(from, x, y, size), size},
                                  direction);
                });
KLOUPE_STREAM_ENTRY(cudaMemcpy2DArrayToArray, [](Handle to, size_t toX, size_t toY, Handle from,
                                                 size_t fromX, size_t fromY, size_t width,
                                                 size_t height, int direction) {
  const Extent size{width, height};
  copyAndWait(directed({arrayEnd(to, toX, toY, size), arrayEnd(from, fromX, fromY, size), size},
                       direction));
});
KLOUPE_TRANSFER(cudaMemcpyToArray, cudaMemcpyToArrayAsync,
                [](Handle to, size_t x, size_t y, Address from, size_t size, int direction) {
                  return plainCopy(inArray(to, x, y), from, size, direction);
                });
KLOUPE_TRANSFER(cudaMemcpyFromArray, cudaMemcpyFromArrayAsync,
                [](Address to, Handle from, size_t x, size_t y, size_t size, int direction) {
                  return plainCopy(to, inArray(from, x, y), size, direction);
                });
KLOUPE_STREAM_ENTRY(cudaMemcpyArrayToArray, [](Handle to, size_t toX, size_t toY, Handle from,
                                               size_t fromX, size_t fromY, size_t size,
                                               int direction) {
  copyAndWait(plainCopy(inArray(to, toX, toY), inArray(from, fromX, fromY), size, direction));
});
KLOUPE_STREAM_ENTRIES(cuMemcpyBatchAsync_v2, cudaMemcpyBatchAsync,
                      [](const Address *to, const Address *from, const size_t *sizes, size_t count,
                         const void *, const size_t *, size_t, Handle stream) {
                        require(to && from && sizes, "a list is null");
                        for (size_t index = 0; index < count; ++index)
                          copyInStream(
                              plainCopy(to[index], from[index], sizes[index], anyDirection),
                              stream);
                      });
KLOUPE_STREAM_ENTRIES(cuMemcpyBatchAsync, cudaMemcpyBatchAsync_in12,
                      [](const Address *to, const Address *from, const size_t *sizes, size_t count,
                         const void *, const size_t *, size_t, size_t *, Handle stream) {
                        body_cudaMemcpyBatchAsync(to, from, sizes, count, nullptr, nullptr, 0,
                                                  stream);
                      });

KLOUPE_TRANSFER(cuMemsetD8_v2, cuMemsetD8Async, &flatFill<uint8_t>);
KLOUPE_TRANSFER(cuMemsetD16_v2, cuMemsetD16Async, &flatFill<uint16_t>);
KLOUPE_TRANSFER(cuMemsetD32_v2, cuMemsetD32Async, &flatFill<uint32_t>);
KLOUPE_TRANSFER(cuMemsetD2D8_v2, cuMemsetD2D8Async, &pitchedFill<uint8_t>);
KLOUPE_TRANSFER(cuMemsetD2D16_v2, cuMemsetD2D16Async, &pitchedFill<uint16_t>);
KLOUPE_TRANSFER(cuMemsetD2D32_v2, cuMemsetD2D32Async, &pitchedFill<uint32_t>);
KLOUPE_TRANSFER(cudaMemset, cudaMemsetAsync, [](Address address, int value, size_t size) {
  return flatFill<uint8_t>(address, value, size);
});
KLOUPE_TRANSFER(cudaMemset2D, cudaMemset2DAsync,
                [](Address address, size_t pitch, int value, size_t width, size_t height) {
                  return pitchedFill<uint8_t>(address, pitch, value, width, height);
                });
KLOUPE_TRANSFER(cudaMemset3D, cudaMemset3DAsync, [](Pitched to, int value, Extent size) {
  End end = pitchedEnd(to.address, to.pitch, to.height, {0, 0, 0}, size);
  end.claim = Claim::Device;
  return FillWork{end, size, static_cast<uint8_t>(value)};
});

} // namespace kloupe::cuda
