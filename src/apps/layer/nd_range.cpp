#include "layer/nd_range.h"

#include <algorithm>

namespace kloupe::layer {
namespace {

bool allowsUnevenGroups(cl_device_id device, const launch::Program &program) {
  const bool supported = program.device->version / 100 == 2 ||
                         query<cl_bool>(driver.clGetDeviceInfo, device,
                                        CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT) != CL_FALSE;
  return supported && std::ranges::all_of(program.units, [](const launch::Unit &unit) {
           const auto has = [&](const char *option) {
             return unit.options.find(option) != std::string::npos;
           };
           return (has("-cl-std=CL2") || has("-cl-std=CL3")) && !has("-cl-uniform-work-group-size");
         });
}

} // namespace

cl_int NdRange::toDriver() const {
  if (command == CL_COMMAND_TASK)
    return driver.clEnqueueTask(queue, kernel, waitCount, waitList, event);
  return driver.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, waitCount,
                                       waitList, event);
}

const char *NdRange::findMalformation() const {
  if (dimensions < 1 || dimensions > 3)
    return "it does not have one to three dimensions";
  if ((waitCount == 0) != (waitList == nullptr))
    return "its wait list is malformed";
  size_t items = 1;
  size_t groupItems = 1;
  for (cl_uint axis = 0; axis < dimensions; ++axis) {
    if (!global || global[axis] == 0)
      return "it has no work-items";
    if (local && local[axis] == 0)
      return "its local size is zero";
    if (__builtin_mul_overflow(items, global[axis], &items) ||
        (local && __builtin_mul_overflow(groupItems, local[axis], &groupItems)) ||
        (offset && offset[axis] > SIZE_MAX - global[axis]))
      return "its sizes overflow";
  }
  return nullptr;
}

const char *NdRange::findViolation(const QueueObject &place, const launch::Program &program) const {
  using Sizes = std::array<size_t, 3>;
  if (query<cl_context>(driver.clGetKernelInfo, kernel, CL_KERNEL_CONTEXT) != place.context)
    return "its kernel and queue are of different contexts";
  if (query<cl_ulong>(driver.clGetKernelWorkGroupInfo, kernel, place.device,
                      CL_KERNEL_LOCAL_MEM_SIZE) >
      query<cl_ulong>(driver.clGetDeviceInfo, place.device, CL_DEVICE_LOCAL_MEM_SIZE))
    return "it needs more local memory than the device has";
  const auto required = query<Sizes>(driver.clGetKernelWorkGroupInfo, kernel, place.device,
                                     CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
  const launch::Launch sizes = shape();
  if (required[0] != 0 && !local)
    return "its kernel requires a local size, and the host gives none";
  if (required[0] != 0 && sizes.local != required)
    return "its local size is not the one that the kernel requires";
  if (!local)
    return nullptr;

  const auto widest =
      queryList<size_t>(driver.clGetDeviceInfo, place.device, CL_DEVICE_MAX_WORK_ITEM_SIZES);
  size_t items = 1;
  for (cl_uint axis = 0; axis < dimensions; ++axis) {
    if (axis >= widest.size() || local[axis] > widest[axis])
      return "its local size is more than the device allows";
    if (global[axis] % local[axis] != 0 && !allowsUnevenGroups(place.device, program))
      return "its local size does not divide its global size";
    items *= local[axis];
  }
  // The kernel's own limit is not used: drivers report less than they take.
  if (items > query<size_t>(driver.clGetDeviceInfo, place.device, CL_DEVICE_MAX_WORK_GROUP_SIZE))
    return "its local size is more than the device allows";
  return nullptr;
}

launch::Launch NdRange::shape() const {
  launch::Launch launch;
  launch.dimensions = dimensions;
  std::copy_n(global, dimensions, launch.global.begin());
  if (local)
    std::copy_n(local, dimensions, launch.local.emplace(launch::Size3{1, 1, 1}).begin());
  if (offset)
    std::copy_n(offset, dimensions, launch.offset.begin());
  return launch;
}

launch::Size3 NdRange::localSizeOn(cl_device_id device) const {
  const launch::Launch sizes = shape();
  if (sizes.local)
    return *sizes.local;
  constexpr size_t preferred = 256;
  const auto widest =
      queryList<size_t>(driver.clGetDeviceInfo, device, CL_DEVICE_MAX_WORK_ITEM_SIZES);
  size_t room = preferred;
  for (const size_t limit :
       {query<size_t>(driver.clGetDeviceInfo, device, CL_DEVICE_MAX_WORK_GROUP_SIZE),
        query<size_t>(driver.clGetKernelWorkGroupInfo, kernel, device, CL_KERNEL_WORK_GROUP_SIZE)})
    room = limit == 0 ? room : std::min(room, limit);
  launch::Size3 group{};
  for (size_t axis = 0; axis < 3; ++axis) {
    group[axis] = std::clamp<uint64_t>(axis < widest.size() ? widest[axis] : 1, 1,
                                       std::min(room, sizes.global[axis]));
    while (sizes.global[axis] % group[axis] != 0)
      --group[axis];
    room /= group[axis];
  }
  return group;
}

uint32_t NdRange::subGroupSizeOn(cl_device_id device, const launch::Device &described,
                                 const launch::Size3 &group) const {
  // A driver without sub-groups may have left the function out, and the loader would call null.
  if (std::ranges::none_of(described.extensions, [](const std::string &name) {
        return name == "cl_khr_subgroups" || name == "cl_intel_subgroups" ||
               name == "__opencl_c_subgroups";
      }))
    return 0;
  auto ask = driver.clGetKernelSubGroupInfo;
  if (described.version < 210)
    ask = reinterpret_cast<decltype(ask)>(driver.clGetExtensionFunctionAddressForPlatform(
        query<cl_platform_id>(driver.clGetDeviceInfo, device, CL_DEVICE_PLATFORM),
        "clGetKernelSubGroupInfoKHR"));
  return ask ? query<size_t>(ask, kernel, device, CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE,
                             dimensions * sizeof(size_t), group.data())
             : 0;
}

} // namespace kloupe::layer
