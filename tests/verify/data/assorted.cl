// Kernels that make the compiler wait in many ways. They need no library.
#define ID __builtin_amdgcn_workitem_id_x()
#define BARRIER() (__builtin_amdgcn_fence(__ATOMIC_ACQ_REL, "workgroup"), __builtin_amdgcn_s_barrier())

kernel void pipelined(global const float4 *in, global float4 *out, int count) {
  float4 sum = 0, next = in[ID];
  for (int i = 1; i < count; ++i) {
    float4 a = in[ID + i * 64], b = in[ID + i * 128], c = in[ID + i * 192];
    sum += next * a + b;
    next = c;
  }
  out[ID] = sum;
}

kernel void tiled(global const float *in, constant float *weights, global float *out, int count) {
  local float tile[512];
  float sum = 0;
  for (int i = 0; i < count; ++i) {
    tile[ID] = in[i * 256 + ID];
    BARRIER();
    for (int k = 0; k < 20; ++k)
      sum += tile[(ID + k * 7) & 511] * weights[i * 20 + k];
    BARRIER();
  }
  out[ID] = sum;
}

kernel void halves(global const ushort *in, local ushort *shared, global ushort2 *out) {
  ushort2 pair = (ushort2)(in[ID], in[ID + 100]);
  ushort2 other = (ushort2)(shared[ID], shared[ID + 77]);
  out[ID] = pair * other + (ushort2)(((global const uchar *)in)[ID], 3);
}

kernel void atomics(global int *counts, local int *shared, global long *wide) {
  int ticket = __sync_fetch_and_add(counts + ID, 1);
  __sync_fetch_and_add(shared + ticket, 2);
  while (__sync_val_compare_and_swap(counts + ticket, ticket, shared[ID]) != ticket)
    ++ticket;
  wide[ID] = __sync_fetch_and_xor(wide + ticket, 5) / (ticket | 1);
}

kernel void private_array(global int *data, int count) {
  int table[100];
  for (int i = 0; i < count; ++i)
    table[data[i]] = data[ID + i];
  data[ID] = table[data[ID]];
}

kernel void branches(global double *data, int mode) {
  double value = data[ID];
  switch ((int)data[ID + 1] + mode) {
  case 0: value /= data[7]; break;
  case 3: value += data[ID * 3];
  case 4: value *= data[ID * 5]; break;
  case 9: __builtin_trap();
  case 11: return;
  }
  data[ID] = value;
}

kernel void many_loads(global const float *in, global float *out) {
  float values[80];
  _Pragma("unroll") for (int i = 0; i < 80; ++i) values[i] = in[ID + i * 65];
  BARRIER();
  _Pragma("unroll") for (int i = 0; i < 80; ++i) out[ID + i * 67] = values[i] * values[79 - i];
}

__attribute__((noinline)) int leaf(global int *data, int at) { return data[at] * data[at + 9]; }
__attribute__((noinline)) int tail(global int *data, int at) { return leaf(data, at + data[3]); }
kernel void calls(global int *data) { data[ID] = data[ID + 5] + tail(data, ID) + leaf(data, 2); }

#if !defined(__GFX6__)
kernel void generic_pointer(global int *data, local int *shared) {
  int *either = data[0] ? (int *)data : (int *)shared;
  data[ID] = either[ID] + either[ID * 3] + shared[4];
}
#endif

#if defined(__gfx908__) || defined(__gfx90a__) || defined(__gfx942__)
kernel void matrix(global float16 *data, global float *in, int count) {
  float16 sum = data[ID];
  for (int i = 0; i < count; ++i)
    sum = __builtin_amdgcn_mfma_f32_16x16x1f32(in[ID + i], in[i], sum, 0, 0, 0);
  data[ID] = sum;
}
#endif
