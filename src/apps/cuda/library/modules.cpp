// Loading and linking code that the program hands over.
#include "cuda/library/modules.h"

#include "cuda/library/link.h"
#include "cuda/library/memory.h"
#include "support/files.h"

namespace kloupe::cuda {
namespace {

/// What cuLinkComplete gives in place of a cubin: this, a size, and the inputs.
constexpr std::string_view linkedMagic = "kloupe-link\n";
constexpr std::string_view fatbinMagic = "\x50\xED\x55\xBA";
constexpr std::string_view wrapperMagic = "\xB1\x43\x62\x46";

/// __fatBinC_Wrapper_t.
struct Wrapper {
  uint32_t magic;
  int version;
  const void *fatbin;
  const void *const *unlinked; ///< In version 2, from -rdc: what the fatbin was linked from.
};

uint64_t sizeAt(const char *bytes) {
  uint64_t size = 0;
  std::memcpy(&size, bytes, sizeof size);
  return size;
}

/// The buffers for messages that a caller gives among its CUjit_options.
class JitLogs {
public:
  JitLogs(unsigned count, const int *options, void **values) {
    for (unsigned index = 0; index < count; ++index)
      slots[(&given(options))[index]] = &(&given(values))[index];
    if (slots.contains(wallTime))
      *slots[wallTime] = nullptr;
  }

  void write(std::string_view errors) const {
    fill(informationLog, {});
    fill(errorLog, errors);
  }

private:
  static constexpr int wallTime = 2;
  static constexpr int informationLog = 3;
  static constexpr int errorLog = 5;

  /// The option after each buffer is its size.
  void fill(int log, std::string_view text) const {
    if (!slots.contains(log) || !slots.contains(log + 1))
      return;
    auto *buffer = static_cast<char *>(*slots.at(log));
    if (const auto room = static_cast<uint32_t>(reinterpret_cast<uintptr_t>(*slots.at(log + 1)));
        buffer && room > 0)
      buffer[text.copy(buffer, room - 1)] = 0;
  }

  std::map<int, void **> slots;
};

struct LinkState {
  static constexpr const char *noun = "link state";

