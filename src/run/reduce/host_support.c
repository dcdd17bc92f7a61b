/* Runs one OpenCL kernel launch. This file holds everything, the kernel and its data too.
 *
 *     cc reproduce.c -lOpenCL -o reproduce
 *     ./reproduce [PLATFORM [DEVICE]]          (numbers from 0)
 *
 * The launch itself is at the end. */
#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 200
#endif
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define CHECK(call) check(call, #call)

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_kernel kernel;

void check(cl_int status, const char *what) {
  if (status == CL_SUCCESS)
    return;
  fprintf(stderr, "%s failed with OpenCL error %d\n", what, status);
  exit(1);
}

unsigned char *zeros(size_t size) {
  unsigned char *bytes = (unsigned char *)calloc(size + 1, 1);
  check(bytes ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY, "calloc");
  return bytes;
}

void openDevice(int argc, char **argv) {
  cl_platform_id platforms[64];
  cl_device_id devices[64];
  cl_uint platformNumber = argc > 1 ? (cl_uint)atoi(argv[1]) : 0;
  cl_uint deviceNumber = argc > 2 ? (cl_uint)atoi(argv[2]) : 0;
  cl_uint count;
  cl_int status;
  char name[1024], driver[1024];

  CHECK(clGetPlatformIDs(64, platforms, &count));
  check(platformNumber < count ? CL_SUCCESS : CL_INVALID_PLATFORM, "choosing the platform");
  CHECK(clGetDeviceIDs(platforms[platformNumber], CL_DEVICE_TYPE_ALL, 64, devices, &count));
  check(deviceNumber < count ? CL_SUCCESS : CL_INVALID_DEVICE, "choosing the device");
  device = devices[deviceNumber];
  CHECK(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL));
  CHECK(clGetDeviceInfo(device, CL_DRIVER_VERSION, sizeof driver, driver, NULL));
  printf("device: %s, driver %s\n", name, driver);
  fflush(stdout);
  context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
  check(status, "clCreateContext");
  queue = clCreateCommandQueue(context, device, 0, &status);
  check(status, "clCreateCommandQueue");
}

void buildKernel(const char **lines, cl_uint count, const char *options, const char *name) {
  cl_int status;
  cl_program program = clCreateProgramWithSource(context, count, lines, NULL, &status);
  check(status, "clCreateProgramWithSource");
  status = clBuildProgram(program, 1, &device, options, NULL, NULL);
  if (status != CL_SUCCESS) {
    size_t size;
    unsigned char *log;
    CHECK(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size));
    log = zeros(size);
    CHECK(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, log, NULL));
    fprintf(stderr, "%s\n", (char *)log);
  }
  check(status, "clBuildProgram");
  kernel = clCreateKernel(program, name, &status);
  check(status, "clCreateKernel");
}

cl_mem makeBuffer(cl_mem_flags flags, size_t size) {
  cl_int status;
  cl_mem buffer = clCreateBuffer(context, flags, size, NULL, &status);
  check(status, "clCreateBuffer");
  return buffer;
}

/* `runs` holds pairs of an offset and a length, and `data` their bytes, end to end. */
void writeRuns(cl_mem buffer, const size_t *runs, size_t count, const unsigned char *data) {
  size_t at;
  for (at = 0; at < count; data += runs[at + 1], at += 2)
    CHECK(
        clEnqueueWriteBuffer(queue, buffer, CL_FALSE, runs[at], runs[at + 1], data, 0, NULL, NULL));
  CHECK(clFinish(queue));
}

cl_mem makeSubBuffer(cl_mem buffer, cl_mem_flags flags, size_t offset, size_t size) {
  cl_buffer_region region = {offset, size};
  cl_int status;
  cl_mem part = clCreateSubBuffer(buffer, flags, CL_BUFFER_CREATE_TYPE_REGION, &region, &status);
  check(status, "clCreateSubBuffer");
  return part;
}

/* The pixels come from `buffer`, which an image of type CL_MEM_OBJECT_IMAGE1D_BUFFER shares. */
cl_mem makeImage(cl_mem buffer, cl_mem_flags flags, cl_mem_object_type type, cl_channel_order order,
                 cl_channel_type channelType, size_t width, size_t height, size_t depth) {
  size_t origin[3] = {0, 0, 0}, region[3] = {width, height, depth};
  cl_image_format format = {order, channelType};
  cl_image_desc shape;
  cl_int status;
  cl_mem image;

  memset(&shape, 0, sizeof shape);
  shape.image_type = type;
  shape.image_width = width;
  shape.image_height = height;
  shape.image_depth = depth;
  shape.image_array_size = type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? height : depth;
  shape.buffer = type == CL_MEM_OBJECT_IMAGE1D_BUFFER ? buffer : NULL;
  image = clCreateImage(context, flags, &format, &shape, NULL, &status);
  check(status, "clCreateImage");
  if (!shape.buffer)
    CHECK(clEnqueueCopyBufferToImage(queue, buffer, image, 0, origin, region, 0, NULL, NULL));
  return image;
}

void setMemory(cl_uint index, cl_mem memory) {
  CHECK(clSetKernelArg(kernel, index, sizeof memory, &memory));
}

void setSampler(cl_uint index, cl_bool normalized, cl_addressing_mode mode, cl_filter_mode filter) {
  cl_int status;
  cl_sampler sampler = clCreateSampler(context, normalized, mode, filter, &status);
  check(status, "clCreateSampler");
  CHECK(clSetKernelArg(kernel, index, sizeof sampler, &sampler));
}

void runKernel(cl_uint dimensions, const size_t *offset, const size_t *global,
               const size_t *local) {
  CHECK(clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, 0, NULL, NULL));
  CHECK(clFinish(queue));
  printf("the kernel finished\n");
}

void saveBytes(const char *path, const void *bytes, size_t size) {
  FILE *file = fopen(path, "wb");
  if (!file || fwrite(bytes, 1, size, file) != size || fclose(file) != 0) {
    perror(path);
    exit(1);
  }
  printf("wrote %s\n", path);
}

void saveBuffer(const char *path, cl_mem buffer, size_t size) {
  unsigned char *bytes = zeros(size);
  CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, size, bytes, 0, NULL, NULL));
  saveBytes(path, bytes, size);
  free(bytes);
}

void saveImage(const char *path, cl_mem image, size_t size, size_t width, size_t height,
               size_t depth) {
  size_t origin[3] = {0, 0, 0}, region[3] = {width, height, depth};
  unsigned char *bytes = zeros(size);
  CHECK(clEnqueueReadImage(queue, image, CL_TRUE, origin, region, 0, 0, bytes, 0, NULL, NULL));
  saveBytes(path, bytes, size);
  free(bytes);
}
