// Bugs that span calls, and their correct twins: bugs NAME. `// NAME: KIND` marks the finding's line.
#include <cstdio>
#include <string>

__device__ int offset = 1000;
struct Link { Link *next; int value; };

__global__ void produce(int *values) {
  values[threadIdx.x] = threadIdx.x; // streams: data-race, branches: data-race, late-stream: data-race
}
__global__ void consume(int *out, const int *values) {
  out[threadIdx.x] = 2 * values[threadIdx.x]; // unset-copy: uninitialized, host-pointer: null-access, stale: use-after-free
}
static __global__ void count(int *total) { atomicAdd(total, 1); }
__global__ void spread(int *out, const int *values, int step) {
  const int index = blockIdx.x * blockDim.x + threadIdx.x;
  out[index * step] = values[index]; // last-word: data-race, last-read: data-race
}
__global__ void announce(volatile int *flag) { __threadfence_system(), *flag = 1; }
__global__ void await(volatile int *flag) { while (*flag == 0) {} }
__global__ void walk(int *out, const Link *link) {
  int sum = offset;
  for (; link; link = link->next)
    sum += link->value;
  out[threadIdx.x] = sum + threadIdx.x;
}
// Each launch appends its digit, so the number tells the order in which they ran.
__global__ void append(int *number, int digit) {
  *number = 10 * *number + digit;
  if (digit == 1) {
    append<<<1, 1, 0, cudaStreamTailLaunch>>>(number, 5);
    append<<<1, 1>>>(number, 2), append<<<1, 1>>>(number, 4);
  }
  if (digit == 2) append<<<1, 1>>>(number, 3);
}
__global__ void clear(int *values) {
  values[threadIdx.x] = 0; // child: out-of-bounds-write
}
__global__ void delegate(int *values, int threads) { clear<<<1, threads>>>(values); }
extern __device__ int triple(int value);
__global__ void linked(int *out) { out[threadIdx.x] = triple(threadIdx.x); }

constexpr int n = 32, bytes = 4 * n;
int host[n];

int *make(bool filled = true) {
  int *values;
  cudaMalloc(&values, bytes); // leak: leak
  if (filled) cudaMemcpy(values, host, bytes, cudaMemcpyHostToDevice);
  return values;
}

void lifetimes(const std::string &name, int *values, int *out) {
  if (name == "double-free") {
    cudaFree(values);
    cudaFree(values); // double-free: invalid-free
  } else if (name == "stale") {
    cudaFree(values);
    consume<<<1, n>>>(out, values);
  } else if (name == "stale-copy") {
    cudaFree(values);
    cudaMemcpy(host, values, bytes, cudaMemcpyDeviceToHost); // stale-copy: use-after-free
  } else if (name == "stale-on-host") {
    cudaMallocManaged(&values, bytes);
    cudaFree(values);
    host[0] = values[3]; // stale-on-host: use-after-free
  } else if (name == "long-copy") {
    cudaMemcpy(values + 1, host, bytes, cudaMemcpyHostToDevice); // long-copy: out-of-bounds-write
  } else if (name == "direction") {
    cudaMemcpy(host, values, bytes, cudaMemcpyHostToDevice); // direction: wrong-direction
  } else if (name == "host-pointer") {
    consume<<<1, n>>>(out, host);
  } else if (name == "device-pointer") {
    host[0] = values[3]; // device-pointer: null-access
  } else if (name == "unset-copy" || name == "ok-unset-copy") {
    int *half = make(false);
    cudaMemset(half, 0, bytes / 2);
    cudaMemcpy(values, half, bytes, cudaMemcpyDeviceToDevice);
    consume<<<1, name == "unset-copy" ? n : n / 2>>>(out, values);
  } else if (name == "unchecked" || name == "ok-checked") {
    produce<<<1, 2048>>>(values); // unchecked: unchecked-error
    if (name == "ok-checked") cudaGetLastError();
  } else if (name == "late-stream") {
    cudaStream_t late;
    produce<<<1, n>>>(values);
    cudaStreamCreateWithFlags(&late, cudaStreamNonBlocking);
    consume<<<1, n, 0, late>>>(out, values);
  } else if (name == "ok-polled" || name == "awaited") {
    int *flag;
    cudaMallocHost(&flag, sizeof *flag), cudaMallocManaged(&values, bytes);
    *flag = 0;
    produce<<<1, n>>>(values);
    (name == "awaited" ? await : announce)<<<1, 1>>>(flag);
    if (name == "awaited") *flag = 1, cudaDeviceSynchronize();
    while (*(volatile int *)flag == 0) {}
    host[0] = values[3];
  } else if (name == "child") {
    delegate<<<1, 1>>>(values, n + 1);
  } else if (name == "ok-children") {
    append<<<1, 1>>>(values, 1);
    cudaMemcpy(host, values, bytes, cudaMemcpyDeviceToHost);
    printf("%d\n", host[0]);
  } else if (name == "leak") {
    cudaFree(out);
  } else if (name == "lacking") {
    cudaLogIterator place;
    for (int round = 0; round < 2; ++round) puts(cudaGetErrorName(cudaLogsCurrent(&place, 0)));
  }
}

