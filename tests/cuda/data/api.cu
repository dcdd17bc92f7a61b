// Prints what the runtime API does, right and wrong calls alike: api SECTION.
// api.sm_90.txt has what NVIDIA's runtime printed for each section, on an H100 or an H200.
#include <cooperative_groups.h>
#include <cuda.h>

#include <cassert>
#include <cstdio>
#include <cstring>
#include <string>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

#define SHOW(...) printf("%s: %s\n", #__VA_ARGS__, cudaGetErrorName(__VA_ARGS__))
#define VALUE(...) printf("%s = %lld\n", #__VA_ARGS__, (long long)(__VA_ARGS__))
#define MUST(...) assert((__VA_ARGS__) == cudaSuccess)

__constant__ int factors[4] = {1, 2, 3, 4};
__device__ int counter = 7;
__managed__ int total = 100;

__global__ void add(int *values, int amount) { values[blockIdx.x * blockDim.x + threadIdx.x] += amount; }
__global__ void __launch_bounds__(64) bounded() {}
__global__ void weigh(int *values) {
  values[threadIdx.x] *= factors[threadIdx.x % 4];
  atomicAdd(&counter, 1);
  atomicAdd(&total, 2);
}
__global__ void staged(int *values) {
  __shared__ int fixed[256];
  extern __shared__ int flexible[];
  fixed[threadIdx.x] = flexible[threadIdx.x] = threadIdx.x;
  __syncthreads();
  values[threadIdx.x] = fixed[31 - threadIdx.x] + flexible[0];
}
__global__ void mirror(int *values, int *spare) {
  auto grid = cooperative_groups::this_grid();
  spare[grid.thread_rank()] = values[grid.thread_rank()];
  grid.sync();
  values[grid.thread_rank()] = spare[grid.size() - 1 - grid.thread_rank()];
}
__global__ void fetch(int *values, cudaTextureObject_t line, cudaTextureObject_t volume) {
  values[threadIdx.x] = tex1Dfetch<int>(line, threadIdx.x + 1) + 1000 * tex3D<int>(volume, threadIdx.x, 1, 1);
}
__global__ void paint(cudaSurfaceObject_t surface) { surf3Dwrite(-5, surface, 4 * threadIdx.x, 1, 1); }
__global__ void fault(int *values, int kind) {
  assert(kind != 0);
  if (kind == 1) *values = 1;
  if (kind == 2) *(int *)((char *)values + 1) = 1;
  if (kind == 3) __trap();
}
__global__ void countDown(int *left, cudaGraphConditionalHandle condition) { cudaGraphSetConditional(condition, --*left); }
__global__ void say(int number) { printf("kernel %d\n", number); }

int *counting(int count) {
  std::vector<int> host(count);
  for (int i = 0; i < count; ++i) host[i] = i;
  int *device;
  MUST(cudaMalloc(&device, 4 * count));
  MUST(cudaMemcpy(device, host.data(), 4 * count, cudaMemcpyHostToDevice));
  MUST(cudaDeviceSynchronize());
  return device;
}

void print(const int *device, int count) {
  std::vector<int> host(count);
  MUST(cudaDeviceSynchronize());
  MUST(cudaMemcpy(host.data(), device, 4 * count, cudaMemcpyDefault));
  for (int value : host) printf(" %d", value);
  puts("");
}