  Handle handle = 0;
  JitLogs logs;
  std::vector<std::string> images;
  std::string result;
};

std::vector<std::string> imagesIn(std::string_view contents) {
  if (contents.starts_with(linkedMagic) &&
      contents.size() >= linkedMagic.size() + sizeof(uint64_t)) {
    wire::StringSource source{contents.substr(linkedMagic.size() + sizeof(uint64_t))};
    return wire::take<std::vector<std::string>>(source);
  }
  return {std::string(contents)};
}

std::vector<std::string> imagesInFile(const char *path) {
  try {
    return imagesIn(readFile(&given(path)).text());
  } catch (const Error &error) {
    refuse(Status::FileNotFound, "{}", error.what());
  }
}

Handle addLibrary(std::vector<std::string> images, std::string owner) {
  return handles<Library>().add({.images = std::move(images), .owner = std::move(owner)})->handle;
}

void loadModule(Handle *made, std::vector<std::string> images, const std::string &owner,
                const JitLogs &logs = {0, nullptr, nullptr}) {
  Handle &result = given(made);
  const auto library = handles<Library>().get(addLibrary(std::move(images), owner));
  library->home = currentContext().handle;
  try {
    library->load();
  } catch (const Failure &failure) {
    logs.write(failure.reason);
    unloadLibrary(library->handle);
    throw;
  }
  logs.write({});
  library->images.clear();
  result = library->handle;
}

void unload(const ModuleFacts &module) {
  if (module.status != Status::Success)
    return;
  for (const VariableFacts &variable : module.variables)
    forget(variable.block.address);
  tell(UnloadModule{module.number});
}

void findFunction(Handle *result, Handle libraryHandle, const char *name) {
  const auto library = handles<Library>().get(libraryHandle);
  const auto &kernels = library->load().kernels;
  if (std::ranges::find(kernels, std::string_view(&given(name)), &KernelFacts::name) ==
      kernels.end())
    refuse(Status::NotFound, "the module has no kernel '{}'", name);
  given(result) = library->functionNamed(name)->handle;
}

void findVariable(Address *address, size_t *size, Handle library, const char *name) {
  const Block &block = handles<Library>().get(library)->variable(&given(name)).block;
  offer(address, block.address);
  offer(size, block.size);
}

void listFunctions(Handle *list, unsigned room, Handle libraryHandle) {
  const auto library = handles<Library>().get(libraryHandle);
  const auto &kernels = library->load().kernels;
  for (size_t index = 0; index < std::min<size_t>(room, kernels.size()); ++index)
    (&given(list))[index] = library->functionNamed(kernels[index].name)->handle;
}

void addToLink(Handle link, const std::vector<std::string> &images) {
  std::ranges::copy(images, std::back_inserter(handles<LinkState>().get(link)->images));
}

void completeLink(Handle link, const void **image, size_t *size) {
  LinkState &state = *handles<LinkState>().get(link);
  const std::string inputs = wire::toBytes(state.images);
  state.result = std::string(linkedMagic) + wire::toBytes(uint64_t{inputs.size()}) + inputs;
  state.logs.write({});
  offer(image, state.result.data());
  offer(size, state.result.size());
}

} // namespace

std::vector<std::string> imagesAt(const void *start) {
  const char *bytes = &given(static_cast<const char *>(start));
  const auto startsWith = [&](std::string_view magic) {
    return std::strncmp(bytes, magic.data(), magic.size()) == 0;
  };
  if (startsWith(wrapperMagic)) {
    const auto &wrapper = *static_cast<const Wrapper *>(start);
    if (wrapper.version != 2 || !wrapper.unlinked)
      return imagesAt(wrapper.fatbin);
    std::vector<std::string> images;
    for (const void *const *unit = wrapper.unlinked; *unit; ++unit)
      images.push_back(imagesAt(*unit).front());
    return images;
  }
  if (startsWith(fatbinMagic))
    return {std::string(bytes, 16 + sizeAt(bytes + 8))};
  if (startsWith(linkedMagic))
    return imagesIn(
        {bytes, linkedMagic.size() + sizeof(uint64_t) + sizeAt(bytes + linkedMagic.size())});
  return {bytes}; // PTX, or enough of a cubin to tell that it is one.
}

const ModuleFacts &Library::load() {
  const Handle context = home != 0 ? home : currentContext().handle;
  auto known = loaded.find(context);
  if (known == loaded.end()) {
    known = loaded.emplace(context, ask(LoadModule{embedded ? imagesAt(embedded) : images, owner}))
                .first;
    for (const VariableFacts &it : known->second.variables)
      remember(it.isManaged ? MemoryKind::ManagedVariable : MemoryKind::Variable, it.block);
    if (known->second.status == Status::Success)
      for (const auto &[name, pointer] : managedPointers)
        *pointer = variable(name).block.address;
  }
  if (known->second.status != Status::Success)
    throw Failure{known->second.status, known->second.log, true};
  return known->second;
}

const VariableFacts &Library::variable(std::string_view name) {
  const auto &variables = load().variables;
  const auto found = std::ranges::find(variables, name, &VariableFacts::name);
  if (found == variables.end())
    refuseQuietly(Call::current().isRuntime() ? Status::InvalidSymbol : Status::NotFound);
  return *found;
}

std::shared_ptr<Function> Library::functionNamed(const std::string &name) {
  auto &function = functions[name];
  if (!function)
    function = handles<Function>().add({.library = handle, .name = name});
  return function;
}

Function::Loaded Function::load() {
  const ModuleFacts &module = handles<Library>().get(library)->load();
  auto known = indices.find(module.number);
  if (known == indices.end()) {
    const auto found = std::ranges::find(module.kernels, name, &KernelFacts::name);
    if (found == module.kernels.end()) {
      tell(KernelMissing{name, handles<Library>().get(library)->owner});
      refuseQuietly(Status::InvalidDeviceFunction);
    }
    known = indices.emplace(module.number, found - module.kernels.begin()).first;
  }
  return {module, known->second, module.kernels[known->second]};
}

void unloadLibrary(Handle handle) {
  const auto library = handles<Library>().remove(handle);
  for (const auto &[context, module] : library->loaded)
    unload(module);
  for (const auto &[name, function] : library->functions)
    handles<Function>().remove(function->handle);
}

void unloadModulesOf(const Context &context) {
  for (const auto &[handle, library] : std::map(handles<Library>().all)) {
    if (library->home == context.handle)
      unloadLibrary(handle);
    else if (const auto module = library->loaded.extract(context.handle))
      unload(module.mapped());
  }
}

KLOUPE_ENTRIES(cuModuleLoadData, cuModuleLoadFatBinary, Context,
               [](Handle *made, const void *image) { loadModule(made, imagesAt(image), {}); });
KLOUPE_ENTRY(cuModuleLoadDataEx, Context,
             [](Handle *made, const void *image, unsigned count, const int *options,
                void **values) {
               loadModule(made, imagesAt(image), {}, {count, options, values});
             });
KLOUPE_ENTRY(cuModuleLoad, Context, [](Handle *made, const char *path) {
  loadModule(made, imagesInFile(path), &given(path));
});
KLOUPE_ENTRY(cuModuleUnload, Driver, unloadLibrary);
KLOUPE_ENTRY(cuModuleGetFunction, Context, findFunction);
KLOUPE_ENTRY(cuModuleGetGlobal_v2, Context, findVariable);
KLOUPE_ENTRY(cuModuleEnumerateFunctions, Context, listFunctions);
KLOUPE_ENTRY(cuModuleGetFunctionCount, Context, [](unsigned *count, Handle library) {
  given(count) = handles<Library>().get(library)->load().kernels.size();
});
KLOUPE_ENTRY(cuModuleGetLoadingMode, Driver, [](int *mode) {
  constexpr int lazy = 2;
  given(mode) = lazy;
});

KLOUPE_ENTRIES(cuLibraryLoadData, cudaLibraryLoadData, Driver, [](Handle *made, const void *image) {
  given(made) = addLibrary(imagesAt(image), {});
});
KLOUPE_ENTRIES(cuLibraryLoadFromFile, cudaLibraryLoadFromFile, Driver,
               [](Handle *made, const char *path) {
                 given(made) = addLibrary(imagesInFile(path), &given(path));
               });
KLOUPE_ENTRIES(cuLibraryUnload, cudaLibraryUnload, Driver, unloadLibrary);
// A library's kernels can be asked for without a context.
KLOUPE_ENTRIES(cuLibraryGetKernel, cudaLibraryGetKernel, Driver,
               [](Handle *result, Handle library, const char *name) {
                 const PrimaryIfNone context;
                 findFunction(result, library, name);
               });
KLOUPE_ENTRIES(cuLibraryEnumerateKernels, cudaLibraryEnumerateKernels, Driver,
               [](Handle *list, unsigned room, Handle library) {
                 const PrimaryIfNone context;
                 listFunctions(list, room, library);
               });
KLOUPE_ENTRIES(cuLibraryGetKernelCount, cudaLibraryGetKernelCount, Driver,
               [](unsigned *count, Handle library) {
                 const PrimaryIfNone context;
                 body_cuModuleGetFunctionCount(count, library);
               });
KLOUPE_ENTRIES(cuLibraryGetGlobal, cudaLibraryGetGlobal, Context, findVariable);
KLOUPE_ENTRIES(cuLibraryGetManaged, cudaLibraryGetManaged, Context, findVariable);
KLOUPE_ENTRY(cuLibraryGetModule, Context, [](Handle *module, Handle library) {
  given(module) = handles<Library>().get(library)->handle;
});

KLOUPE_ENTRIES(cuLinkCreate, cuLinkCreate_v2, Context,
               [](unsigned count, const int *options, void **values, Handle *made) {
                 given(made) = handles<LinkState>().add({.logs = {count, options, values}})->handle;
               });
KLOUPE_ENTRIES(cuLinkAddData, cuLinkAddData_v2, Context,
               [](Handle link, int, const char *data, size_t size) {
                 addToLink(link, imagesIn({&given(data), size}));
               });
KLOUPE_ENTRIES(cuLinkAddFile, cuLinkAddFile_v2, Context,
               [](Handle link, int, const char *path) { addToLink(link, imagesInFile(path)); });
KLOUPE_ENTRY(cuLinkComplete, Context, completeLink);
KLOUPE_ENTRY(cuLinkDestroy, Driver, [](Handle link) { handles<LinkState>().remove(link); });

} // namespace kloupe::cuda
