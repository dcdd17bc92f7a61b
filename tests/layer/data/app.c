// An OpenCL application with one scenario for each part of the API. It checks its own results, so each
// scenario is also run on the bare driver. Usage: app SCENARIO [ARGUMENT...]
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define EXPECT(condition) ((condition) ? (void)0 : (fprintf(stderr, "app.c:%d: %s\n", __LINE__, #condition), exit(99)))
#define OK(call) EXPECT((call) == CL_SUCCESS)
#define SET(kernel, index, value) OK(clSetKernelArg(kernel, index, sizeof(value), &(value)))
enum { N = 64, BYTES = N * sizeof(int) };

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static char **arguments;

static const char *library =
    "kernel void add(global int *out, global const int *in, int n) { size_t i = get_global_id(0); out[i] = in[i] + n; }\n"
    "kernel void use(global int *out, global const int *in, int n) {\n"
    "  size_t i = get_global_id(0);\n"
    "  if (in[i] > n) out[i] = 1;\n"
    "}\n"
    "kernel void spin(global int *out, global const int *in, int n) { while (out[0] != n) out[0] += 2; }\n";

static cl_program build(const char *source, const char *options) {
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  OK(clBuildProgram(program, 0, NULL, options, NULL, NULL));
  return program;
}

static cl_kernel kernelOf(cl_program program, const char *name) {
  cl_kernel kernel = clCreateKernel(program, name, NULL);
  EXPECT(kernel);
  OK(clReleaseProgram(program));
  return kernel;
}

static cl_mem counting(cl_mem_flags flags) {
  int values[N];
  for (int i = 0; i < N; ++i)
    values[i] = i;
  return clCreateBuffer(context, flags | CL_MEM_COPY_HOST_PTR, BYTES, values, NULL);
}

static cl_mem blank(cl_mem_flags flags) { return clCreateBuffer(context, flags, BYTES, NULL, NULL); }

static void setAll(cl_kernel kernel, cl_mem out, cl_mem in, int n) {
  SET(kernel, 0, out);
  SET(kernel, 1, in);
  SET(kernel, 2, n);
}

static cl_event after(cl_event wait, cl_kernel kernel, size_t count) {
  cl_event event;
  OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, NULL, wait ? 1 : 0, wait ? &wait : NULL, &event)); // ENQUEUE
  return event;
}

static void run(cl_kernel kernel, cl_mem out, cl_mem in, int n, size_t count) {
  setAll(kernel, out, in, n);
  OK(clReleaseEvent(after(NULL, kernel, count)));
}

static int at(cl_mem buffer, size_t index) {
  int value;
  OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, index * sizeof value, sizeof value, &value, 0, NULL, NULL));
  return value;
}

static void buffers(void) {
  cl_kernel add = kernelOf(build(library, ""), "add");
  cl_mem whole = counting(0);
  run(add, whole, whole, 100, N);
  EXPECT(at(whole, 5) == 105);
  cl_buffer_region lower = {0, BYTES / 2}, upper = {BYTES / 2, BYTES / 2};
  cl_mem low = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &lower, NULL);
  cl_mem high = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &upper, NULL);
  run(add, high, low, 1000, N / 2);
  EXPECT(at(whole, 5) == 105 && at(whole, N / 2 + 5) == 1105);
  run(add, whole, high, 1, N / 2);
  EXPECT(at(whole, 5) == 1106 && at(high, 5) == 1105);

  static _Alignas(128) int host[N];
  cl_mem wrapped = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, BYTES, host, NULL);
  cl_mem hidden = blank(CL_MEM_HOST_NO_ACCESS);
  run(add, hidden, counting(CL_MEM_READ_ONLY), 7, N);
  run(add, wrapped, hidden, 1, N);
  EXPECT(clEnqueueMapBuffer(queue, wrapped, CL_TRUE, CL_MAP_READ, 0, BYTES, 0, NULL, NULL, NULL) == host && host[9] == 17);
  OK(clEnqueueUnmapMemObject(queue, wrapped, host, 0, NULL, NULL));
}