void device() {
  cudaDeviceProp it;
  MUST(cudaGetDeviceProperties(&it, 0));
  printf("%d.%d %d %zu %zu %zu %zu %zu\n", it.major, it.minor, it.multiProcessorCount, it.sharedMemPerBlock,
         it.sharedMemPerBlockOptin, it.sharedMemPerMultiprocessor, it.reservedSharedMemPerBlock, it.totalConstMem);
  printf("%d %d %d %d %d %d %d %d\n", it.maxThreadsDim[2], it.maxGridSize[0], it.maxTexture3D[2], it.maxSurfaceCubemap,
         it.maxThreadsPerMultiProcessor, it.maxBlocksPerMultiProcessor, it.cooperativeLaunch, it.clusterLaunch);
  for (int which = 1; which <= 82; ++which) {
    int value = -1;
    const bool differsByBoard = which == 13 || (which >= 32 && which <= 40 && which != 39) || which == 44 || which == 50;
    if (!differsByBoard && cudaDeviceGetAttribute(&value, cudaDeviceAttr(which), 0) == cudaSuccess)
      printf(" %d=%d", which, value);
  }
  puts("");
  SHOW(cudaSetDevice(3));
  SHOW(cudaPeekAtLastError());
  SHOW(cudaGetLastError());
  SHOW(cudaGetLastError());
  for (int code : {0, 1, 2, 9, 100, 400, 700, 710, 716, 801, 12345}) puts(cudaGetErrorString(cudaError_t(code)));
  cudaFuncAttributes kernel;
  MUST(cudaFuncGetAttributes(&kernel, staged));
  printf("%zu %d %d\n", kernel.sharedSizeBytes, kernel.maxThreadsPerBlock, kernel.maxDynamicSharedSizeBytes);
  for (int threads : {32, 96, 256, 1000})
    for (int shared : {0, 10000, 40000}) {
      int blocks;
      MUST(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, staged, threads, shared));
      printf(" %d", blocks);
    }
  int grid, block;
  MUST(cudaOccupancyMaxPotentialBlockSize(&grid, &block, add));
  printf("\n%d %d\n", grid, block);
}

void memory() {
  int *values = counting(32), *other = nullptr, *pinned, *managed, host[32] = {};
  SHOW(cudaMalloc(&other, 0));
  VALUE(other == nullptr);
  SHOW(cudaMalloc(&other, size_t(1) << 50));
  SHOW(cudaFree(nullptr));
  MUST(cudaMemset(values, 1, 6));
  print(values, 3);
  MUST(cudaMallocHost(&pinned, 128));
  MUST(cudaMallocManaged(&managed, 128));
  MUST(cudaHostRegister(host, sizeof host, cudaHostRegisterMapped));
  SHOW(cudaHostRegister(host, sizeof host, 0));
  for (int *pointer : {values + 1, pinned, managed, host, &total, (int *)&other}) {
    cudaPointerAttributes it;
    MUST(cudaPointerGetAttributes(&it, pointer));
    printf("%d %d %d\n", it.type, it.devicePointer == pointer, it.hostPointer == pointer);
  }
  for (int *pointer : {pinned, managed, host}) {
    pointer[0] = 5, pointer[1] = 6;
    add<<<1, 2>>>(pointer, 10);
    MUST(cudaDeviceSynchronize());
    printf("%d %d\n", pointer[0], pointer[1]);
  }
  MUST(cudaHostUnregister(host));
  SHOW(cudaHostUnregister(host));

  size_t pitch;
  MUST(cudaMallocPitch(&other, &pitch, 12, 3));
  VALUE(pitch);
  MUST(cudaMemset2D(other, pitch, 0, 12, 3));
  MUST(cudaMemcpy2D(other + 1, pitch, values + 8, 16, 8, 3, cudaMemcpyDeviceToDevice));
  MUST(cudaMemcpy2D(managed, 12, other, pitch, 12, 3, cudaMemcpyDefault));
  print(managed, 9);
  SHOW(cudaMemcpy2D(other, 8, values, 16, 12, 3, cudaMemcpyDeviceToDevice));
  SHOW(cudaMemcpy(host, values, 4, cudaMemcpyKind(9)));

  values = counting(8);
  const int twice[] = {20, 30};
  MUST(cudaMemcpyToSymbol(factors, twice, sizeof twice, 4));
  total += 1;
  weigh<<<1, 8>>>(values);
  print(values, 8);
  MUST(cudaMemcpyFromSymbol(host, counter, 4));
  printf("%d %d\n", host[0], total);
  SHOW(cudaMemcpyFromSymbol(host, pitch, 4));
  say<<<1, 1>>>(1);
  puts("host");
  MUST(cudaDeviceSynchronize());
  MUST(cudaDeviceReset());
  MUST(cudaMemcpyFromSymbol(host, counter, 4));
  VALUE(host[0]);
}

