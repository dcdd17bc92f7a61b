  .amdgcn_target "amdgcn-amd-amdhsa--gfx900"
  .text
  .globl lanes
  .p2align 8
  .type lanes,@function
lanes:
  s_load_dwordx2 s[2:3], s[0:1], 0 // @load_arguments
  v_lshlrev_b32 v1, 2, v0
  v_mov_b32 v2, 1 // @one
  s_mov_b32 s4, 3 // @count
again:
  v_add_u32 v2, v2, v0 // @accumulate
  s_sub_u32 s4, s4, 1 // @decrement
  s_cmp_lg_u32 s4, 0 // @compare
  s_cbranch_scc1 again
  v_cmp_gt_u32 vcc, 4, v0
  s_and_saveexec_b64 s[6:7], vcc // @mask
  v_mov_b32 v2, 500 // @masked
  s_mov_b64 exec, s[6:7] // @unmask
  s_mov_b32 m0, -1
  ds_write_b32 v1, v2 // @to_lds
  s_waitcnt lgkmcnt(0)
  s_barrier
  global_store_dword v1, v2, s[2:3] // @to_memory
  s_endpgm
.Lend:
  .size lanes, .Lend - lanes

  .rodata
  .p2align 6
  .amdhsa_kernel lanes
    .amdhsa_user_sgpr_kernarg_segment_ptr 1
    .amdhsa_kernarg_size 8
    .amdhsa_group_segment_fixed_size 512
    .amdhsa_next_free_vgpr 3
    .amdhsa_next_free_sgpr 8
  .end_amdhsa_kernel

  .amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.kernels:
  - {.name: lanes, .symbol: lanes.kd, .kernarg_segment_size: 8, .kernarg_segment_align: 8,
     .group_segment_fixed_size: 512, .private_segment_fixed_size: 0, .wavefront_size: 64,
     .sgpr_count: 8, .vgpr_count: 3, .max_flat_workgroup_size: 256,
     .args: [{.name: out, .size: 8, .offset: 0, .value_kind: global_buffer, .address_space: global}]}
  .end_amdgpu_metadata