// Writes the first 48 elements in six ways, and uses as many as the argument says.
static void written(void) {
  cl_program program = build(library, "");
  cl_kernel add = clCreateKernel(program, "add", NULL), use = kernelOf(program, "use");
  cl_mem buffer = blank(0), half = blank(0);
  int zeros[8] = {0};
  run(add, buffer, counting(0), 0, 8);
  OK(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 32, 32, zeros, 0, NULL, NULL));
  OK(clEnqueueFillBuffer(queue, buffer, zeros, 4, 64, 32, 0, NULL, NULL));
  void *mapped = clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_WRITE, 96, 32, 0, NULL, NULL, NULL);
  memset(mapped, 0, 32);
  OK(clEnqueueUnmapMemObject(queue, buffer, mapped, 0, NULL, NULL));
  size_t origin[] = {0, 8, 0}, zero[] = {0, 0, 0}, region[] = {16, 2, 1};
  OK(clEnqueueWriteBufferRect(queue, buffer, CL_TRUE, origin, zero, region, 16, 0, 16, 0, zeros, 0, NULL, NULL));
  OK(clEnqueueWriteBuffer(queue, half, CL_TRUE, 0, 32, zeros, 0, NULL, NULL));
  OK(clEnqueueCopyBuffer(queue, half, buffer, 0, 160, 64, 0, NULL, NULL));
  run(use, blank(0), buffer, 0, atoi(arguments[0]));
}

static void images(void) {
  cl_kernel kernel = kernelOf(build("kernel void k(write_only image2d_t out, read_only image2d_t in, sampler_t s) {\n"
                                    "  int2 p = (int2)(get_global_id(0), 1);\n"
                                    "  write_imagef(out, p, read_imagef(in, s, (float2)(p.x + 1, 0.5f)));\n}", ""), "k");
  float pixels[2][5][4] = {{{0}, {2}, {4}, {6}}}, result[2][4][4];
  cl_image_format format = {CL_RGBA, CL_FLOAT};
  cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, 4, 2};
  cl_mem in = clCreateImage(context, CL_MEM_READ_ONLY, &format, &shape, NULL, NULL);
  cl_mem out = clCreateImage(context, CL_MEM_WRITE_ONLY, &format, &shape, NULL, NULL);
  size_t origin[] = {0, 0, 0}, region[] = {4, 2, 1};
  OK(clEnqueueWriteImage(queue, in, CL_TRUE, origin, region, sizeof pixels[0], 0, pixels, 0, NULL, NULL));
  OK(clEnqueueFillImage(queue, out, pixels[0][3], origin, region, 0, NULL, NULL));
  cl_sampler sampler = clCreateSampler(context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_LINEAR, NULL);
  SET(kernel, 0, out);
  SET(kernel, 1, in);
  SET(kernel, 2, sampler);
  after(NULL, kernel, 4);
  OK(clEnqueueReadImage(queue, out, CL_TRUE, origin, region, 0, 0, result, 0, NULL, NULL));
  EXPECT(result[0][0][0] == 6 && result[1][0][0] == 1 && result[1][2][0] == 5 && result[1][3][0] == 6);
}

static void svm(void) {
  cl_kernel kernel = kernelOf(build("typedef struct { global int *target; } Link;\n"
                                    "kernel void k(global int *middle, global Link *link) { *link->target = middle[-1] + 1; }", ""), "k");
  int *values = clSVMAlloc(context, 0, BYTES, 0), *target = clSVMAlloc(context, 0, BYTES, 0), seven = 7, result;
  int **link = clSVMAlloc(context, 0, sizeof *link, 0);
  OK(clEnqueueSVMMemFill(queue, values, &seven, sizeof seven, BYTES, 0, NULL, NULL));
  OK(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_WRITE, link, sizeof *link, 0, NULL, NULL));
  *link = target + 3;
  OK(clEnqueueSVMUnmap(queue, link, 0, NULL, NULL));
  OK(clSetKernelArgSVMPointer(kernel, 0, values + 8));
  OK(clSetKernelArgSVMPointer(kernel, 1, link));
  OK(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof target, &target));
  OK(clEnqueueTask(queue, kernel, 0, NULL, NULL));
  OK(clEnqueueSVMMemcpy(queue, CL_TRUE, &result, target + 3, sizeof result, 0, NULL, NULL));
  EXPECT(result == 8 && *link == target + 3);
}

static void nulls(void) {
  cl_kernel kernel = kernelOf(build("kernel void k(global int *out, global int *a, global int *b, local int *pair, long zero) {\n"
                                    "  pair[1] = !a + !b + !zero; out[0] = pair[1]; printf(\"sum %d\\n\", pair[1]);\n}", "-w"), "k");
  cl_mem out = blank(0), none = NULL;
  cl_long zero = 0;
  SET(kernel, 0, out);
  SET(kernel, 1, none);
  OK(clSetKernelArg(kernel, 2, sizeof none, NULL));
  OK(clSetKernelArg(kernel, 3, sizeof none, NULL));
  SET(kernel, 4, zero);
  after(NULL, kernel, 1);
  EXPECT(at(out, 0) == 3);
}

