#include "cuda/library/context.h"

#include "cuda/library/link.h"
#include "cuda/library/memory.h"
#include "cuda/library/modules.h"
#include "cuda/library/streams.h"

#include <cstdio>

namespace kloupe::cuda {
namespace {

/// Of a fixed size, as calls may come after a thread's destructors have run.
struct ContextStack {
  std::array<Handle, 64> entries{};
  size_t depth = 0;

  Handle top() const { return depth == 0 ? 0 : entries[depth - 1]; }
  void push(Handle context) {
    require(depth < entries.size(), "the thread has pushed too many contexts");
    entries[depth++] = context;
  }
};

thread_local ContextStack stack;

struct Primary {
  Handle handle = 0;
  unsigned references = 0;
  bool heldByRuntime = false;
} primary;

Context &primaryContext() {
  if (primary.handle == 0)
    primary.handle = handles<Context>().add({})->handle;
  return *handles<Context>().get(primary.handle);
}

Context &contextOf(Handle handle) {
  return *handles<Context>().get(handle, Status::InvalidContext);
}

void showPrinted(Context &context) {
  const std::string text = std::exchange(context.printed, {});
  std::fwrite(text.data(), 1, text.size(), stdout);
}

[[gnu::destructor]] void showPrintedAtExit() {
  if (const std::unique_lock lock(apiMutex(), std::try_to_lock); lock)
    for (const auto &[handle, context] : handles<Context>().all)
      showPrinted(*context);
}

void empty(Context &context) {
  showPrinted(context);
  waitOnHost(context.allWork);
  unloadModulesOf(context);
  freeMemoryOf(context);
  destroyStreamsOf(context);
  context = {context.handle, context.flags};
}

void create(Handle *made, unsigned flags, int device) {
  requireDevice(device);
  Handle &result = given(made);
  result = handles<Context>().add({.flags = flags})->handle;
  stack.push(result);
}

void destroy(Handle handle) {
  if (handle == primary.handle)
    refuse(Status::InvalidContext, "the primary context is released, not destroyed");
  empty(contextOf(handle));
  handles<Context>().remove(handle);
  if (stack.top() == handle)
    --stack.depth;
}

void makeCurrent(Handle handle) {
  if (handle != 0)
    contextOf(handle);
  if (stack.depth > 0)
    --stack.depth;
  if (handle != 0)
    stack.push(handle);
}

void holdPrimaryForRuntime() {
  if (!std::exchange(primary.heldByRuntime, true))
    ++primary.references;
  makeCurrent(primaryContext().handle);
}

size_t &limitOf(int limit) {
  auto &limits = currentContext().limits;
  if (limit < 0 || static_cast<size_t>(limit) >= limits.size())
    refuse(Status::UnsupportedLimit, "there is no limit {}", limit);
  return limits[limit];
}

} // namespace

Context &currentContext() {
  if (stack.depth == 0)
    refuse(Status::InvalidContext, "the thread has no current context");
  return *handles<Context>().get(stack.top(), Status::ContextIsDestroyed);
}

void adoptPrimaryContext() {
  if (stack.depth == 0 || (stack.top() == primary.handle && !primary.heldByRuntime))
    holdPrimaryForRuntime();
}

PrimaryIfNone::PrimaryIfNone() : pushed(stack.depth == 0) {
  if (pushed)
    stack.push(primaryContext().handle);
}

PrimaryIfNone::~PrimaryIfNone() { stack.depth -= pushed ? 1 : 0; }

void requireDevice(int device) {
  if (device != 0)
    refuse(Status::InvalidDevice, "there is one device, and this is number {}", device);
}

void deliverResults(Context &context) {
  showPrinted(context);
  context.faultIsKnown = context.fault != Status::Success;
  if (context.faultIsKnown)
    refuseQuietly(context.fault);
}

void synchronize(Context &context) {
  waitOnHost(context.allWork);
  deliverResults(context);
}

KLOUPE_ENTRY(cuInit, Nothing, [](unsigned flags) {
  require(flags == 0, "the flags must be 0");
  startDriver();
  requireDriver();
});

KLOUPE_ENTRY(cuCtxCreate_v2, Driver, create);
KLOUPE_ENTRY(cuCtxCreate_v3, Driver, [](Handle *made, void *, int, unsigned flags, int device) {
  create(made, flags, device);
});
KLOUPE_ENTRY(cuCtxCreate_v4, Driver,
             [](Handle *made, void *, unsigned flags, int device) { create(made, flags, device); });
KLOUPE_ENTRIES(cuCtxDestroy, cuCtxDestroy_v2, Driver, destroy);
KLOUPE_ENTRY(cuCtxDetach, Driver, destroy);
KLOUPE_ENTRY(cuCtxSetCurrent, Driver, makeCurrent);
KLOUPE_ENTRY(cuCtxGetCurrent, Driver, [](Handle *current) { given(current) = stack.top(); });
KLOUPE_ENTRIES(cuCtxPushCurrent, cuCtxPushCurrent_v2, Driver,
               [](Handle handle) { stack.push(contextOf(handle).handle); });
KLOUPE_ENTRIES(cuCtxPopCurrent, cuCtxPopCurrent_v2, Driver, [](Handle *popped) {
  if (stack.depth == 0)
    refuse(Status::InvalidContext, "the thread has no current context");
  offer(popped, stack.entries[--stack.depth]);
});

KLOUPE_ENTRY(cuDevicePrimaryCtxRetain, Driver, [](Handle *context, int device) {
  requireDevice(device);
  given(context) = primaryContext().handle;
  ++primary.references;
});
KLOUPE_ENTRIES(cuDevicePrimaryCtxRelease, cuDevicePrimaryCtxRelease_v2, Driver, [](int device) {
  requireDevice(device);
  if (primary.references == 0)
    refuse(Status::InvalidContext, "the primary context is not retained");
  if (--primary.references == 0)
    empty(primaryContext());
});
KLOUPE_ENTRIES(cuDevicePrimaryCtxReset, cuDevicePrimaryCtxReset_v2, Driver, [](int device) {
  requireDevice(device);
  empty(primaryContext());
});
KLOUPE_ENTRIES(cudaDeviceReset, cudaThreadExit, Driver, [] { empty(primaryContext()); });
KLOUPE_ENTRIES(cuDevicePrimaryCtxSetFlags, cuDevicePrimaryCtxSetFlags_v2, Driver,
               [](int device, unsigned flags) {
                 requireDevice(device);
                 primaryContext().flags = flags;
               });
KLOUPE_ENTRY(cuDevicePrimaryCtxGetState, Driver, [](int device, unsigned *flags, int *active) {
  requireDevice(device);
  given(flags) = primaryContext().flags;
  given(active) = primary.references != 0 ? 1 : 0;
});

KLOUPE_ENTRY(cudaSetDevice, Driver, [](int device) {
  requireDevice(device);
  holdPrimaryForRuntime();
});
KLOUPE_ENTRY(cudaInitDevice, Driver, [](int device) { requireDevice(device); });
KLOUPE_ENTRY(cudaGetDevice, Driver, [](int *device) { given(device) = 0; });
// The second versions take a context too, but Numba calls them without one.
KLOUPE_ENTRIES(cuCtxGetDevice, cuCtxGetDevice_v2, Driver, [](int *device, Handle context) {
  if (!handles<Context>().find(context))
    currentContext();
  given(device) = 0;
});
KLOUPE_ENTRY(cuCtxSynchronize_v2, Driver, [](Handle handle) {
  const auto named = handles<Context>().find(handle);
  Context &context = named ? *named : currentContext();
  forbidWhileCapturing(context);
  synchronize(context);
});
KLOUPE_ENTRIES(cuCtxSynchronize, cudaDeviceSynchronize, Context,
               [] { body_cuCtxSynchronize_v2(0); });
KLOUPE_ENTRY(cudaThreadSynchronize, Context, body_cuCtxSynchronize);

KLOUPE_ENTRY(cuCtxGetFlags, Context,
             [](unsigned *flags) { given(flags) = currentContext().flags; });
KLOUPE_ENTRY(cudaGetDeviceFlags, Context, [](unsigned *flags) {
  constexpr unsigned mapsHost = 8;
  given(flags) = currentContext().flags | mapsHost;
});
KLOUPE_ENTRIES(cuCtxSetFlags, cudaSetDeviceFlags, Context,
               [](unsigned flags) { currentContext().flags = flags; });
KLOUPE_ENTRY(cuCtxGetId, Driver, [](Handle context, uint64_t *id) {
  given(id) = (context == 0 ? currentContext() : contextOf(context)).handle;
});
KLOUPE_ENTRY(cuCtxGetApiVersion, Driver, [](Handle, unsigned *version) { given(version) = 3020; });
KLOUPE_ENTRIES(cuCtxGetLimit, cudaDeviceGetLimit, Context,
               [](size_t *value, int limit) { given(value) = limitOf(limit); });
KLOUPE_ENTRIES(cuCtxSetLimit, cudaDeviceSetLimit, Context,
               [](int limit, size_t value) { limitOf(limit) = value; });
KLOUPE_ENTRIES(cuCtxGetCacheConfig, cudaDeviceGetCacheConfig, Context,
               [](int *preference) { given(preference) = currentContext().cachePreference; });
KLOUPE_ENTRIES(cuCtxSetCacheConfig, cudaDeviceSetCacheConfig, Context,
               [](int preference) { currentContext().cachePreference = preference; });
KLOUPE_ENTRIES(cuCtxGetSharedMemConfig, cudaDeviceGetSharedMemConfig, Context, [](int *banks) {
  constexpr int fourBytesWide = 1;
  given(banks) = fourBytesWide;
});

// These steer only speed, or a profiler.
KLOUPE_ENTRIES(cuCtxSetSharedMemConfig, cudaDeviceSetSharedMemConfig, Context, [] {});
KLOUPE_ENTRIES(cuCtxResetPersistingL2Cache, cudaCtxResetPersistingL2Cache, Context, [] {});
KLOUPE_ENTRIES(cuProfilerStart, cudaProfilerStart, Context, [] {});
KLOUPE_ENTRIES(cuProfilerStop, cudaProfilerStop, Context, [] {});

} // namespace kloupe::cuda
