// The one device: its attributes, and the runtime's structure of them.
#include "cuda/library/context.h"
#include "cuda/library/link.h"

namespace kloupe::cuda {
namespace {

constexpr int attributeCount = 148;
constexpr std::string_view uuid = "kloupe.device.00";
constexpr std::string_view busId = "0000:01:00.0";

/// By CUdevice_attribute, which cudaDeviceAttr follows. The rest are 0.
std::array<int, attributeCount> attributesOf(const Gpu &model) {
  std::array<int, attributeCount> values{};
  const auto set = [&](size_t first, std::initializer_list<int> run) {
    std::ranges::copy(run, values.begin() + first);
  };
  set(1, {Gpu::threadsPerBlock, 1024, 1024, 64, INT32_MAX, 65535, 65535}); // Blocks and grids.
  set(8, {Gpu::plainSharedBytes, 65536, Gpu::warpSize, INT32_MAX, Gpu::registersPerBlock});
  set(13, {model.clockMhz * 1000, 512, 1, model.multiprocessors});
  set(21, {131072, 131072, 65536, 16384, 16384, 16384, 32768, 32768, 2048, 512}); // Textures.
  set(36, {model.memoryClockMhz * 1000, model.memoryBusBits, model.cacheKib << 10,
           model.threadsPerMultiprocessor, 3});
  set(42, {32768, 2048, 1, 32768, 32768, 8192, 8192, 32768}); // Layers, gathers, 3D textures.
  set(51, {32, 32768, 32768, 2046});                          // Pitches and cube maps.
  set(55, {32768, 131072, 65536, 16384, 16384, 16384, 32768, 2048, 32768, 32768, 2048, 32768, 32768,
           2046});                                          // Surfaces.
  set(69, {1 << 28, 131072, 65000, 2097120, 32768, 32768}); // Linear memory and mipmaps.
  set(75, {model.capability / 10, model.capability % 10, 32768});
  set(81, {model.sharedKibPerMultiprocessor << 10, Gpu::registersPerBlock});
  values[87] = model.capability % 10 == 0 ? 2 : 32; // Single over double precision's speed.
  values[97] = model.mostSharedBytes();
  values[106] = model.blocksPerMultiprocessor;
  if (model.capability >= 80)
    set(108, {(model.cacheKib << 10) / 8 * 5, 134213632}); // Persisting in the cache.
  values[111] = model.reservedSharedBytes();
  values[120] = values[127] = model.hasClusters() ? 1 : 0; // Clusters and tensor maps.
  values[126] = model.hasClusters() ? 4 : 1;
  values[107] = model.capability >= 80 ? 1 : 0; // Compressible memory.
  values[131] = -1;
  // Mapping host memory, concurrent kernels, ECC, the bus, unified addresses, priorities, L1
  // caches, managed memory, preemption, host pointers, cooperative launches, registering, virtual
  // memory, its file descriptors, registering to read, pools, their file descriptors, stream writes
  // of 64 bits, waits for NOR, and IPC events.
  for (const int has : {19, 31, 32, 33,  41,  78,  79,  80,  83,  89,  90,
                        91, 95, 99, 102, 103, 113, 115, 119, 122, 123, 125})
    values[has] = 1;
  return values;
}

int attribute(int which) {
  static const std::array values = attributesOf(gpu());
  if (which < 1 || which >= attributeCount)
    refuse(Status::InvalidValue, "there is no attribute {}", which);
  return values[which];
}

std::string deviceName() { return fmt::format("kloupe as {} ({})", gpu().model, gpu().arch); }

void copyText(std::string_view text, char *to, int room) {
  require(to && room > 0, "there is no room for the text");
  to[text.copy(to, room - 1)] = 0;
}

/// Fills in a cudaDeviceProp. Version 13 dropped some members of version 12.
void describeDevice(uint8_t *properties, int device, int version) {
  requireDevice(device);
  constexpr int wide = 1 << 8; // A size_t.
  constexpr int only12 = 1 << 9;
  constexpr int only13 = 1 << 10;
  // The attribute that each member repeats.
  // clang-format off
  constexpr int members[] = {
      8 | wide, 12, 10, 11 | wide, 1, 2, 3, 4, 5, 6, 7, 13 | only12, 9 | wide, 75, 76, 14 | wide,
      51 | wide, 15 | only12, 16, 17 | only12, 18, 19, 20 | only12,
      21, 77, 69 | only12, 22, 23, 73, 74, 70, 71, 72, 45, 46, 24, 25, 26, 47, 48, 49, // Textures.
      52, 42, 43, 27, 28, 29, 53, 54,
      55, 56, 57, 58, 59, 60, 61, 62, 63, 64, 65, 66, 67, 68, 30 | wide, // Surfaces.
      31, 32, 33, 34, 50, 35, 40, 41, 36 | only12, 37, 38, 108, 39, 78, 79, 80, 81 | wide, 82, 83,
      84, 85, 86, 87 | only12, 88, 89, 90, 91, 95, 96 | only12, 97 | wide, 100, 101, 106, 109,
      111 | wide, 99, 112, 113, 114, 115, 116, 117, 118, 119, 121, 125, 120, 129, 130 | only13,
      131 | only13};
  // clang-format on
  std::memset(&given(properties), 0, version == 12 ? 1032 : 1008);
  size_t at = 0;
  const auto put = [&](const void *value, size_t size, size_t alignment) {
    at = (at + alignment - 1) / alignment * alignment;
    std::memcpy(properties + at, value, size);
    at += size;
  };
  put(deviceName().c_str(), deviceName().size(), 1);
  put(uuid.data(), uuid.size(), 256);
  const uint64_t memory = gpu().memoryBytes();
  put(&memory, sizeof memory, 32); // After the LUID, which only Windows has.
  for (const int member : members) {
    if ((member & (version == 12 ? only13 : only12)) != 0)
      continue;
    const int64_t value = attribute(member % wide);
    const size_t size = (member & wide) != 0 ? sizeof(size_t) : sizeof(int);
    put(&value, size, size);
  }
}

void refusePeer() { refuse(Status::InvalidDevice, "there is one device, so it has no peer"); }

} // namespace

KLOUPE_ENTRIES(cuDeviceGetCount, cudaGetDeviceCount, Driver, [](int *count) { given(count) = 1; });
KLOUPE_ENTRY(cuDeviceGet, Driver, [](int *device, int ordinal) {
  requireDevice(ordinal);
  given(device) = 0;
});
KLOUPE_ENTRY(cudaChooseDevice, Driver, [](int *device) { given(device) = 0; });
KLOUPE_ENTRY(cudaSetValidDevices, Driver,
             [](const int *devices, int count) { std::for_each_n(devices, count, requireDevice); });
KLOUPE_ENTRIES(cuDeviceGetAttribute, cudaDeviceGetAttribute, Driver,
               [](int *value, int which, int device) {
                 requireDevice(device);
                 given(value) = attribute(which);
               });
KLOUPE_ENTRY(cuDeviceGetName, Driver, [](char *name, int room, int device) {
  requireDevice(device);
  copyText(deviceName(), name, room);
});
KLOUPE_ENTRIES(cuDeviceGetUuid, cuDeviceGetUuid_v2, Driver, [](char *bytes, int device) {
  requireDevice(device);
  uuid.copy(&given(bytes), uuid.size());
});
KLOUPE_ENTRIES(cuDeviceGetPCIBusId, cudaDeviceGetPCIBusId, Driver,
               [](char *text, int room, int device) {
                 requireDevice(device);
                 copyText(busId, text, room);
               });
KLOUPE_ENTRIES(cuDeviceGetByPCIBusId, cudaDeviceGetByPCIBusId, Driver,
               [](int *device, const char *text) {
                 if (!std::string_view(&given(text)).ends_with(busId.substr(5)))
                   refuse(Status::InvalidDevice, "there is no device at {}", text);
                 given(device) = 0;
               });
KLOUPE_ENTRY(cuDeviceTotalMem_v2, Driver, [](size_t *bytes, int device) {
  requireDevice(device);
  given(bytes) = gpu().memoryBytes();
});
KLOUPE_ENTRY(cuDeviceComputeCapability, Driver, [](int *major, int *minor, int device) {
  requireDevice(device);
  given(major) = gpu().capability / 10;
  given(minor) = gpu().capability % 10;
});
KLOUPE_ENTRIES(cuDeviceGetTexture1DLinearMaxWidth, cudaDeviceGetTexture1DLinearMaxWidth, Driver,
               [](size_t *texels) { given(texels) = attribute(69); });
KLOUPE_ENTRY(cudaGetDeviceProperties, Driver,
             [](uint8_t *properties, int device) { describeDevice(properties, device, 13); });
KLOUPE_ENTRIES(cudaGetDeviceProperties_in12, cudaGetDeviceProperties_v2, Driver,
               [](uint8_t *properties, int device) { describeDevice(properties, device, 12); });

KLOUPE_ENTRIES(cuDeviceCanAccessPeer, cudaDeviceCanAccessPeer, Driver,
               [](int *can, int device, int peer) {
                 requireDevice(device);
                 requireDevice(peer);
                 given(can) = 0;
               });
KLOUPE_ENTRIES(cuDeviceGetP2PAttribute, cudaDeviceGetP2PAttribute, Driver, refusePeer);
KLOUPE_ENTRIES(cuCtxEnablePeerAccess, cudaDeviceEnablePeerAccess, Driver, refusePeer);
KLOUPE_ENTRIES(cuCtxDisablePeerAccess, cudaDeviceDisablePeerAccess, Driver,
               [] { refuse(Status::PeerAccessNotEnabled, "there is one device"); });

} // namespace kloupe::cuda
