// Breaks each of the host's rules, or with "fixed" keeps it. A line that ends in "<- KIND" is where
// that finding is expected. Usage: rules SCENARIO [fixed]
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SET(kernel, index, value) clSetKernelArg(kernel, index, sizeof(value), &(value))
#define LAUNCH(on, kernel, first, count, wait, event)                                                                \
  clEnqueueNDRangeKernel(on, kernel, 1, (size_t[]){first}, (size_t[]){count}, NULL, (wait) != NULL, wait, event)
enum { N = 64, BYTES = N * sizeof(int) };

static cl_device_id devices[2];
static cl_context context;
static cl_command_queue queue, other, unordered;
static cl_program program;
static int fixed;

static const char *source =
    "kernel void add(global int *out, global const int *in) { out[get_global_id(0)] = in[get_global_id(0)] + 1; }\n"
    "kernel void look(global int *out, constant int *in) { out[0] = in[0]; }\n"
    "kernel void shade(write_only image2d_t out, read_only image2d_t in) { write_imagef(out, (int2)0, read_imagef(in, (int2)1)); }\n"
    "kernel void slow(global uint *out, global const int *in) { uint x = 1; for (uint i = 0; i != in[0]; ++i) x = x * 5 + (x >> 7); out[0] = x; }\n";

static cl_mem zeros(size_t size) {
  void *contents = calloc(1, size);
  cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, size, contents, NULL);
  free(contents);
  return buffer;
}

static cl_mem image(void) {
  static float pixels[2][2][4];
  cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, 2, 2};
  return clCreateImage(context, CL_MEM_COPY_HOST_PTR, &(cl_image_format){CL_RGBA, CL_FLOAT}, &shape, pixels, NULL);
}

static cl_kernel with(const char *name, cl_mem out, cl_mem in) {
  cl_kernel kernel = clCreateKernel(program, name, NULL);
  SET(kernel, 0, out);
  SET(kernel, 1, in);
  return kernel;
}

static void finish(void) {
  clFinish(queue);
  clFinish(other);
  clFinish(unordered);
}

static void mappings(void) {
  cl_mem a = zeros(BYTES), b = zeros(BYTES);
  void *view = clEnqueueMapBuffer(queue, a, CL_TRUE, CL_MAP_READ, 0, BYTES, 0, NULL, NULL, NULL);
  LAUNCH(queue, with("add", b, a), 0, N, NULL, NULL);
  if (fixed)
    clEnqueueUnmapMemObject(queue, a, view, 0, NULL, NULL);
  LAUNCH(queue, with("add", a, b), 0, N, NULL, NULL); // <- mapped-buffer
  clEnqueueMapBuffer(queue, b, CL_TRUE, CL_MAP_WRITE, BYTES / 2, BYTES / 2, 0, NULL, NULL, NULL);
  LAUNCH(queue, with("add", zeros(BYTES), b), 0, N / 2 + !fixed, NULL, NULL); // <- mapped-buffer
}

static void arguments(void) {
  cl_ulong limit;
  clGetDeviceInfo(devices[0], CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, sizeof limit, &limit, NULL);
  LAUNCH(queue, with("look", zeros(4), zeros(limit + !fixed)), 0, 1, NULL, NULL); // <- constant-limit
  cl_mem picture = image();
  LAUNCH(queue, with("shade", picture, fixed ? image() : picture), 0, 1, NULL, NULL); // <- image-read-and-written
}

static void done(cl_event event, cl_int status, void *semaphore) { sem_post(semaphore); }

