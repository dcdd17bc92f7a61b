// The machine's OpenCL devices.
#pragma once

#include "launch/opencl.h"

#include <memory>
#include <string_view>

namespace kloupe::driver {

using launch::require;

template <typename Handle> using Owned = std::shared_ptr<std::remove_pointer_t<Handle>>;

/// Calls a clCreate* function, whose last parameter is its error code.
template <typename Handle, typename Create, typename... Args>
Owned<Handle> create(std::string_view action, cl_int (*release)(Handle), Create function,
                     Args... args) {
  cl_int code = CL_SUCCESS;
  const Handle handle = function(args..., &code);
  require(code, action);
  return {handle, release};
}

struct DeviceInfo {
  cl_device_id id = nullptr;
  std::string name;
  std::string type; ///< "CPU", "GPU", "accelerator" or "custom".
  std::string platform;
  std::string version;
  std::string driver;
  uint64_t computeUnits = 0;
  uint64_t memoryBytes = 0;
};

/// Those of every platform, in the loader's order.
std::vector<DeviceInfo> listDevices();

/// A device with a context and a queue that times its commands.
struct Device : DeviceInfo {
  /// `index` counts in listDevices().
  explicit Device(uint64_t index);

  Owned<cl_context> context;
  Owned<cl_command_queue> queue;
};

} // namespace kloupe::driver
