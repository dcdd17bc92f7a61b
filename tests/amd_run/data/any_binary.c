// An OpenCL layer that makes the driver take any program binary, as a kernel k that does nothing.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>

static const cl_icd_dispatch *below;
static cl_icd_dispatch table;

static cl_program create(cl_context context, cl_uint count, const cl_device_id *devices, const size_t *sizes,
                         const unsigned char **binaries, cl_int *statuses, cl_int *error) {
  const char *source = "kernel void k(global uint *out, uint n) {}";
  for (cl_uint index = 0; statuses && index < count; ++index)
    statuses[index] = CL_SUCCESS;
  return below->clCreateProgramWithSource(context, 1, &source, 0, error);
}

cl_int clGetLayerInfo(cl_layer_info name, size_t room, void *value, size_t *size) {
  if (value && name == CL_LAYER_API_VERSION)
    *(cl_layer_api_version *)value = CL_LAYER_API_VERSION_100;
  if (size)
    *size = sizeof(cl_layer_api_version);
  return name == CL_LAYER_API_VERSION ? CL_SUCCESS : CL_INVALID_VALUE;
}

cl_int clInitLayer(cl_uint count, const cl_icd_dispatch *target, cl_uint *given, const cl_icd_dispatch **layer) {
  below = target;
  table.clCreateProgramWithBinary = create;
  *given = sizeof table / sizeof(void *);
  *layer = &table;
  return CL_SUCCESS;
}