static void order(void) {
  static int host[N];
  cl_mem a = zeros(BYTES), b = zeros(BYTES);
  cl_event first;
  LAUNCH(queue, with("add", a, b), 0, N, NULL, &first);
  clFlush(queue);
  LAUNCH(other, with("add", zeros(BYTES), a), 0, N, fixed ? &first : NULL, NULL); // <- unordered-commands
  finish();
  LAUNCH(queue, with("add", a, b), 0, N / 2, NULL, NULL);
  clEnqueueWriteBuffer(other, b, CL_TRUE, fixed ? BYTES / 2 : 0, 8, host, 0, NULL, NULL); // <- unordered-commands
  finish();
  clEnqueueFillBuffer(unordered, a, host, 4, 0, BYTES, 0, NULL, NULL);
  fixed ? clEnqueueBarrierWithWaitList(unordered, 0, NULL, NULL) : clEnqueueMarkerWithWaitList(unordered, 0, NULL, NULL);
  clEnqueueCopyBuffer(unordered, a, b, 0, 0, BYTES, 0, NULL, NULL); // <- unordered-commands
  finish();

  // None of the rest is a race: two halves, a polled event, a callback, a chain and a user event.
  LAUNCH(queue, with("add", a, a), 0, N / 2, NULL, &first);
  LAUNCH(other, with("add", a, a), N / 2, N / 2, NULL, NULL);
  clFinish(other);
  for (cl_int status = 1; status != CL_COMPLETE;)
    clGetEventInfo(first, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
  LAUNCH(other, with("add", a, a), 0, N, NULL, &first);
  sem_t semaphore;
  sem_init(&semaphore, 0, 0);
  clSetEventCallback(first, CL_COMPLETE, done, &semaphore);
  sem_wait(&semaphore);
  LAUNCH(queue, with("add", a, a), 0, N, NULL, NULL);
  cl_event marker, link, gate = clCreateUserEvent(context, NULL);
  clEnqueueMarkerWithWaitList(queue, 0, NULL, &marker);
  clEnqueueFillBuffer(unordered, b, host, 4, 0, 4, 1, &marker, &link);
  LAUNCH(other, with("add", a, a), 0, N, &link, NULL);
  finish();
  LAUNCH(queue, with("add", a, a), 0, N, &gate, NULL);
  clEnqueueWriteBuffer(other, a, CL_TRUE, 0, BYTES, host, 0, NULL, NULL);
  clSetUserEventStatus(gate, CL_COMPLETE);
}

static void transfers(void) {
  int host[N] = {0};
  cl_mem a = zeros(BYTES);
  cl_event sent;
  clEnqueueWriteBuffer(queue, a, CL_FALSE, 0, BYTES, host, 0, NULL, &sent); // <- transfer-source-changed
  if (fixed)
    clWaitForEvents(1, &sent);
  host[5] = 1;
  finish();
  size_t origin[3] = {0}, region[] = {16, 2, 1};
  clEnqueueWriteBufferRect(queue, a, CL_FALSE, origin, origin, region, 0, 0, 32, 0, host, 0, NULL, NULL); // <- transfer-source-changed
  host[fixed ? 4 : 8] = 2;
  finish();
  // The queue itself may change it.
  clEnqueueWriteBuffer(queue, a, CL_FALSE, 0, BYTES, host, 0, NULL, NULL);
  LAUNCH(queue, with("add", a, a), 0, N, NULL, NULL);
  clEnqueueReadBuffer(queue, a, CL_FALSE, 0, BYTES, host, 0, NULL, NULL);
  clEnqueueWriteBuffer(queue, a, CL_FALSE, 0, BYTES, host, 0, NULL, NULL);
  finish();
}

static void rules(void) {
  void (*parts[])(void) = {mappings, arguments, order, transfers};
  for (int part = 0; part < 4; ++part) {
    parts[part]();
    finish();
  }
}

static void device(void) {
  cl_program one = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  clBuildProgram(program = one, 1, &devices[fixed ? 0 : 1], "", NULL, NULL);
  LAUNCH(queue, with("add", zeros(4), zeros(4)), 0, 1, NULL, NULL); // <- program-not-built
}

static void released(void) {
  cl_mem gone = zeros(4);
  cl_kernel kernel = with("add", zeros(4), gone);
  cl_mem whole = zeros(BYTES);
  clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){0, 4}, NULL);
  clReleaseMemObject(whole);
  clGetMemObjectInfo(whole, CL_MEM_SIZE, 0, NULL, &(size_t){0});
  clReleaseProgram(program);
  clGetProgramInfo(program, CL_PROGRAM_NUM_DEVICES, 0, NULL, &(size_t){0});
  if (!fixed)
    clReleaseMemObject(gone); // RELEASE
  LAUNCH(queue, kernel, 0, 1, NULL, NULL); // <- released-object
}