void wrongMemory() {
  int *values = counting(32), *other = counting(32), *pinned, host[64] = {};
  MUST(cudaMallocHost(&pinned, 128));
  SHOW(cudaMemcpy(host, values, 132, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpy(values + 1, host, 128, cudaMemcpyHostToDevice));
  SHOW(cudaMemset(values, 0, 129));
  SHOW(cudaMemset(host, 0, 4));
  SHOW(cudaMemcpy(host, values, 4, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(values, host, 4, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpy(values, host, 4, cudaMemcpyDeviceToDevice));
  SHOW(cudaMemcpy(values, other, 4, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(values, other, 4, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpy(nullptr, values, 4, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpyToSymbol(factors, host, 20));
  SHOW(cudaFree(values + 1));
  SHOW(cudaFree(host));
  SHOW(cudaFree(pinned));
  SHOW(cudaFreeHost(values));
  MUST(cudaFree(values));
  SHOW(cudaFree(values));
}

#define LAUNCH(...) ((__VA_ARGS__), printf("%s: %s\n", #__VA_ARGS__, cudaGetErrorName(cudaGetLastError())))

void launches() {
  int *values = counting(256), *spare = counting(256);
  LAUNCH(add<<<1, 1025>>>(values, 1));
  LAUNCH(add<<<0, 1>>>(values, 1));
  LAUNCH(add<<<dim3(1, 65536), 1>>>(values, 1));
  LAUNCH(add<<<1, dim3(32, 32, 2)>>>(values, 1));
  LAUNCH(bounded<<<1, 64>>>());
  LAUNCH(bounded<<<1, 65>>>());
  LAUNCH(staged<<<1, 32, 48 * 1024>>>(values));
  SHOW(cudaFuncSetAttribute(staged, cudaFuncAttributeMaxDynamicSharedMemorySize, 227 * 1024));
  SHOW(cudaFuncSetAttribute(staged, cudaFuncAttributeMaxDynamicSharedMemorySize, 226 * 1024));
  cudaGetLastError();
  LAUNCH(staged<<<1, 32, 200 * 1024>>>(values));
  print(values, 4);
  void *arguments[] = {&values, &spare};
  SHOW(cudaLaunchCooperativeKernel((void *)mirror, 100000, 64, arguments));
  SHOW(cudaLaunchCooperativeKernel((void *)mirror, 4, 64, arguments));
  print(values, 4);
  SHOW(cudaLaunchKernel((void *)print, 1, 1, arguments));
  cudaLaunchAttribute cluster{cudaLaunchAttributeClusterDimension};
  cluster.val.clusterDim = {2, 1, 1};
  cudaLaunchConfig_t configuration{3, 2, 0, nullptr, &cluster, 1};
  SHOW(cudaLaunchKernelEx(&configuration, add, values, 1));
  configuration.gridDim = 4;
  SHOW(cudaLaunchKernelEx(&configuration, add, values, 1));
  print(values, 9);
}

void textures() {
  int *values = counting(64), *out = counting(4);
  cudaChannelFormatDesc format = cudaCreateChannelDesc<int>(), odd = cudaCreateChannelDesc(8, 8, 8, 0, cudaChannelFormatKindSigned);
  cudaArray_t array;
  SHOW(cudaMallocArray(&array, &odd, 4, 4));
  MUST(cudaMalloc3DArray(&array, &format, {4, 4, 4}, cudaArraySurfaceLoadStore));
  cudaMemcpy3DParms copy{};
  copy.srcPtr = {values, 16, 4, 4}, copy.dstArray = array, copy.extent = {4, 4, 4}, copy.kind = cudaMemcpyDeviceToDevice;
  MUST(cudaMemcpy3D(&copy));
  copy.dstPos.x = 1;
  SHOW(cudaMemcpy3D(&copy));
  cudaResourceDesc line{cudaResourceTypeLinear}, volume{cudaResourceTypeArray};
  line.res.linear = {values, format, 16}, volume.res.array.array = array;
  cudaTextureDesc reading{};
  cudaTextureObject_t first, second;
  cudaSurfaceObject_t surface;
  MUST(cudaCreateTextureObject(&first, &line, &reading, nullptr));
  MUST(cudaCreateTextureObject(&second, &volume, &reading, nullptr));
  MUST(cudaCreateSurfaceObject(&surface, &volume));
  paint<<<1, 2>>>(surface);
  fetch<<<1, 4>>>(out, first, second);
  print(out, 4);
  reading.filterMode = cudaFilterModeLinear;
  SHOW(cudaCreateTextureObject(&first, &volume, &reading, nullptr));
  SHOW(cudaDestroyTextureObject(second));
}

void graphs() {
  int *values = counting(8), *scratch;
  cudaStream_t first, second;
  cudaEvent_t forked, joined, untimed;
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  MUST(cudaStreamCreate(&first)), MUST(cudaStreamCreate(&second));
  MUST(cudaEventCreate(&forked)), MUST(cudaEventCreate(&joined));
  MUST(cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming));
  float time;
  SHOW(cudaEventElapsedTime(&time, forked, joined));
  SHOW(cudaEventQuery(untimed));
  int calls = 0;
  const auto capture = [&](int amount, bool joins) {
    MUST(cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal));
    MUST(cudaEventRecord(forked, first)), MUST(cudaStreamWaitEvent(second, forked));
    add<<<1, 4, 0, first>>>(values, amount);
    add<<<1, 4, 0, second>>>(values + 4, 100);
    if (joins) MUST(cudaEventRecord(joined, second)), MUST(cudaStreamWaitEvent(first, joined));
    MUST(cudaLaunchHostFunc(first, [](void *count) { ++*(int *)count; }, &calls));
    return cudaStreamEndCapture(first, &graph);
  };
  SHOW(capture(10, true));
  size_t count;
  MUST(cudaGraphGetNodes(graph, nullptr, &count));
  VALUE(count);
  MUST(cudaGraphInstantiate(&executable, graph, 0));
  MUST(cudaGraphLaunch(executable, first));
  MUST(capture(1000, true));
  cudaGraphExecUpdateResultInfo result;
  SHOW(cudaGraphExecUpdate(executable, graph, &result));
  MUST(cudaGraphLaunch(executable, first));
  print(values, 8);
  VALUE(calls);

  MUST(cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal));
  MUST(cudaMallocAsync(&scratch, 32, first));
  MUST(cudaMemsetAsync(scratch, 0, 32, first));
  add<<<1, 8, 0, first>>>(scratch, 3);
  MUST(cudaMemcpyAsync(values, scratch, 8, cudaMemcpyDefault, first));
  MUST(cudaFreeAsync(scratch, first));
  MUST(cudaStreamEndCapture(first, &graph));
  SHOW(cudaGraphExecUpdate(executable, graph, &result));
  MUST(cudaGraphInstantiate(&executable, graph, 0));
  MUST(cudaGraphLaunch(executable, first)), MUST(cudaGraphLaunch(executable, first));
  print(values, 3);

  cudaGraphNode_t fill, kernel;
  int amount = 1;
  void *arguments[] = {&values, &amount};
  cudaMemsetParams filling{values, 0, 9, 4, 8, 1};
  cudaKernelNodeParams launch{(void *)add, 1, 8, 0, arguments};
  MUST(cudaGraphCreate(&graph, 0));
  MUST(cudaGraphAddMemsetNode(&fill, graph, nullptr, 0, &filling));
  MUST(cudaGraphAddKernelNode(&kernel, graph, &fill, 1, &launch));
  MUST(cudaGraphInstantiate(&executable, graph, 0));
  amount = 2;
  MUST(cudaGraphExecKernelNodeSetParams(executable, kernel, &launch));
  MUST(cudaGraphLaunch(executable, second));
  print(values, 2);
  MUST(cudaGraphKernelNodeGetParams(kernel, &launch));
  VALUE(*(int *)launch.kernelParams[1]);

  SHOW(cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeGlobal));
  MUST(cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal));
  SHOW(cudaMalloc(&scratch, 4));
  SHOW(cudaStreamEndCapture(first, &graph));
  MUST(cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal));
  SHOW(cudaMemset(values, 0, 4));
  SHOW(cudaStreamEndCapture(first, &graph));
  MUST(cudaStreamBeginCapture(first, cudaStreamCaptureModeRelaxed));
  SHOW(cudaStreamSynchronize(first));
  SHOW(cudaStreamEndCapture(first, &graph));
  SHOW(capture(1, false));
}

