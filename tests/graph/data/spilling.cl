// Too many values for the registers that it may have, and an array that is indexed at run time.
__attribute__((amdgpu_num_vgpr(32))) kernel void horner(global float *in, global float *out, int n) {
  uint lane = __builtin_amdgcn_workitem_id_x();
  float terms[48], table[80];
  for (int i = 0; i < n; ++i)
    table[i] = in[i];
  table[3] = 1;
#pragma unroll
  for (int i = 0; i < 48; ++i)
    terms[i] = in[lane + 64 * i];
  float x = out[lane];
  for (int k = 0; k < n; ++k) {
    float sum = table[k];
#pragma unroll
    for (int i = 0; i < 48; ++i)
      sum = sum * x + terms[i]; // reloads
    x = sum;
  }
  out[lane] = x;
}
