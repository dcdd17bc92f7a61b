// Small kernels whose requests, sectors and shared-memory passes Nsight Compute counted. Each runs
// as 2 blocks of 64 threads, on buffers of 8192 floats.
#define KERNEL(name) extern "C" __global__ void name(float *out, const float *in)
#define I (blockIdx.x * blockDim.x + threadIdx.x)

KERNEL(copy) { out[I] = in[I]; }
KERNEL(stride2) { out[I] = in[2 * I]; }
KERNEL(stride32) { out[32 * I] = in[32 * I]; }
KERNEL(misaligned) { out[I + 3] = in[I + 1]; }
KERNEL(broadcast) { out[I] = in[blockIdx.x]; }
KERNEL(reversed) { out[I] = in[127 - I]; }
KERNEL(bytes) { ((char *)out)[I] = ((const char *)in)[I]; }
KERNEL(wide8) { ((float2 *)out)[I] = ((const float2 *)in)[I]; }
KERNEL(wide16) { ((float4 *)out)[I] = ((const float4 *)in)[I]; }
KERNEL(wide16_overlapping) { ((float4 *)out)[3 * I] = ((const float4 *)in)[I % 8]; }
KERNEL(fields) { out[I] = in[3 * I] + in[3 * I + 1] + in[3 * I + 2]; }
KERNEL(tail) {
  if (I < 77)
    out[I] = in[I];
}
KERNEL(divergent) {
  if (threadIdx.x % 3 == 0)
    out[I] = in[I];
  else
    ((short *)out)[1024 + I] = ((const short *)in)[5 * I];
}
KERNEL(uneven_loop) {
  float sum = 0;
#pragma unroll 1
  for (unsigned k = 0; k < threadIdx.x % 5; ++k)
    sum += in[k * 128 + I];
  out[I] = sum;
}
KERNEL(taking_turns) {
#pragma unroll 1
  for (unsigned k = 0; k < 4; ++k)
    if (threadIdx.x % 4 == k)
      out[k * 128 + I] = in[I];
}
KERNEL(transpose_naive) {
#pragma unroll 1
  for (unsigned y = threadIdx.x / 32; y < 32; y += 2)
    out[blockIdx.x * 1024 + threadIdx.x % 32 * 32 + y] = in[y * 32 + threadIdx.x % 32];
}

template <int row> __device__ void transposeTile(float *out, const float *in) {
  __shared__ float tile[32][row];
  const unsigned x = threadIdx.x % 32;
#pragma unroll 1
  for (unsigned y = threadIdx.x / 32; y < 32; y += 2)
    tile[y][x] = in[y * 32 + x];
  __syncthreads();
#pragma unroll 1
  for (unsigned y = threadIdx.x / 32; y < 32; y += 2)
    out[blockIdx.x * 1024 + y * 32 + x] = tile[x][y];
}
KERNEL(transpose_tiled) { transposeTile<32>(out, in); }
KERNEL(transpose_padded) { transposeTile<33>(out, in); }

template <class T> __device__ void stage(float *out, const float *in, unsigned step, unsigned from) {
  __shared__ T tile[512];
  tile[threadIdx.x * step] = ((const T *)in)[I];
  __syncthreads();
  ((T *)out)[I] = tile[from * step];
}
KERNEL(shared_stride2) { stage<float>(out, in, 2, 63 - threadIdx.x); }
KERNEL(shared_stride8) { stage<float>(out, in, 8, 63 - threadIdx.x); }
KERNEL(shared_broadcast) { stage<float>(out, in, 1, 5); }
KERNEL(shared_bytes) { stage<char>(out, in, 1, 63 - threadIdx.x); }
KERNEL(shared_wide8) { stage<float2>(out, in, 1, 63 - threadIdx.x); }
KERNEL(shared_wide8_pairs) { stage<float2>(out, in, 1, threadIdx.x / 2); }
KERNEL(shared_wide16) { stage<float4>(out, in, 1, 63 - threadIdx.x); }
KERNEL(shared_wide16_stride2) { stage<float4>(out, in, 2, 63 - threadIdx.x); }
KERNEL(shared_wide16_broadcast) { stage<float4>(out, in, 1, 5); }
KERNEL(reduction) {
  __shared__ float sums[64];
  sums[threadIdx.x] = in[I];
#pragma unroll 1
  for (unsigned step = 1; step < 64; step *= 2) {
    __syncthreads();
    if (const unsigned at = 2 * step * threadIdx.x; at < 64)
      sums[at] += sums[at + step];
  }
  if (threadIdx.x == 0)
    out[blockIdx.x] = sums[0];
}

// One warp, in which lane i uses element at[i] of each memory, or nothing if that is negative.
template <class T> __device__ void follow(T *out, const int *at) {
  __shared__ T tile[256];
  const int mine = at[threadIdx.x];
  if (mine >= 0)
    tile[mine] = out[mine];
  __syncthreads();
  if (mine >= 0)
    out[256 + mine] = tile[mine];
}
extern "C" __global__ void pattern4(float *out, const int *at) { follow(out, at); }
extern "C" __global__ void pattern8(float2 *out, const int *at) { follow(out, at); }
extern "C" __global__ void pattern16(float4 *out, const int *at) { follow(out, at); }