static void checkLaunchEvent(cl_event event) {
  cl_command_type type;
  cl_command_queue owner;
  OK(clGetEventInfo(event, CL_EVENT_COMMAND_TYPE, sizeof type, &type, NULL));
  OK(clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof owner, &owner, NULL));
  EXPECT(type == CL_COMMAND_NDRANGE_KERNEL && owner == queue);
  cl_ulong times[4];
  for (int i = 0; i < 4; ++i) {
    OK(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_QUEUED + i, sizeof *times, &times[i], NULL));
    EXPECT(i == 0 || times[i] >= times[i - 1]);
  }
  EXPECT(times[3] > times[2]);
}

static void events(void) {
  // In order, behind a user event, with a read that is enqueued before the launch can run.
  cl_kernel add = kernelOf(build(library, ""), "add");
  cl_mem held = counting(0);
  cl_event gate = clCreateUserEvent(context, NULL);
  int early = 0;
  setAll(add, held, held, 3);
  after(gate, add, N);
  OK(clEnqueueReadBuffer(queue, held, CL_FALSE, 0, sizeof early, &early, 0, NULL, NULL));
  OK(clSetUserEventStatus(gate, CL_COMPLETE));
  OK(clFinish(queue));
  EXPECT(early == 3);

  // PoCL's blocking transfers wait for their whole queue, so they stay on the first one.
  cl_command_queue transfers = queue;
  cl_command_queue unordered = queue = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
  cl_mem input = blank(0), chained = blank(0), apart = counting(0);
  cl_event user = clCreateUserEvent(context, NULL);
  setAll(add, chained, input, 1);
  cl_event first = after(user, add, N);
  setAll(add, chained, chained, 10);
  cl_event second = after(first, add, N);
  setAll(add, apart, apart, 5);
  cl_event independent = after(NULL, add, N);
  OK(clWaitForEvents(1, &independent));
  queue = transfers;
  EXPECT(at(apart, 1) == 6);

  cl_int status;
  OK(clGetEventInfo(second, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
  EXPECT(status > CL_RUNNING);
  int late[N] = {100};
  OK(clEnqueueWriteBuffer(queue, input, CL_TRUE, 0, BYTES, late, 0, NULL, NULL));
  OK(clSetUserEventStatus(user, CL_COMPLETE));
  OK(clWaitForEvents(1, &second));
  EXPECT(at(chained, 0) == 111);
  queue = unordered;
  cl_event last = after(second, add, N);
  OK(clFinish(queue));
  checkLaunchEvent(first);
  checkLaunchEvent(last);
}

static cl_program sharedProgram;
static cl_mem sharedBuffer;

static void *worker(void *unused) {
  cl_kernel add = clCreateKernel(sharedProgram, "add", NULL);
  for (int i = 0; i < 10; ++i)
    run(add, sharedBuffer, sharedBuffer, 1, N);
  return unused;
}

static void share(void *(*work)(void *), int launches) {
  sharedProgram = build(library, "");
  sharedBuffer = counting(0);
  pthread_t workers[4];
  for (int i = 0; i < 4; ++i)
    pthread_create(&workers[i], NULL, work, NULL);
  for (int i = 0; i < 4; ++i)
    pthread_join(workers[i], NULL);
  EXPECT(at(sharedBuffer, 2) == 2 + launches);
}

static void threads(void) { share(worker, 40); }

// A launch that an event's callback enqueues, on one of the driver's threads.
typedef struct {
  cl_command_queue queue;
  cl_kernel kernel;
  sem_t enqueued;
} Sequel;

static void enqueueSequel(cl_event event, cl_int status, void *data) {
  Sequel *sequel = data;
  size_t count = N;
  EXPECT(event && status == CL_COMPLETE);
  OK(clEnqueueNDRangeKernel(sequel->queue, sequel->kernel, 1, NULL, &count, NULL, 0, NULL, NULL));
  sem_post(&sequel->enqueued);
}

static void *stormWorker(void *unused) {
  cl_command_queue own = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, NULL);
  Sequel sequel = {own, kernelOf(build(library, "-g"), "add")};
  sem_init(&sequel.enqueued, 0, 0);
  cl_kernel add = clCreateKernel(sharedProgram, "add", NULL);
  size_t count = N;
  for (int round = 0; round < 4; ++round) {
    cl_mem buffer = blank(0);
    cl_event gate = clCreateUserEvent(context, NULL), gated;
    OK(clEnqueueFillBuffer(own, buffer, &round, sizeof round, 0, BYTES, 0, NULL, NULL));
    setAll(add, buffer, buffer, 10);
    setAll(sequel.kernel, buffer, buffer, 100);
    OK(clEnqueueNDRangeKernel(own, add, 1, NULL, &count, NULL, 1, &gate, &gated));
    OK(clSetEventCallback(gated, CL_COMPLETE, enqueueSequel, &sequel));
    run(add, sharedBuffer, sharedBuffer, 1, N);
    EXPECT(!clCreateBuffer(context, 0, 0, NULL, NULL));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    sem_wait(&sequel.enqueued);
    int value;
    cl_ulong start;
    OK(clEnqueueReadBuffer(own, buffer, CL_TRUE, 0, sizeof value, &value, 0, NULL, NULL));
    EXPECT(value == round + 110);
    OK(clGetEventProfilingInfo(gated, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL));
    OK(clReleaseEvent(gated));
    OK(clReleaseEvent(gate));
    OK(clReleaseMemObject(buffer));
  }
  OK(clReleaseKernel(add));
  OK(clReleaseKernel(sequel.kernel));
  OK(clReleaseCommandQueue(own));
  return unused;
}

// Threads build, fail, and launch on their own queues and a shared one, behind user events and from callbacks.
static void storm(void) { share(stormWorker, 16); }

static void linked(void) {
  const char *header = "int twice(int x);\n#define SCALE 3\n", *helper = "int twice(int x) { return 2 * x; }";
  const char *parts[] = {"#include \"lib/twice.h\"\nkernel void k(global int *out, ", "global int *in, int n) { out[0] = twice(n) * SCALE; }IGNORED"};
  const char *name = "lib/twice.h";
  size_t lengths[] = {0, strlen(parts[1]) - strlen("IGNORED")};
  cl_program included = clCreateProgramWithSource(context, 1, &header, NULL, NULL);
  cl_program units[] = {clCreateProgramWithSource(context, 2, parts, lengths, NULL), clCreateProgramWithSource(context, 1, &helper, NULL, NULL)};
  OK(clCompileProgram(units[0], 0, NULL, "", 1, &included, &name, NULL, NULL));
  OK(clCompileProgram(units[1], 0, NULL, "", 0, NULL, NULL, NULL, NULL));
  cl_program program = clLinkProgram(context, 1, &device, "", 2, units, NULL, NULL, NULL);
  cl_kernel kernel;
  OK(clCreateKernelsInProgram(program, 1, &kernel, NULL));
  cl_mem out = blank(0);
  run(kernel, out, out, 7, 1);
  EXPECT(at(out, 0) == 42);
}

static char *slurp(const char *path, size_t *size) {
  static char contents[1 << 22];
  FILE *file = fopen(path, "rb");
  *size = file ? fread(contents, 1, sizeof contents - 1, file) : 0;
  return file ? contents : NULL;
}

// cached FILE OPTIONS: builds from the binary in FILE if there is one, and otherwise saves it there.
static void cached(void) {
  size_t size;
  const unsigned char *binary = (unsigned char *)slurp(arguments[0], &size);
  cl_program program = binary ? clCreateProgramWithBinary(context, 1, &device, &size, &binary, NULL, NULL) : build(library, "");
  if (binary) {
    OK(clBuildProgram(program, 0, NULL, arguments[1], NULL, NULL));
  } else {
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
    binary = malloc(size);
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
    FILE *file = fopen(arguments[0], "wb");
    fwrite(binary, 1, size, file);
    fclose(file);
  }
  cl_mem buffer = counting(0);
  run(kernelOf(program, "add"), buffer, buffer, 1, N);
  EXPECT(at(buffer, 1) == 2);
}

// file SOURCE OPTIONS [DOOMED]: runs the kernel k(out, in, n), after deleting a file, and prints out[0].
static void file(void) {
  size_t size;
  char options[1000];
  cl_program program = build(slurp(arguments[0], &size), arguments[1]);
  OK(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_OPTIONS, sizeof options, options, NULL));
  EXPECT(strcmp(options, arguments[1]) == 0);
  if (arguments[2])
    unlink(arguments[2]);
  cl_mem out = counting(0);
  run(kernelOf(program, "k"), out, counting(0), 3, N); // CALLER
  printf("%d\n", at(out, 0));
}

