; c[i] = a[i] + b[i] for a Radeon HD 7750, as Catalyst's OpenCL 1.2 runtime launches a kernel:
;   s[2:3]   the table of buffer descriptors     s[8:11]  the constant buffer of the arguments
;   s[4:7]   the constant buffer of the sizes    s12      the number of the work-group
.arch gfx601
.device "Cape Verde"

.kernel vector_add
  .argument a, "global float*"
  .argument b, "global float*"
  .argument c, "global float*"
  .argument count, "uint"

  s_buffer_load_dword s0, s[4:7], 4     ; the size of a work-group
  s_buffer_load_dword s1, s[8:11], 12   ; count
  s_waitcnt lgkmcnt(0)
  s_mul_i32 s0, s0, s12
  v_add_i32 v0, vcc, s0, v0
  v_cmp_gt_u32 vcc, s1, v0
  s_and_saveexec_b64 s[0:1], vcc
  s_cbranch_execz done

  s_buffer_load_dword s4, s[8:11], 0    ; where a, b and c start in their buffers
  s_buffer_load_dword s5, s[8:11], 4
  s_buffer_load_dword s6, s[8:11], 8
  s_load_dwordx4 s[12:15], s[2:3], 8 * 12
  s_load_dwordx4 s[16:19], s[2:3], 8 * 13
  s_load_dwordx4 s[20:23], s[2:3], 8 * 14
  v_lshlrev_b32 v0, 2, v0
  s_waitcnt lgkmcnt(0)
  buffer_load_dword v1, v0, s[12:15], s4 offen
  buffer_load_dword v2, v0, s[16:19], s5 offen
  s_waitcnt vmcnt(0)
  v_add_f32 v1, v1, v2
  buffer_store_dword v1, v0, s[20:23], s6 offen
done:
  s_endpgm
.end_kernel