void order(const std::string &name, int *values, int *out) {
  const bool ok = name.rfind("ok-", 0) == 0;
  const std::string stem = name.substr(ok ? 3 : 0);
  cudaStream_t first, second;
  cudaEvent_t done;
  cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking), cudaStreamCreate(&second), cudaEventCreate(&done);
  const auto chain = [&] { cudaEventRecord(done, first), cudaStreamWaitEvent(second, done); };
  int *pinned;
  cudaMallocHost(&pinned, bytes);
  if (stem == "streams") {
    produce<<<1, n, 0, first>>>(values);
    if (ok) chain();
    consume<<<1, n, 0, second>>>(out, values);
  } else if (stem == "default-stream") {
    cudaMemset(values, 0, bytes); // default-stream: data-race
    consume<<<1, n, 0, ok ? second : first>>>(out, values);
  } else if (stem == "halves") {
    produce<<<1, n / 2, 0, first>>>(values), produce<<<1, n / 2, 0, second>>>(values + n / 2);
    count<<<1, n, 0, first>>>(out), count<<<1, n, 0, second>>>(out);
  } else if (stem == "last-word" || stem == "last-read") {
    // Large launches, which interleave in one buffer and share at most one word.
    constexpr int many = 1 << 15;
    int *in, *other, *both;
    cudaMalloc(&in, 8 * many), cudaMalloc(&other, 4 * many), cudaMalloc(&both, 16 * many);
    cudaMemset(in, 0, 8 * many), cudaMemset(other, 0, 4 * many), cudaDeviceSynchronize();
    spread<<<many / 256, 256, 0, first>>>(both, in, 2);
    spread<<<many / 256, 256, 0, second>>>(both + 1, in, 2);
    count<<<many / 256, 256, 0, first>>>(out), count<<<many / 256, 256, 0, second>>>(out);
    int *last = stem == "last-word" ? both + 2 * many - 2 : in + many - 1;
    spread<<<many / 256, 256, 0, second>>>(last + ok, other, 1);
  } else if (stem == "early-read") {
    cudaMemcpyAsync(pinned, values, bytes, cudaMemcpyDeviceToHost, first);
    cudaStreamSynchronize(ok ? first : second);
    host[0] = pinned[3]; // early-read: data-race
  } else if (stem == "early-write") {
    cudaMemcpyAsync(values, pinned, bytes, cudaMemcpyHostToDevice, first);
    host[0] = pinned[3];
    if (ok) cudaEventRecord(done, first), cudaEventSynchronize(done);
    pinned[3] = 1; // early-write: data-race
  } else if (stem == "managed") {
    cudaMallocManaged(&values, bytes);
    produce<<<1, n>>>(values);
    if (ok) cudaDeviceSynchronize();
    host[0] = values[3]; // managed: data-race
  } else if (stem == "early-free") {
    cudaMallocAsync(&values, bytes, first);
    cudaMemsetAsync(values, 0, bytes, first);
    if (ok) chain();
    cudaFreeAsync(values, second); // early-free: data-race
  } else if (stem == "branches") {
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal);
    chain();
    produce<<<1, n, 0, first>>>(values);
    if (ok) chain();
    consume<<<1, n, 0, second>>>(out, values);
    cudaEventRecord(done, second), cudaStreamWaitEvent(first, done);
    cudaStreamEndCapture(first, &graph);
    cudaGraphInstantiate(&executable, graph, 0);
    cudaGraphLaunch(executable, first), cudaGraphLaunch(executable, first);
  }
  cudaDeviceSynchronize();
  cudaFreeHost(pinned);
}

void list(int *out) {
  Link *first = nullptr;
  for (int value = 1; value <= 3; ++value) {
    Link link{first, value};
    cudaMalloc(&first, sizeof link);
    cudaMemcpy(first, &link, sizeof link, cudaMemcpyHostToDevice);
  }
  const int changed = 500;
  cudaMemcpyToSymbol(offset, &changed, sizeof changed);
  linked<<<1, n>>>(out);
  walk<<<1, 2>>>(out + 1, first);
  cudaMemcpy(host, out, bytes, cudaMemcpyDeviceToHost);
  printf("%d %d %d %d\n", host[0], host[1], host[2], host[3]);
}

int main(int, char **words) {
  int *values = make(), *out = make();
  lifetimes(words[1], values, out);
  order(words[1], values, out);
  if (std::string(words[1]) == "ok-list") list(out);
}
