// Kernels that make LLVM's TeraScale back end use many kinds of instruction.
kernel void loops(global float *out, global const float *in, local int *shared, int n) {
  size_t i = get_global_id(0);
  float sum = 0;
  for (int j = 0; j < n; ++j) {
    if (in[j] > 1.5f)
      sum += sqrt(in[j + i]);
    else
      sum -= native_sin(sum) * native_exp2(in[j]);
    shared[j] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  out[i] = sum + shared[i];
}

kernel void arithmetic(global uint *out, uint a, uint b, int c, float x, float y) {
  out[0] = a / b + c % (int)a + mul_hi(a, b) + mul24(a, b) + mad24(a, b, a) + rotate(a, b);
  out[1] = clz(a) + popcount(b) + (a >> 3 & 31) + bitselect(a, b, (uint)c) + max(a, b) + min(c, 7);
  out[2] = floor(x) + ceil(y) + rint(x * y) + fabs(x) * -y + fmax(x, y) + native_log2(x) / y;
  out[3] = x > y ? (uint)x : c > 3 ? (int)y : (uint)((float)a + (float)c);
  out[4] = dot((float4)(x, y, x, 2), (float4)(y, 3, x, y)) + mad(x, y, x) + native_cos(y);
  ((global ulong *)out)[3] = ((ulong)a << b) + ((long)c >> a) - b;
}

kernel void narrow(global char *bytes, global short *halves, local uchar *small, local short *wide,
                   constant int4 *table, int n) {
  small[n] = bytes[n];
  wide[n] = halves[n];
  barrier(CLK_LOCAL_MEM_FENCE);
  bytes[0] = small[1] + table[n].z;
  halves[0] = wide[1] + table[2].x;
  ((global int4 *)bytes)[4] = ((global int4 *)halves)[n];
}

kernel void atomics(global int *out, local int *shared, int n) {
  atomic_add(out + 1, n);
  atomic_max(out + 2, n);
  atomic_or(shared + 1, n);
  out[0] = atomic_add(shared, 1) + atomic_xchg(shared + 2, n) + atomic_cmpxchg(shared + 3, n, 5) +
           atomic_min(shared + 4, n);
}

kernel void indexed(global int *out, int n) {
  int values[6];
  for (int j = 0; j < 6; ++j)
    values[(j + n) % 6] = out[j];
  out[0] = values[n];
}
