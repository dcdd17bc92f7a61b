// An OpenCL layer that makes the driver misbehave: its build logs are empty, with CRASH_AT=N its Nth
// launch aborts, and with LOSE_AT=N that launch loses its last work-item. With SUB_GROUP=N it claims
// program-scope variables, sub-groups of N work-items and groups of at most 2N, and builds a stand-in for
// any program that uses them. With ADDRESS_BITS=N it claims addresses of N bits.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <stdlib.h>
#include <string.h>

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
  if (getenv("LOSE_AT") && ++launches == atoi(getenv("LOSE_AT")))
    return below->clEnqueueNDRangeKernel(queue, kernel, 1, offset, &(size_t){*global - 1}, NULL, count, waits, event);
  return below->clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, count, waits, event);
}

static cl_int answer(const void *bytes, size_t count, void *value, size_t *size) {
  if (value)
    memcpy(value, bytes, count);
  if (size)
    *size = count;
  return CL_SUCCESS;
}

static cl_int deviceInfo(cl_device_id device, cl_device_info name, size_t room, void *value, size_t *size) {
  static const char extensions[] = "cl_khr_subgroups __opencl_c_subgroups __opencl_c_program_scope_global_variables";
  if (name == CL_DEVICE_EXTENSIONS)
    return answer(extensions, sizeof extensions, value, size);
  if (name == CL_DEVICE_MAX_WORK_GROUP_SIZE)
    return answer(&(size_t){2 * atoi(getenv("SUB_GROUP"))}, sizeof(size_t), value, size);
  return below->clGetDeviceInfo(device, name, room, value, size);
}

static cl_int addressInfo(cl_device_id device, cl_device_info name, size_t room, void *value, size_t *size) {
  if (name == CL_DEVICE_ADDRESS_BITS)
    return answer(&(cl_uint){atoi(getenv("ADDRESS_BITS"))}, sizeof(cl_uint), value, size);
  return below->clGetDeviceInfo(device, name, room, value, size);
}

static cl_int subGroupInfo(cl_kernel kernel, cl_device_id device, cl_kernel_sub_group_info name, size_t inputSize, const void *input,
                           size_t room, void *value, size_t *size) {
  return answer(&(size_t){atoi(getenv("SUB_GROUP"))}, sizeof(size_t), value, size);
}

static cl_program createProgram(cl_context context, cl_uint count, const char **strings, const size_t *lengths, cl_int *code) {
  const char *standIn = "kernel void k(global int *out) {}";
  return below->clCreateProgramWithSource(context, 1, &standIn, NULL, code);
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
  if (getenv("ADDRESS_BITS"))
    table.clGetDeviceInfo = addressInfo;
  if (getenv("SUB_GROUP")) {
    table.clGetDeviceInfo = deviceInfo;
    table.clGetKernelSubGroupInfo = subGroupInfo;
    table.clCreateProgramWithSource = createProgram;
  }
  *countReturned = sizeof table / sizeof(void *);
  *layer = &table;
  return CL_SUCCESS;
}
