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
  /// Why the driver should refuse it, or null. Such a launch is left to the driver, so that the
  /// application gets the error that it would get without us. There must be no malformation.
  const char *findViolation(const QueueObject &place, const launch::Program &program) const;
  /// A launch with these sizes.
  launch::Launch shape() const;
};

} // namespace kloupe::layer
