; data[i] *= factor, for gfx900, in groups of 64. It has a bug: one wait is missing.
;   s[0:1]  the address of the arguments     s2  the number of the work-group     v0  the local id
.arch gfx900

.kernel scale
  .argument data, "global float*"
  .argument factor, "float"

  s_load_dwordx2 s[4:5], s[0:1], 0
  s_load_dword s6, s[0:1], 8
  v_lshl_add_u32 v0, s2, 6, v0
  v_lshlrev_b32 v0, 2, v0
  s_waitcnt lgkmcnt(0)
  global_load_dword v1, v0, s[4:5]
multiply:
  v_mul_f32 v1, s6, v1
  global_store_dword v0, v1, s[4:5]
  s_endpgm
.end_kernel
