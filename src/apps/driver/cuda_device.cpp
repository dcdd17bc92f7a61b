#include "driver/cuda_device.h"

#include "support/error.h"
#include "support/text.h"

#include <array>
#include <utility>

#include <dlfcn.h>

namespace kloupe::driver {

CudaDevice::CudaDevice(uint64_t index) : library(::dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL)) {
  if (!library)
    fail("a launch of PTX needs an NVIDIA GPU, and this machine has no driver for one: {}",
         ::dlerror());
  call("cuInit", 0U);
  int count = 0;
  call("cuDeviceGetCount", &count);
  if (std::cmp_greater_equal(index, count))
    fail("there is no CUDA device {}: this machine has {}, counted from 0", index,
         counted(count, "device"));
  int device = 0;
  call("cuDeviceGet", &device, static_cast<int>(index));
  std::array<char, 256> text{};
  call("cuDeviceGetName", text.data(), static_cast<int>(text.size()), device);
  name = text.data();
  call("cuDevicePrimaryCtxRetain", &context, device);
  makeCurrent();
}

void *CudaDevice::find(const char *function) const {
  void *found = ::dlsym(library, function);
  if (!found)
    fail("the CUDA driver is too old: it lacks {}", function);
  return found;
}

std::string CudaDevice::errorName(int code) const {
  const char *text = nullptr;
  attempt("cuGetErrorName", code, &text);
  return text ? text : fmt::format("error {}", code);
}

void CudaDevice::require(int code, const char *function) const {
  if (code != 0)
    fail("{} failed with {}", function, errorName(code));
}

} // namespace kloupe::driver
