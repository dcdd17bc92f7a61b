#include "protocol/current_stack.h"

#include "support/paths.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <span>
#include <string_view>

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>

namespace kloupe::protocol {
namespace {

constexpr size_t deepest = 32;
constexpr size_t deepestInPython = 24;

/// The few functions of CPython's C API, 3.9 or later, that walk its stack.
struct Python {
  template <typename Function> Function *find(const char *name) {
    void *address = ::dlsym(RTLD_DEFAULT, name);
    present = present && address;
    return reinterpret_cast<Function *>(address);
  }

  bool present = true;
  int (*isInitialized)() = find<int()>("Py_IsInitialized");
  int (*holdsLock)() = find<int()>("PyGILState_Check");
  void *(*threadState)() = find<void *()>("PyGILState_GetThisThreadState");
  int (*takeLock)() = find<int()>("PyGILState_Ensure");
  void (*returnLock)(int) = find<void(int)>("PyGILState_Release");
  void *(*pendingError)() = find<void *()>("PyErr_Occurred");
  void (*clearError)() = find<void()>("PyErr_Clear");
  void *(*currentFrame)() = find<void *()>("PyEval_GetFrame");
  void *(*callerOf)(void *) = find<void *(void *)>("PyFrame_GetBack");
  void *(*codeOf)(void *) = find<void *(void *)>("PyFrame_GetCode");
  int (*lineOf)(void *) = find<int(void *)>("PyFrame_GetLineNumber");
  void *(*attribute)(void *,
                     const char *) = find<void *(void *, const char *)>("PyObject_GetAttrString");
  const char *(*utf8)(void *) = find<const char *(void *)>("PyUnicode_AsUTF8");
  void (*retain)(void *) = find<void(void *)>("Py_IncRef");
  void (*release)(void *) = find<void(void *)>("Py_DecRef");
  void *(*mainInterpreter)() = find<void *()>("PyInterpreterState_Main");
  void *(*firstThread)(void *) = find<void *(void *)>("PyInterpreterState_ThreadHead");
  void *(*nextThread)(void *) = find<void *(void *)>("PyThreadState_Next");

  /// Bindings give up the interpreter's lock around calls that take long. Waiting for it could
  /// deadlock, so it is taken back only where no other thread of Python's could have it.
  bool mayLook() const {
    void *thread = present && isInitialized() ? threadState() : nullptr;
    return thread &&
           (holdsLock() || (firstThread(mainInterpreter()) == thread && !nextThread(thread)));
  }

  HostStack stackIfCalling() const {
    if (!mayLook())
      return {};
    const int before = takeLock();
    HostStack frames = pendingError() ? HostStack{} : stack();
    returnLock(before);
    return frames;
  }

  std::string text(void *object, const char *name) const {
    void *value = attribute(object, name);
    const char *letters = value ? utf8(value) : nullptr;
    std::string result = letters ? letters : "?";
    release(value);
    clearError();
    return result;
  }

  HostStack stack() const {
    HostStack frames;
    void *frame = currentFrame();
    retain(frame);
    while (frame && frames.size() < deepestInPython) {
      void *code = codeOf(frame);
      frames.push_back({.function = text(code, "co_name"),
                        .file = text(code, "co_filename"),
                        .line = static_cast<unsigned>(lineOf(frame))});
      release(code);
      void *caller = callerOf(frame);
      release(frame);
      frame = caller;
    }
    release(frame);
    return frames;
  }
};

struct Place {
  uintptr_t address = 0;
  const char *module = nullptr;
  uintptr_t bias = 0;
};

/// One pass over the loaded modules is much cheaper than dladdr, which searches their symbols.
int placeInModule(dl_phdr_info *module, size_t /*size*/, void *data) {
  for (const ElfW(Phdr) &segment : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0)
      continue;
    for (Place &place : *static_cast<std::vector<Place> *>(data))
      if (place.address - module->dlpi_addr - segment.p_vaddr < segment.p_memsz)
        place = {place.address, module->dlpi_name, module->dlpi_addr};
  }
  return 0;
}

/// An application comes from the same few places again and again.
void placeInModules(std::vector<Place> &places) {
  constexpr size_t mostKnown = 256;
  struct Known {
    std::array<Place, mostKnown> places;
    uint64_t changes = 0; ///< How often a module had been loaded or unloaded.
  };
  thread_local Known known;
  uint64_t changes = 0;
  ::dl_iterate_phdr(
      [](dl_phdr_info *module, size_t /*size*/, void *count) {
        *static_cast<uint64_t *>(count) = module->dlpi_adds + module->dlpi_subs;
        return 1;
      },
      &changes);
  if (changes != known.changes)
    known = {.changes = changes};
  const auto slotOf = [&](const Place &place) -> Place & {
    return known.places[place.address * 0x9e3779b97f4a7c15 >> 56];
  };
  std::vector<Place> unknown;
  for (Place &place : places) {
    if (slotOf(place).address == place.address)
      place = slotOf(place);
    else
      unknown.push_back(place);
  }
  if (unknown.empty())
    return;
  ::dl_iterate_phdr(placeInModule, &unknown);
  for (const Place &found : unknown) {
    slotOf(found) = found;
    std::ranges::replace(places, found.address, found, &Place::address);
  }
}

HostStack nativeStack() {
  std::array<void *, deepest + 8> returns{};
  const int count = ::backtrace(returns.data(), returns.size());
  std::vector<Place> places{{reinterpret_cast<uintptr_t>(&nativeStack)}};
  for (void *address : std::span(returns.data(), count))
    places.push_back({reinterpret_cast<uintptr_t>(address) - 1});
  placeInModules(places);

  static const char *const program = ::strdup(programPath().c_str());
  HostStack frames;
  for (const Place &place : places) {
    const std::string_view module = place.module ? place.module : "?";
    const bool plumbing = place.module == places.front().module ||
                          module.find("/libOpenCL.so") != std::string_view::npos ||
                          module.find("/libcudart.so") != std::string_view::npos;
    if (!plumbing)
      frames.push_back(
          {std::string(module.empty() ? program : module), place.address - place.bias});
  }
  return frames;
}

const Python &python() {
  static const Python functions;
  return functions;
}

} // namespace

HostStack currentStack() {
  HostStack frames = python().stackIfCalling();
  return frames.empty() ? nativeStack() : frames;
}

HostStack stackBehindCtypes(const void *caller) {
  Dl_info module{};
  if (!python().present || !python().isInitialized() || !python().threadState() ||
      ::dladdr(caller, &module) == 0 || !std::strstr(module.dli_fname, "libffi"))
    return {};
  const int before = python().takeLock();
  HostStack frames = python().stackIfCalling();
  python().returnLock(before);
  return frames;
}

} // namespace kloupe::protocol