static void invalid(void) {
  cl_kernel add = kernelOf(build(library, ""), "add");
  size_t global = N, uneven = 7;
  EXPECT(clEnqueueNDRangeKernel(queue, add, 1, NULL, &global, NULL, 0, NULL, NULL) == CL_INVALID_KERNEL_ARGS);
  setAll(add, blank(0), counting(0), 0);
  EXPECT(clEnqueueNDRangeKernel(queue, add, 1, NULL, &global, &uneven, 0, NULL, NULL) == CL_INVALID_WORK_GROUP_SIZE);
  for (int i = 0; i < 2; ++i)
    EXPECT(!clCreateBuffer(context, 0, 0, NULL, NULL)); // FAILS
}

static void commands(void) {
  cl_platform_id platform;
  OK(clGetPlatformIDs(1, &platform, NULL));
  EXPECT(clGetExtensionFunctionAddressForPlatform(platform, "clEnqueueCommandBufferKHR"));
}

// repeat COUNT: prints the microseconds that a launch takes, with the wait for it.
static void repeat(void) {
  cl_kernel add = kernelOf(build(library, ""), "add");
  cl_mem buffer = counting(0);
  int count = atoi(arguments[0]);
  run(add, buffer, buffer, 0, N);
  OK(clFinish(queue));
  struct timespec start, end;
  clock_gettime(CLOCK_MONOTONIC, &start);
  for (int i = 0; i < count; ++i) {
    run(add, buffer, buffer, 1, N);
    OK(clFinish(queue));
  }
  clock_gettime(CLOCK_MONOTONIC, &end);
  EXPECT(at(buffer, 0) == count);
  printf("%.3f\n", ((end.tv_sec - start.tv_sec) * 1e6 + (end.tv_nsec - start.tv_nsec) / 1e3) / count);
}

