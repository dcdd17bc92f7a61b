#include "driver/device.h"

#include "support/error.h"
#include "support/text.h"

namespace kloupe::driver {
namespace {

using launch::query;
using launch::queryText;

template <typename Id, typename Function, typename... Keys>
std::vector<Id> listIds(Function function, Keys... keys) {
  cl_uint count = 0;
  if (function(keys..., 0, nullptr, &count) != CL_SUCCESS || count == 0)
    return {};
  std::vector<Id> ids(count);
  require(function(keys..., count, ids.data(), nullptr), "listing the devices");
  return ids;
}

std::string typeName(cl_device_type type) {
  if ((type & CL_DEVICE_TYPE_GPU) != 0)
    return "GPU";
  if ((type & CL_DEVICE_TYPE_CPU) != 0)
    return "CPU";
  return (type & CL_DEVICE_TYPE_ACCELERATOR) != 0 ? "accelerator" : "custom";
}

DeviceInfo pick(uint64_t index) {
  const std::vector<DeviceInfo> devices = listDevices();
  if (devices.empty())
    fail("this machine has no OpenCL device; PoCL provides one on the CPU");
  if (index >= devices.size())
    fail("there is no device {}: this machine has {}, counted from 0; see 'kloupe devices'", index,
         counted(devices.size(), "device"));
  return devices[index];
}

} // namespace

std::vector<DeviceInfo> listDevices() {
  std::vector<DeviceInfo> devices;
  for (cl_platform_id platform : listIds<cl_platform_id>(clGetPlatformIDs)) {
    for (cl_device_id id : listIds<cl_device_id>(clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL)) {
      const auto text = [&](cl_device_info name) {
        return std::string(trim(queryText(clGetDeviceInfo, id, name)));
      };
      devices.push_back({id, text(CL_DEVICE_NAME),
                         typeName(query<cl_device_type>(clGetDeviceInfo, id, CL_DEVICE_TYPE)),
                         queryText(clGetPlatformInfo, platform, CL_PLATFORM_NAME),
                         text(CL_DEVICE_VERSION), text(CL_DRIVER_VERSION),
                         query<cl_uint>(clGetDeviceInfo, id, CL_DEVICE_MAX_COMPUTE_UNITS),
                         query<cl_ulong>(clGetDeviceInfo, id, CL_DEVICE_GLOBAL_MEM_SIZE)});
    }
  }
  return devices;
}

Device::Device(uint64_t index) : DeviceInfo(pick(index)) {
  context = create("clCreateContext", clReleaseContext, clCreateContext, nullptr, 1, &id, nullptr,
                   nullptr);
  queue = create("clCreateCommandQueue", clReleaseCommandQueue, clCreateCommandQueue, context.get(),
                 id, CL_QUEUE_PROFILING_ENABLE);
}

} // namespace kloupe::driver
