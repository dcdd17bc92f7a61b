// Kernels for which LLVM must insert s_nop.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
typedef half halves __attribute__((ext_vector_type(4)));

kernel void matrices(global float4 *small, global float16 *large, global halves *in, int n) {
  uint lane = __builtin_amdgcn_workitem_id_x();
  float4 sum = 0;
  float16 wide = 0;
  for (int i = 0; i < n; ++i) {
    sum = __builtin_amdgcn_mfma_f32_16x16x16f16(in[lane + i], in[lane], sum, 0, 0, 0);
    wide = __builtin_amdgcn_mfma_f32_32x32x8f16(in[lane + i], in[lane], wide, 0, 0, 0);
    sum = __builtin_amdgcn_mfma_f32_4x4x1f32(sum.x, wide.s3, sum * 2, 0, 0, 0);
    wide = __builtin_amdgcn_mfma_f32_32x32x2f32(sum.y, sum.z, wide, 0, 0, 0);
    sum = __builtin_amdgcn_mfma_f32_16x16x4f32(wide.s0, sum.w, sum, 0, 0, 0);
  }
  small[lane] = sum;
  large[lane] = wide;
}

kernel void lanes(global int *data, global float *real) {
  uint lane = __builtin_amdgcn_workitem_id_x();
  int value = data[lane] * 3;
  value += __builtin_amdgcn_mov_dpp(value, 0x111, 15, 15, true);
  value += __builtin_amdgcn_readlane(value, __builtin_amdgcn_readfirstlane(value));
  data[lane] = value;
  real[lane] = __builtin_amdgcn_rcpf(real[lane]) + 1;
}
