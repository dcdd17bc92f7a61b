// Loops, memory of every space, atomics and 16- to 64-bit arithmetic, with no need of a library.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

static int id(void) { return __builtin_amdgcn_workitem_id_x(); }

kernel void sum(global float *out, global const float4 *in, local float *tile, int count) {
  float total = 0;
  for (int i = id(); i < count; i += 64)
    total += in[i].x * in[i].w - __builtin_fabsf(in[i].y);
  tile[id()] = total;
  __builtin_amdgcn_s_barrier();
  if (id() == 0)
    *out = tile[0] / tile[count];
}

kernel void mix(global long *wide, global half2 *narrow, global double *precise,
                volatile global int *counter, constant short *table, int divisor) {
  int scratch[40];
  for (int i = 0; i < divisor; i++)
    scratch[i % 40] = table[i] / divisor;
  wide[id()] = (wide[id()] << divisor) * scratch[id() % 40];
  narrow[id()] = narrow[id()] * (half)3.25f + narrow[1];
  precise[id()] = precise[id()] / precise[1] + 1e-3;
  wide[1] = __sync_fetch_and_add(counter, 255);
}
