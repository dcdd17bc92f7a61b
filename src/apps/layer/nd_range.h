// One call of clEnqueueNDRangeKernel or clEnqueueTask.
#pragma once

#include "launch/launch.h"
#include "layer/queue.h"

namespace kloupe::layer {

struct NdRange {
  cl_command_type command = CL_COMMAND_NDRANGE_KERNEL;
  cl_command_queue queue = nullptr;
  cl_kernel kernel = nullptr;
  cl_uint dimensions = 0;
  const size_t *offset = nullptr;
  const size_t *global = nullptr;
  const size_t *local = nullptr;
  cl_uint waitCount = 0;
  const cl_event *waitList = nullptr;
  cl_event *event = nullptr;

  /// Makes the call.
  cl_int toDriver() const;
  /// Why a Launch cannot describe it, or null.
  const char *findMalformation() const;
  /// Why the driver should refuse it, or the engine cannot stand in, or null. Such a launch is left
  /// to the driver, so that the application gets the error that it would get without us. There must
  /// be no malformation.
  const char *findViolation(const QueueObject &place, const launch::Program &program) const;
  /// A launch with these sizes.
  launch::Launch shape() const;
  /// Its local size, or else one that the device allows the kernel.
  launch::Size3 localSizeOn(cl_device_id device) const;
  /// What the driver tells the host for groups of this size, or zero.
  uint32_t subGroupSizeOn(cl_device_id device, const launch::Device &described,
                          const launch::Size3 &group) const;
};

} // namespace kloupe::layer
