// An ordinary OpenCL application. Its third kernel exists only at run time: it is put together from
// three strings, one of them generated, and includes weights.h.
//
//   cc pipeline.c -lOpenCL -o pipeline && ./pipeline FOLDER-OF-WEIGHTS.H
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

enum { count = 16 };

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;

static void check(cl_int status, const char *what) {
  if (status != CL_SUCCESS) {
    fprintf(stderr, "%s failed with %d\n", what, status);
    exit(1);
  }
}

static cl_program build(const char **strings, cl_uint parts, const char *options) {
  cl_program program = clCreateProgramWithSource(context, parts, strings, NULL, NULL);
  check(clBuildProgram(program, 1, &device, options, NULL, NULL), "clBuildProgram");
  return program;
}

static void launch(cl_program program, const char *name, cl_mem data) {
  size_t global = count;
  size_t local = 4;
  cl_kernel kernel = clCreateKernel(program, name, NULL);
  check(clSetKernelArg(kernel, 0, sizeof(cl_mem), &data), "clSetKernelArg");
  check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, 0, NULL, NULL), name);
  check(clFinish(queue), "clFinish");
  clReleaseKernel(kernel);
}

int main(int argc, char **argv) {
  cl_platform_id platform;
  check(clGetPlatformIDs(1, &platform, NULL), "clGetPlatformIDs");
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "clGetDeviceIDs");
  context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  queue = clCreateCommandQueue(context, device, 0, NULL);
  float values[count];
  cl_mem data = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof values, NULL, NULL);

  const char *first = "kernel void fill(global float *data) {\n"
                      "  data[get_global_id(0)] = get_global_id(0);\n"
                      "}\n"
                      "kernel void square(global float *data) {\n"
                      "  data[get_global_id(0)] *= data[get_global_id(0)];\n"
                      "}\n";
  cl_program early = build(&first, 1, "");
  launch(early, "fill", data);
  launch(early, "square", data);

  char generated[100];
  char options[4200];
  snprintf(generated, sizeof generated, "  float shifted = data[i] + %d;\n", count / 8);
  snprintf(options, sizeof options, "-I %s", argc > 1 ? argv[1] : ".");
  const char *third[] = {"#include \"weights.h\"\n"
                         "kernel void blend(global float *data) {\n"
                         "  int i = get_global_id(0);\n",
                         generated,
                         "  data[i] = weigh(shifted, i);\n"
                         "}\n"};
  launch(build(third, 3, options), "blend", data);

  check(clEnqueueReadBuffer(queue, data, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL), "read");
  printf("data[7] = %g\n", values[7]);
  return 0;
}