void conditions() {
  int *values = counting(8);
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  cudaGraphNode_t node = nullptr;
  MUST(cudaStreamCreate(&stream)), MUST(cudaGraphCreate(&graph, 0));
  // Each body adds to its own word. That of the loop also counts down the last one.
  int word = 0;
  const auto append = [&](cudaGraphConditionalNodeType type, unsigned size, unsigned initial) {
    cudaGraphNodeParams it{cudaGraphNodeTypeConditional};
    MUST(cudaGraphConditionalHandleCreate(&it.conditional.handle, graph, initial, cudaGraphCondAssignDefault));
    it.conditional.type = type, it.conditional.size = size;
    const cudaGraphNode_t before = node;
    MUST(cudaGraphAddNode(&node, graph, &before, nullptr, before != nullptr, &it));
    for (unsigned body = 0; body < size; ++body) {
      MUST(cudaStreamBeginCaptureToGraph(stream, it.conditional.phGraph_out[body], nullptr, nullptr, 0, cudaStreamCaptureModeGlobal));
      add<<<1, 1, 0, stream>>>(values + word++, 100);
      if (type == cudaGraphCondTypeWhile) countDown<<<1, 1, 0, stream>>>(values + 7, it.conditional.handle);
      MUST(cudaStreamEndCapture(stream, nullptr));
    }
  };
  append(cudaGraphCondTypeIf, 2, 0), append(cudaGraphCondTypeSwitch, 3, 1), append(cudaGraphCondTypeSwitch, 1, 1);
  append(cudaGraphCondTypeWhile, 1, 1);
  MUST(cudaGraphInstantiate(&executable, graph, 0)), MUST(cudaGraphDestroy(graph));
  MUST(cudaGraphLaunch(executable, stream));
  print(values, 8);
  add<<<1, 1, 0, stream>>>(values + 7, 2);
  MUST(cudaGraphLaunch(executable, stream));
  print(values, 8);
  SHOW(cudaGraphExecDestroy(executable));
}