static void event(void) {
  cl_event gate = clCreateUserEvent(context, NULL), marker;
  clEnqueueMarkerWithWaitList(queue, 1, &gate, &marker);
  if (!fixed)
    clReleaseEvent(marker);
  clEnqueueMarkerWithWaitList(other, 1, &marker, NULL); // <- released-object
  clSetUserEventStatus(gate, CL_COMPLETE);
}

static void wrong(void) {
  cl_mem object = fixed ? zeros(4) : image();
  cl_kernel kernel = clCreateKernel(program, "add", NULL);
  SET(kernel, 1, object); // <- wrong-object
}

static void leaks(void) {
  for (int i = 0; i < 3; ++i) {
    cl_sampler sampler = clCreateSampler(context, CL_FALSE, CL_ADDRESS_NONE, CL_FILTER_NEAREST, NULL); // <- leak
    clRetainSampler(sampler);
    for (int left = 1 + fixed; left > 0; --left)
      clReleaseSampler(sampler);
  }
}

static void awaitHost(void *flag) { sem_wait(*(sem_t **)flag); }

// Each enqueue must return although its launch cannot end yet. The last launch is never waited for.
static void waiting(void) {
  sem_t semaphore, *pointer = &semaphore;
  sem_init(pointer, 0, 0);
  cl_mem a = zeros(BYTES), rounds = zeros(4);
  cl_kernel add = with("add", a, a);
  clEnqueueNativeKernel(queue, awaitHost, &pointer, sizeof pointer, 0, NULL, NULL, 0, NULL, NULL);
  LAUNCH(queue, add, 0, N, NULL, NULL);
  sem_post(pointer);
  clFinish(queue);
  if (fixed) {
    clEnqueueFillBuffer(queue, rounds, &(int){-1}, 4, 0, 4, 0, NULL, NULL);
    cl_event slow;
    LAUNCH(queue, with("slow", a, rounds), 0, 1, NULL, &slow);
    cl_int status;
    clGetEventInfo(slow, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
    printf("%s\n", status == CL_COMPLETE ? "complete" : "running");
    fflush(stdout);
    _exit(0);
  }
  cl_event gate = clCreateUserEvent(context, NULL);
  LAUNCH(queue, add, 0, N + 1, &gate, NULL);
  clSetUserEventStatus(gate, CL_COMPLETE);
  exit(0);
}

int main(int argc, char **argv) {
  static const struct {
    const char *name;
    void (*run)(void);
  } scenarios[] = {{"rules", rules}, {"device", device}, {"released", released}, {"event", event},
                   {"wrong", wrong}, {"leaks", leaks},   {"waiting", waiting}};
  cl_platform_id platform;
  cl_uint count;
  clGetPlatformIDs(1, &platform, NULL);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 2, devices, &count);
  context = clCreateContext(NULL, count < 2 ? 1 : 2, devices, NULL, NULL, NULL);
  queue = clCreateCommandQueue(context, devices[0], 0, NULL);
  other = clCreateCommandQueue(context, devices[0], 0, NULL);
  unordered = clCreateCommandQueue(context, devices[0], CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
  cl_program built = program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  if (clBuildProgram(program, 0, NULL, "", NULL, NULL) != CL_SUCCESS)
    return 99;
  fixed = argc > 2;
  for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; ++i)
    if (strcmp(argv[1], scenarios[i].name) == 0)
      scenarios[i].run();
  finish();
  if (strcmp(argv[1], "leaks") == 0) {
    clReleaseProgram(built);
    clReleaseCommandQueue(queue);
    clReleaseCommandQueue(other);
    clReleaseCommandQueue(unordered);
    clReleaseContext(context);
  }
  return 0;
}
