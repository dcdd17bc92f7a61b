// What a program asks before anything else: versions, the names of errors, and where entry points
// are.
#include "cuda/library/handles.h"
#include "cuda/library/link.h"

#include <dlfcn.h>

namespace kloupe::cuda {
namespace {

/// That of the newest toolkit whose programs a driver of version 13 runs.
constexpr int driverVersion = 13000;

struct LaterVersion {
  std::string_view name;
  int suffix = 2;
  int since = 0;
};

/// Any other function's _v2 is older than every toolkit that asks by version.
constexpr LaterVersion laterVersions[] = {
    {"cuCtxCreate", 3, 11040},
    {"cuCtxCreate", 4, 12050},
    {"cuCtxGetDevice", 2, 13000},
    {"cuCtxSynchronize", 2, 13000},
    {"cuEventElapsedTime", 2, 12080},
    {"cuGetProcAddress", 2, 12000},
    {"cuGraphAddDependencies", 2, 12030},
    {"cuGraphAddKernelNode", 2, 12000},
    {"cuGraphAddNode", 2, 12030},
    {"cuGraphExecKernelNodeSetParams", 2, 12000},
    {"cuGraphExecUpdate", 2, 12000},
    {"cuGraphGetEdges", 2, 12030},
    {"cuGraphKernelNodeGetParams", 2, 12000},
    {"cuGraphKernelNodeSetParams", 2, 12000},
    {"cuGraphNodeGetDependencies", 2, 12030},
    {"cuGraphNodeGetDependentNodes", 2, 12030},
    {"cuGraphRemoveDependencies", 2, 12030},
    {"cuMemAdvise", 2, 12020},
    {"cuMemPrefetchAsync", 2, 12020},
    {"cuMemcpy3DBatchAsync", 2, 13000},
    {"cuMemcpyBatchAsync", 2, 13000},
    {"cuStreamGetCaptureInfo", 2, 11030},
    {"cuStreamGetCaptureInfo", 3, 12030},
    {"cuStreamGetCtx", 2, 12050},
    {"cuStreamUpdateCaptureDependencies", 2, 12030},
};

void *findExport(const std::string &name) {
  static void *const self = ::dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  return name.starts_with("cu") ? ::dlsym(self, name.c_str()) : nullptr;
}

void *findEntryPoint(const std::string &name, int version, bool perThread) {
  int newest = 2;
  for (const LaterVersion &later : laterVersions) {
    if (later.name == name && later.since <= version)
      newest = later.suffix;
    else if (later.name == name)
      newest = std::min(newest, later.suffix - 1);
  }
  for (const std::string &stem : {fmt::format("{}_v{}", name, newest), name})
    for (const char *twin : {"_ptsz", "_ptds", ""})
      if (void *found = perThread || *twin == 0 ? findExport(stem + twin) : nullptr)
        return found;
  return nullptr;
}

void lookUp(const char *name, void **function, int version, uint64_t flags, int *outcome) {
  constexpr uint64_t legacyStream = 1;
  constexpr uint64_t perThreadStream = 2;
  const bool perThread =
      flags == perThreadStream || (flags != legacyStream && Call::current().isPerThread());
  given(function) = findEntryPoint(&given(name), version, perThread);
  offer(outcome, *function ? 0 : 1);
}

void describe(const char *text, const char **result) {
  given(result) = text;
  if (!text)
    refuseQuietly(Status::InvalidValue);
}

const char *orUnrecognized(Status status, const char *text) {
  return namesOf(status).runtime ? text : "unrecognized error code";
}

} // namespace

KLOUPE_ENTRIES(cuDriverGetVersion, cudaDriverGetVersion, Nothing,
               [](int *version) { given(version) = driverVersion; });
KLOUPE_ENTRY(cudaRuntimeGetVersion, Nothing, [](int *version) { given(version) = 13000; });
KLOUPE_ENTRY(cudaRuntimeGetVersion_in12, Nothing, [](int *version) { given(version) = 12090; });

KLOUPE_ENTRY(cuGetErrorName, Nothing,
             [](Status status, const char **name) { describe(namesOf(status).driver, name); });
KLOUPE_ENTRY(cuGetErrorString, Nothing, [](Status status, const char **text) {
  describe(namesOf(status).driver ? namesOf(status).meaning : nullptr, text);
});
KLOUPE_PLAIN_ENTRY(cudaGetErrorName,
                   [](Status status) { return orUnrecognized(status, namesOf(status).runtime); });
KLOUPE_PLAIN_ENTRY(cudaGetErrorString,
                   [](Status status) { return orUnrecognized(status, namesOf(status).meaning); });
KLOUPE_PLAIN_ENTRY(cudaGetLastError, [] { return lastError(true); });
KLOUPE_PLAIN_ENTRY(cudaPeekAtLastError, [] { return lastError(false); });

KLOUPE_ENTRY(cuGetProcAddress_v2, Nothing, lookUp);
KLOUPE_ENTRY(cuGetProcAddress, Nothing,
             [](const char *name, void **function, int version, uint64_t flags) {
               lookUp(name, function, version, flags, nullptr);
               if (!*function)
                 refuseQuietly(Status::NotFound);
             });
KLOUPE_STREAM_ENTRY(cudaGetDriverEntryPointByVersion, lookUp);
KLOUPE_STREAM_ENTRY(cudaGetDriverEntryPoint,
                    [](const char *name, void **function, uint64_t flags, int *outcome) {
                      lookUp(name, function, driverVersion, flags, outcome);
                    });
KLOUPE_STREAM_ENTRY(cudaGetDriverEntryPoint_in12,
                    [](const char *name, void **function, uint64_t flags, int *outcome) {
                      lookUp(name, function, 12000, flags, outcome);
                    });

// The tables are undocumented. Only code that is built on NVIDIA's own runtime asks for them.
KLOUPE_ENTRIES(cuGetExportTable, cudaGetExportTable, Nothing, [](const void **table) {
  offer(table, nullptr);
  tell(ForeignRuntime{fileHolding(Call::current().caller)});
  refuseQuietly(Status::NotSupported);
});

} // namespace kloupe::cuda
