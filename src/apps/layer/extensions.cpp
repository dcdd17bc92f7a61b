#include "layer/extensions.h"

#include "layer/kernels.h"
#include "layer/link.h"

#include <atomic>

namespace kloupe::layer {
namespace {

std::atomic<bool> makeObjects;
std::atomic<bool> enqueue;

/// clSetKernelArgMemPointerINTEL, clSetKernelArgDevicePointerEXT and their like.
using SetArgument = cl_int (*)(cl_kernel, cl_uint, const void *);

constexpr size_t mostSetters = 16;
std::array<std::atomic<SetArgument>, mostSetters> setters;

template <size_t slot> cl_int setArgument(cl_kernel kernel, cl_uint index, const void *pointer) {
  const cl_int code = setters[slot].load()(kernel, index, pointer);
  if (code == CL_SUCCESS)
    argumentSetUnseen(kernel, index);
  return code;
}

template <size_t... slots> constexpr auto standIns(std::index_sequence<slots...> /*all*/) {
  return std::array<SetArgument, mostSetters>{setArgument<slots>...};
}

SetArgument standInFor(SetArgument original) {
  for (size_t slot = 0; slot < mostSetters; ++slot)
    if (SetArgument known = nullptr;
        setters[slot].compare_exchange_strong(known, original) || known == original)
      return standIns(std::make_index_sequence<mostSetters>())[slot];
  reportTrouble("too many extensions set kernel arguments; some of those are not seen");
  return original;
}

void *found(void *function, const char *spelling) {
  if (!function || !spelling)
    return function;
  const std::string_view name = spelling;
  const auto has = [&](std::string_view part) { return name.find(part) != name.npos; };
  if (name.starts_with("clSetKernelArg") && has("Pointer"))
    return reinterpret_cast<void *>(standInFor(reinterpret_cast<SetArgument>(function)));
  if (has("Create") || has("Import") || has("Alloc") || has("Enqueue"))
    makeObjects = true;

  static std::atomic<bool> reported;
  if (name == "clEnqueueCommandBufferKHR" && !reported.exchange(true))
    ask(protocol::Unseen{"launches in command buffers (cl_khr_command_buffer) run on the driver, "
                         "unseen, and what they write may be taken for uninitialized"});
  if (has("Enqueue") && !enqueue.exchange(true) && wishes().order)
    reportTrouble(fmt::format("the application may call {}, which no layer sees, so the order of "
                              "its commands is not checked",
                              name));
  return function;
}

} // namespace

bool extensionsMakeObjects() { return makeObjects; }
bool extensionsEnqueue() { return enqueue; }

void hookExtensions(cl_icd_dispatch &hooks) {
  hooks.clGetExtensionFunctionAddress = [](const char *name) {
    return found(driver.clGetExtensionFunctionAddress(name), name);
  };
  hooks.clGetExtensionFunctionAddressForPlatform = [](cl_platform_id platform, const char *name) {
    return found(driver.clGetExtensionFunctionAddressForPlatform(platform, name), name);
  };
}

} // namespace kloupe::layer