template <class Work> void inChild(Work work) {
  fflush(stdout);
  if (fork() == 0) work(), fflush(stdout), _exit(0);
  wait(nullptr);
}

void processes() {
  for (int kind = 0; kind < 4; ++kind)
    inChild([&] {
      int *values = counting(4);
      LAUNCH(fault<<<1, 1>>>(kind == 1 ? nullptr : values, kind));
      SHOW(cudaDeviceSynchronize());
      SHOW(cudaGetLastError());
      SHOW(cudaGetLastError());
      SHOW(cudaMalloc(&values, 4));
    });
  int *values = counting(8);
  std::vector<std::thread> threads;
  for (int index = 0; index < 4; ++index)
    threads.emplace_back([=] {
      for (int round = 0; round < 5; ++round) add<<<1, 2, 0, cudaStreamPerThread>>>(values + 2 * index, 1);
      MUST(cudaStreamSynchronize(cudaStreamPerThread));
    });
  for (std::thread &thread : threads) thread.join();
  inChild([&] { SHOW(cudaMalloc(&values, 4)); });
  print(values, 8);
}

int main(int, char **words) {
  const std::string name = words[1];
  if (name == "device") device();
  if (name == "memory") memory();
  if (name == "wrong-memory") wrongMemory();
  if (name == "launches") launches();
  if (name == "textures") textures();
  if (name == "graphs") graphs();
  if (name == "conditions") conditions();
  if (name == "processes") processes();
}
