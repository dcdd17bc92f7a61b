// The functions that nvcc's start-up code and `<<<...>>>` call, as the toolkit's headers declare
// them.
#include "cuda/library/launches.h"
#include "cuda/library/link.h"
#include "cuda/library/memory.h"
#include "cuda/library/modules.h"

namespace kloupe::cuda {
namespace {

struct Symbol {
  Handle library = 0;
  std::string name;
};

struct Registry {
  std::unordered_map<Address, Handle> stubs;
  std::unordered_map<Address, Symbol> symbols;
};

Registry &registry() { return lasting<Registry>(); }

struct Configuration {
  Size3 grid;
  Size3 block;
  size_t sharedBytes;
  Handle stream;
};

/// An argument of one launch may hold another.
thread_local std::array<Configuration, 16> configurations;
thread_local size_t configurationCount = 0;
/// Before version 13, `<<<...>>>` ends in the cudaLaunchKernel that a program may also call itself.
thread_local bool configurationWasPopped = false;

Handle registerFatbin(const void *wrapper) noexcept {
  const std::string owner = fileHolding(wrapper);
  const std::scoped_lock lock(apiMutex());
  return handles<Library>().add({.embedded = wrapper, .owner = owner})->handle;
}

void unregisterFatbin(Handle library) {
  std::erase_if(registry().symbols,
                [&](const auto &entry) { return entry.second.library == library; });
  for (const auto &[name, function] : handles<Library>().get(library)->functions)
    if (const auto stub = registry().stubs.find(function->stub);
        stub != registry().stubs.end() && stub->second == function->handle)
      registry().stubs.erase(stub);
  // The module stays, as destructors that run later may still read its managed variables.
  handles<Library>().get(library)->managedPointers.clear();
}

void launchFromHost(uint64_t function, Size3 grid, Size3 block, void **arguments,
                    size_t sharedBytes, Handle stream) {
  if (std::exchange(configurationWasPopped, false))
    Call::current().markSilent();
  enqueue(streamOf(stream),
          describeLaunch(function, {grid, block, {}, sharedBytes}, arguments, nullptr));
}

} // namespace

std::shared_ptr<Function> functionOf(uint64_t handleOrStub) {
  const auto stub = registry().stubs.find(handleOrStub);
  return handles<Function>().get(stub == registry().stubs.end() ? handleOrStub : stub->second,
                                 handleOrStub == 0 && Call::current().isRuntime()
                                     ? Status::InvalidDeviceFunction
                                     : Status::InvalidHandle);
}

Block variableOf(Address symbol) {
  if (const auto found = registry().symbols.find(symbol); found != registry().symbols.end())
    return handles<Library>().get(found->second.library)->variable(found->second.name).block;
  const Allocation *managed = allocationAt(symbol);
  if (!managed || managed->kind != MemoryKind::ManagedVariable)
    refuse(Status::InvalidSymbol, "{:#x} is no __device__ or __constant__ variable", symbol);
  return managed->block;
}

KLOUPE_PLAIN_ENTRY(__cudaRegisterFatBinary, registerFatbin);
KLOUPE_ENTRY(__cudaRegisterFatBinaryEnd, Nothing, [] {});
KLOUPE_ENTRY(__cudaUnregisterFatBinary, Nothing, unregisterFatbin);
KLOUPE_ENTRY(__cudaRegisterFunction, Nothing,
             [](Handle library, Address stub, const char *, const char *name) {
               const auto function = handles<Library>().get(library)->functionNamed(name);
               function->stub = stub;
               registry().stubs.emplace(stub, function->handle);
             });
KLOUPE_ENTRY(__cudaRegisterVar, Nothing,
             [](Handle library, Address symbol, const char *, const char *name) {
               registry().symbols.emplace(symbol, Symbol{library, name});
             });
KLOUPE_ENTRY(__cudaRegisterManagedVar, Nothing,
             [](Handle library, Address *pointer, const char *, const char *name) {
               handles<Library>().get(library)->managedPointers.emplace_back(name, pointer);
             });
KLOUPE_ENTRY(cudaInitModule, Context,
             [](Handle library) { handles<Library>().get(library)->load(); });
KLOUPE_PLAIN_ENTRY(__cudaInitModule, [](Handle library) -> char {
  return kloupe_cudaInitModule(library) == Status::Success ? 1 : 0;
});

KLOUPE_PLAIN_ENTRY(__cudaPushCallConfiguration,
                   [](Size3 grid, Size3 block, size_t sharedBytes, Handle stream) -> unsigned {
                     if (configurationCount == configurations.size())
                       return 1;
                     configurations[configurationCount++] = {grid, block, sharedBytes, stream};
                     return 0;
                   });
KLOUPE_PLAIN_ENTRY(__cudaPopCallConfiguration,
                   [](Size3 *grid, Size3 *block, size_t *sharedBytes, Handle *stream) {
                     if (configurationCount == 0)
                       return Status::MissingConfiguration;
                     const Configuration &top = configurations[--configurationCount];
                     std::tie(*grid, *block, *sharedBytes, *stream) =
                         std::tie(top.grid, top.block, top.sharedBytes, top.stream);
                     configurationWasPopped = true;
                     return Status::Success;
                   });
KLOUPE_STREAM_ENTRIES(__cudaLaunchKernel, cudaLaunchKernel, launchFromHost);
KLOUPE_ENTRIES(__cudaGetKernel, cudaGetKernel, Nothing,
               [](Handle *kernel, Address stub) { given(kernel) = functionOf(stub)->handle; });
KLOUPE_ENTRY(cudaGetFuncBySymbol, Context, body_cudaGetKernel);

KLOUPE_ENTRY(cudaGetSymbolAddress, Context,
             [](Address *address, Address symbol) { given(address) = variableOf(symbol).address; });
KLOUPE_ENTRY(cudaGetSymbolSize, Context,
             [](size_t *size, Address symbol) { given(size) = variableOf(symbol).size; });

} // namespace kloupe::cuda