// beside MEBIBYTES: as repeat, but each launch reads and writes the start of two buffers, each of half that size.
static void beside(void) {
  cl_kernel add = kernelOf(build(library, ""), "add");
  size_t size = (size_t)atoi(arguments[0]) << 19;
  cl_mem out = clCreateBuffer(context, 0, size, NULL, NULL), in = clCreateBuffer(context, 0, size, NULL, NULL);
  int zero = 0, count = 200;
  OK(clEnqueueFillBuffer(queue, in, &zero, sizeof zero, 0, size, 0, NULL, NULL));
  struct timespec start, end;
  for (int i = 0; i <= count; ++i) {
    if (i == 1)
      clock_gettime(CLOCK_MONOTONIC, &start);
    run(add, out, in, i, N);
    OK(clFinish(queue));
  }
  clock_gettime(CLOCK_MONOTONIC, &end);
  EXPECT(at(out, 0) == count);
  printf("%.3f\n", ((end.tv_sec - start.tv_sec) * 1e6 + (end.tv_nsec - start.tv_nsec) / 1e3) / count);
}

// Makes a finding, prints its process id, and then aborts, sleeps or spins in a kernel.
static void ending(void) {
  cl_program program = build(library, "");
  run(clCreateKernel(program, "use", NULL), blank(0), blank(0), 0, N);
  printf("%d\n", getpid());
  fflush(stdout);
  if (strcmp(arguments[0], "abort") == 0)
    abort();
  if (strcmp(arguments[0], "spin") == 0)
    run(clCreateKernel(program, "spin", NULL), counting(0), counting(0), 1, 1);
  pause();
}

int main(int argc, char **argv) {
  static const struct {
    const char *name;
    void (*run)(void);
  } scenarios[] = {{"buffers", buffers}, {"written", written}, {"images", images}, {"svm", svm}, {"nulls", nulls}, {"events", events},
                   {"threads", threads}, {"storm", storm}, {"commands", commands}, {"beside", beside},
                   {"linked", linked}, {"cached", cached}, {"file", file}, {"invalid", invalid}, {"repeat", repeat}, {"ending", ending}};
  cl_platform_id platform;
  OK(clGetPlatformIDs(1, &platform, NULL));
  OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
  context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  queue = clCreateCommandQueue(context, device, 0, NULL);
  arguments = argv + 2;
  for (size_t i = 0; argc > 1 && i < sizeof scenarios / sizeof *scenarios; ++i)
    if (strcmp(argv[1], scenarios[i].name) == 0) {
      scenarios[i].run();
      return clFinish(queue);
    }
  return 98;
}
