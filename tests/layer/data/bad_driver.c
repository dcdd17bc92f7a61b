// An OpenCL layer that makes the driver misbehave: its build logs are empty, and with CRASH_AT=N its
// Nth launch aborts.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <stdlib.h>

static const cl_icd_dispatch *below;
static cl_icd_dispatch table;

static cl_int buildInfo(cl_program program, cl_device_id device, cl_program_build_info name, size_t room, void *value, size_t *size) {
  if (name != CL_PROGRAM_BUILD_LOG)
    return below->clGetProgramBuildInfo(program, device, name, room, value, size);
  if (value)
    *(char *)value = 0;
  if (size)
    *size = 1;
  return CL_SUCCESS;
}

static cl_int enqueue(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset, const size_t *global,
                      const size_t *local, cl_uint count, const cl_event *waits, cl_event *event) {
  static int launches;
  if (getenv("CRASH_AT") && ++launches == atoi(getenv("CRASH_AT")))
    abort();
  return below->clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, count, waits, event);
}

cl_int clGetLayerInfo(cl_layer_info name, size_t room, void *value, size_t *size) {
  if (name != CL_LAYER_API_VERSION)
    return CL_INVALID_VALUE;
  if (value)
    *(cl_layer_api_version *)value = CL_LAYER_API_VERSION_100;
  if (size)
    *size = sizeof(cl_layer_api_version);
  return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint count, const cl_icd_dispatch *target, cl_uint *countReturned, const cl_icd_dispatch **layer) {
  below = target;
  table.clGetProgramBuildInfo = buildInfo;
  table.clEnqueueNDRangeKernel = enqueue;
  *countReturned = sizeof table / sizeof(void *);
  *layer = &table;
  return CL_SUCCESS;
}
