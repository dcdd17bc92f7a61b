// Every instruction of Southern Islands (gfx6) and Sea Islands (gfx7), stated once. The decoder and
// the assembler both work from these rows; the VOP3 forms of VOP1, VOP2 and VOPC are derived.
#include "isa/gcn/opcode_rows.h"

namespace kloupe::isa::gcn {
namespace {

using enum Encoding;
using enum Availability;

// clang-format off
constexpr OpcodeRow rows[] = {
  {Sop2, "sdst:b32 ssrc0:b32 ssrc1:b32",
   "0 s_add_u32 s_sub_u32 s_add_i32 s_sub_i32 s_addc_u32 s_subb_u32 s_min_i32 s_min_u32 s_max_i32 "
   "s_max_u32 s_cselect_b32 14 s_and_b32 16 s_or_b32 18 s_xor_b32 20 s_andn2_b32 22 s_orn2_b32 "
   "24 s_nand_b32 26 s_nor_b32 28 s_xnor_b32 30 s_lshl_b32 32 s_lshr_b32 34 s_ashr_i32 "
   "36 s_bfm_b32 38 s_mul_i32 s_bfe_u32 s_bfe_i32 44 s_absdiff_i32"},
  {Sop2, "sdst:b64 ssrc0:b64 ssrc1:b64",
   "11 s_cselect_b64 15 s_and_b64 17 s_or_b64 19 s_xor_b64 21 s_andn2_b64 23 s_orn2_b64 "
   "25 s_nand_b64 27 s_nor_b64 29 s_xnor_b64"},
  {Sop2, "sdst:b64 ssrc0:b64 ssrc1:b32",
   "31 s_lshl_b64 33 s_lshr_b64 35 s_ashr_i64 41 s_bfe_u64 s_bfe_i64"},
  {Sop2, "sdst:b64 ssrc0:b32 ssrc1:b32", "37 s_bfm_b64"},
  {Sop2, "ssrc0:b64 ssrc1:b64", "43 s_cbranch_g_fork"},

  {Sopk, "sdst:b32 hex16", "0 s_movk_i32"},
  {Sopk, "sdst:b32:rw hex16", "2 s_cmovk_i32 15 s_addk_i32 s_mulk_i32"},
  {Sopk, "sdst:b32:r hex16",
   "3 s_cmpk_eq_i32 s_cmpk_lg_i32 s_cmpk_gt_i32 s_cmpk_ge_i32 s_cmpk_lt_i32 s_cmpk_le_i32 "
   "s_cmpk_eq_u32 s_cmpk_lg_u32 s_cmpk_gt_u32 s_cmpk_ge_u32 s_cmpk_lt_u32 s_cmpk_le_u32"},
  {Sopk, "sdst:b64:r target", "17 s_cbranch_i_fork"},
  {Sopk, "sdst:b32 hwreg", "18 s_getreg_b32 20 ?s_getreg_regrd_b32"},
  {Sopk, "hwreg sdst:b32:r", "19 s_setreg_b32"},
  {Sopk, "hwreg constant", "21 s_setreg_imm32_b32"},

  {Sop1, "sdst:b32 ssrc0:b32",
   "3 s_mov_b32 7 s_not_b32 9 s_wqm_b32 11 s_brev_b32 13 s_bcnt0_i32_b32 15 s_bcnt1_i32_b32 "
   "17 s_ff0_i32_b32 19 s_ff1_i32_b32 21 s_flbit_i32_b32 23 s_flbit_i32 25 s_sext_i32_i8 "
   "s_sext_i32_i16 44 s_quadmask_b32 46 s_movrels_b32 48 s_movreld_b32 51 ?s_mov_regrd_b32 "
   "s_abs_i32 ?s_mov_fed_b32"},
  {Sop1, "sdst:b64 ssrc0:b64",
   "4 s_mov_b64 8 s_not_b64 10 s_wqm_b64 12 s_brev_b64 33 s_swappc_b64 36 s_and_saveexec_b64 "
   "s_or_saveexec_b64 s_xor_saveexec_b64 s_andn2_saveexec_b64 s_orn2_saveexec_b64 "
   "s_nand_saveexec_b64 s_nor_saveexec_b64 s_xnor_saveexec_b64 45 s_quadmask_b64 47 s_movrels_b64 "
   "49 s_movreld_b64"},
  {Sop1, "sdst:b32 ssrc0:b64",
   "14 s_bcnt0_i32_b64 16 s_bcnt1_i32_b64 18 s_ff0_i32_b64 20 s_ff1_i32_b64 22 s_flbit_i32_b64 "
   "24 s_flbit_i32_i64"},
  {Sop1, "sdst:b32:rw ssrc0:b32", "5 s_cmov_b32 27 s_bitset0_b32 29 s_bitset1_b32"},
  {Sop1, "sdst:b64:rw ssrc0:b64", "6 s_cmov_b64"},
  {Sop1, "sdst:b64:rw ssrc0:b32", "28 s_bitset0_b64 30 s_bitset1_b64"},
  {Sop1, "sdst:b64", "31 s_getpc_b64"},
  {Sop1, "ssrc0:b64", "32 s_setpc_b64 34 s_rfe_b64"},
  {Sop1, "ssrc0:b32", "50 s_cbranch_join"},

  {Sopc, "ssrc0:b32 ssrc1:b32",
   "0 s_cmp_eq_i32 s_cmp_lg_i32 s_cmp_gt_i32 s_cmp_ge_i32 s_cmp_lt_i32 s_cmp_le_i32 s_cmp_eq_u32 "
   "s_cmp_lg_u32 s_cmp_gt_u32 s_cmp_ge_u32 s_cmp_lt_u32 s_cmp_le_u32 s_bitcmp0_b32 s_bitcmp1_b32 "
   "16 s_setvskip"},
  {Sopc, "ssrc0:b64 ssrc1:b32", "14 s_bitcmp0_b64 s_bitcmp1_b64"},

  {Sopp, "count",
   "0 s_nop 11 s_setkill 13 s_sethalt s_sleep s_setprio 18 s_trap 20 s_incperflevel s_decperflevel"},
  {Sopp, "optional_count", "1 s_endpgm"},
  {Sopp, "target",
   "2 s_branch 4 s_cbranch_scc0 s_cbranch_scc1 s_cbranch_vccz s_cbranch_vccnz s_cbranch_execz "
   "s_cbranch_execnz 23 s_cbranch_cdbgsys s_cbranch_cdbguser s_cbranch_cdbgsys_or_user "
   "s_cbranch_cdbgsys_and_user"},
  {Sopp, "", "10 s_barrier 19 s_icache_inv 22 s_ttracedata"},
  {Sopp, "counters", "12 s_waitcnt"},
  {Sopp, "message", "16 s_sendmsg s_sendmsghalt"},

  {Smrd, "sdst:b32 sbase:b64 offset", "0 s_load_dword"},
  {Smrd, "sdst:b64 sbase:b64 offset", "1 s_load_dwordx2"},
  {Smrd, "sdst:b128 sbase:b64 offset", "2 s_load_dwordx4"},
  {Smrd, "sdst:b256 sbase:b64 offset", "3 s_load_dwordx8"},
  {Smrd, "sdst:b512 sbase:b64 offset", "4 s_load_dwordx16"},
  {Smrd, "sdst:b32 sbase:b128 offset", "8 s_buffer_load_dword"},
  {Smrd, "sdst:b64 sbase:b128 offset", "9 s_buffer_load_dwordx2"},
  {Smrd, "sdst:b128 sbase:b128 offset", "10 s_buffer_load_dwordx4"},
  {Smrd, "sdst:b256 sbase:b128 offset", "11 s_buffer_load_dwordx8"},
  {Smrd, "sdst:b512 sbase:b128 offset", "12 s_buffer_load_dwordx16"},
  {Smrd, "", "29 s_dcache_inv_vol", Gfx7Only},
  {Smrd, "sdst:b64", "30 s_memtime"},
  {Smrd, "", "31 s_dcache_inv"},

  {Vop2, "vdst:b32 src0:b32 src1:b32 carry_in:b64", "0 v_cndmask_b32"},
  {Vop2, "sdst:b32 src0:b32 lane:b32", "1 v_readlane_b32"},
  {Vop2, "vdst:b32:rw src0:b32 lane:b32", "2 v_writelane_b32"},
  {Vop2, "vdst:b32 src0:b32 src1:b32",
   "3 v_add_f32 v_sub_f32 v_subrev_f32 7 v_mul_legacy_f32 v_mul_f32 v_mul_i32_i24 v_mul_hi_i32_i24 "
   "v_mul_u32_u24 v_mul_hi_u32_u24 v_min_legacy_f32 v_max_legacy_f32 v_min_f32 v_max_f32 v_min_i32 "
   "v_max_i32 v_min_u32 v_max_u32 v_lshr_b32 v_lshrrev_b32 v_ashr_i32 v_ashrrev_i32 v_lshl_b32 "
   "v_lshlrev_b32 v_and_b32 v_or_b32 v_xor_b32 v_bfm_b32 34 v_bcnt_u32_b32 v_mbcnt_lo_u32_b32 "
   "v_mbcnt_hi_u32_b32 43 v_ldexp_f32 45 v_cvt_pknorm_i16_f32 v_cvt_pknorm_u16_f32 "
   "v_cvt_pkrtz_f16_f32 v_cvt_pk_u16_u32 v_cvt_pk_i16_i32"},
  {Vop2, "vdst:b32:rw src0:b32 src1:b32", "6 v_mac_legacy_f32 31 v_mac_f32 44 v_cvt_pkaccum_u8_f32"},
  {Vop2, "vdst:b32 src0:b32 constant src1:b32", "32 v_madmk_f32"},
  {Vop2, "vdst:b32 src0:b32 src1:b32 constant", "33 v_madak_f32"},
  {Vop2, "vdst:b32 carry_out:b64 src0:b32 src1:b32", "37 v_add_i32 v_sub_i32 v_subrev_i32"},
  {Vop2, "vdst:b32 carry_out:b64 src0:b32 src1:b32 carry_in:b64",
   "40 v_addc_u32 v_subb_u32 v_subbrev_u32"},

  {Vop1, "", "0 v_nop 65 v_clrexcp"},
  {Vop1, "sdst:b32 src0:b32", "2 v_readfirstlane_b32"},
  {Vop1, "vdst:b32 src0:b32",
   "1 v_mov_b32 5 v_cvt_f32_i32 v_cvt_f32_u32 v_cvt_u32_f32 v_cvt_i32_f32 ?v_mov_fed_b32 "
   "v_cvt_f16_f32 12 v_cvt_rpi_i32_f32 v_cvt_flr_i32_f32 v_cvt_off_f32_i4 17 v_cvt_f32_ubyte0 "
   "v_cvt_f32_ubyte1 v_cvt_f32_ubyte2 v_cvt_f32_ubyte3 32 v_fract_f32 v_trunc_f32 v_ceil_f32 "
   "v_rndne_f32 v_floor_f32 v_exp_f32 v_log_clamp_f32 v_log_f32 v_rcp_clamp_f32 v_rcp_legacy_f32 "
   "v_rcp_f32 v_rcp_iflag_f32 v_rsq_clamp_f32 v_rsq_legacy_f32 v_rsq_f32 51 v_sqrt_f32 53 v_sin_f32 "
   "v_cos_f32 v_not_b32 v_bfrev_b32 v_ffbh_u32 v_ffbl_b32 v_ffbh_i32 63 v_frexp_exp_i32_f32 "
   "v_frexp_mant_f32 66 v_movreld_b32 v_movrels_b32 v_movrelsd_b32"},
  {Vop1, "vdst:b32 src0:f16", "11 v_cvt_f32_f16"},
  {Vop1, "vdst:b32 src0:f64", "3 v_cvt_i32_f64 15 v_cvt_f32_f64 21 v_cvt_u32_f64 60 v_frexp_exp_i32_f64"},
  {Vop1, "vdst:f64 src0:b32", "4 v_cvt_f64_i32 16 v_cvt_f64_f32 22 v_cvt_f64_u32"},
  {Vop1, "vdst:f64 src0:f64",
   "47 v_rcp_f64 v_rcp_clamp_f64 v_rsq_f64 v_rsq_clamp_f64 52 v_sqrt_f64 61 v_frexp_mant_f64 "
   "v_fract_f64"},
  {Vop1, "vdst:f64 src0:f64", "23 v_trunc_f64 v_ceil_f64 v_rndne_f64 v_floor_f64", Gfx7Only},
  {Vop1, "vdst:b32 src0:b32", "69 v_log_legacy_f32 v_exp_legacy_f32", Gfx7Only},

  {Vopc, "result:b64 src0:b32 src1:b32",
   "0 v_cmp_*_f32 v_cmpx_*_f32 64 v_cmps_*_f32 v_cmpsx_*_f32 128 v_cmp_*_i32 v_cmp_class_f32 "
   "144 v_cmpx_*_i32 v_cmpx_class_f32 192 v_cmp_*_u32 208 v_cmpx_*_u32"},
  {Vopc, "result:b64 src0:f64 src1:f64", "32 v_cmp_*_f64 v_cmpx_*_f64 96 v_cmps_*_f64 v_cmpsx_*_f64"},
  {Vopc, "result:b64 src0:b64 src1:b64",
   "160 v_cmp_*_i64 176 v_cmpx_*_i64 224 v_cmp_*_u64 240 v_cmpx_*_u64"},
  {Vopc, "result:b64 src0:f64 src1:b32", "168 v_cmp_class_f64 184 v_cmpx_class_f64"},

  {Vop3, "vdst:b32 src0:b32 src1:b32 src2:b32",
   "320 v_mad_legacy_f32 v_mad_f32 v_mad_i32_i24 v_mad_u32_u24 v_cubeid_f32 v_cubesc_f32 "
   "v_cubetc_f32 v_cubema_f32 v_bfe_u32 v_bfe_i32 v_bfi_b32 v_fma_f32 333 v_lerp_u8 v_alignbit_b32 "
   "v_alignbyte_b32 v_mullit_f32 v_min3_f32 v_min3_i32 v_min3_u32 v_max3_f32 v_max3_i32 v_max3_u32 "
   "v_med3_f32 v_med3_i32 v_med3_u32 v_sad_u8 v_sad_hi_u8 v_sad_u16 v_sad_u32 v_cvt_pk_u8_f32 "
   "v_div_fixup_f32 367 v_div_fmas_f32 369 v_msad_u8"},
  {Vop3, "vdst:f64 src0:f64 src1:f64 src2:f64", "332 v_fma_f64 352 v_div_fixup_f64 368 v_div_fmas_f64"},
  {Vop3, "vdst:b64 src0:b64 src1:b32",
   "353 v_lshl_b64 v_lshr_b64 v_ashr_i64 360 v_ldexp_f64 372 v_trig_preop_f64"},
  {Vop3, "vdst:f64 src0:f64 src1:f64", "356 v_add_f64 v_mul_f64 v_min_f64 v_max_f64"},
  {Vop3, "vdst:b32 src0:b32 src1:b32", "361 v_mul_lo_u32 v_mul_hi_u32 v_mul_lo_i32 v_mul_hi_i32"},
  {Vop3, "vdst:b32 carry_out:b64 src0:b32 src1:b32 src2:b32", "365 v_div_scale_f32"},
  {Vop3, "vdst:f64 carry_out:b64 src0:f64 src1:f64 src2:f64", "366 v_div_scale_f64"},
  {Vop3, "vdst:b64 src0:b64 src1:b32 src2:b64", "370 ?v_qsad_u8", Gfx6Only},
  {Vop3, "vdst:b64 src0:b64 src1:b32 src2:b64", "370 v_qsad_pk_u16_u8", Gfx7Only},
  {Vop3, "vdst:b64 src0:b64 src1:b32 src2:b64", "371 v_mqsad_pk_u16_u8"},
  {Vop3, "vdst:b128 src0:b64 src1:b32 src2:b128", "373 v_mqsad_u32_u8", Gfx7Only},
  {Vop3, "vdst:b64 carry_out:b64 src0:b32 src1:b32 src2:b64", "374 v_mad_u64_u32 v_mad_i64_i32",
   Gfx7Only},

  {Vintrp, "vdst:b32 vsrc:b32 attribute", "0 v_interp_p1_f32"},
  {Vintrp, "vdst:b32:rw vsrc:b32 attribute", "1 v_interp_p2_f32"},
  {Vintrp, "vdst:b32 parameter attribute", "2 v_interp_mov_f32"},

  {Ds, "addr:b32 data0:b32 offset",
   "0 ds_add_u32 ds_sub_u32 ds_rsub_u32 ds_inc_u32 ds_dec_u32 ds_min_i32 ds_max_i32 ds_min_u32 "
   "ds_max_u32 ds_and_b32 ds_or_b32 ds_xor_b32 13 ds_write_b32 18 ds_min_f32 ds_max_f32 "
   "30 ds_write_b8 ds_write_b16"},
  {Ds, "addr:b32 data0:b64 offset",
   "64 ds_add_u64 ds_sub_u64 ds_rsub_u64 ds_inc_u64 ds_dec_u64 ds_min_i64 ds_max_i64 ds_min_u64 "
   "ds_max_u64 ds_and_b64 ds_or_b64 ds_xor_b64 77 ds_write_b64 82 ds_min_f64 ds_max_f64"},
  {Ds, "addr:b32 data0:b32 data1:b32 offset", "12 ds_mskor_b32 16 ds_cmpst_b32 ds_cmpst_f32"},
  {Ds, "addr:b32 data0:b64 data1:b64 offset", "76 ds_mskor_b64 80 ds_cmpst_b64 ds_cmpst_f64"},
  {Ds, "addr:b32 data0:b32 data1:b32 offset0 offset1", "14 ds_write2_b32 ds_write2st64_b32"},
  {Ds, "addr:b32 data0:b64 data1:b64 offset0 offset1", "78 ds_write2_b64 ds_write2st64_b64"},
  {Ds, "vdst:b32 addr:b32 data0:b32 offset",
   "32 ds_add_rtn_u32 ds_sub_rtn_u32 ds_rsub_rtn_u32 ds_inc_rtn_u32 ds_dec_rtn_u32 ds_min_rtn_i32 "
   "ds_max_rtn_i32 ds_min_rtn_u32 ds_max_rtn_u32 ds_and_rtn_b32 ds_or_rtn_b32 ds_xor_rtn_b32 "
   "45 ds_wrxchg_rtn_b32 50 ds_min_rtn_f32 ds_max_rtn_f32"},
  {Ds, "vdst:b64 addr:b32 data0:b64 offset",
   "96 ds_add_rtn_u64 ds_sub_rtn_u64 ds_rsub_rtn_u64 ds_inc_rtn_u64 ds_dec_rtn_u64 ds_min_rtn_i64 "
   "ds_max_rtn_i64 ds_min_rtn_u64 ds_max_rtn_u64 ds_and_rtn_b64 ds_or_rtn_b64 ds_xor_rtn_b64 "
   "109 ds_wrxchg_rtn_b64 114 ds_min_rtn_f64 ds_max_rtn_f64"},
  {Ds, "vdst:b32 addr:b32 data0:b32 data1:b32 offset",
   "44 ds_mskor_rtn_b32 48 ds_cmpst_rtn_b32 ds_cmpst_rtn_f32"},
  {Ds, "vdst:b64 addr:b32 data0:b64 data1:b64 offset",
   "108 ds_mskor_rtn_b64 112 ds_cmpst_rtn_b64 ds_cmpst_rtn_f64"},
  {Ds, "vdst:b64 addr:b32 data0:b32 data1:b32 offset0 offset1",
   "46 ds_wrxchg2_rtn_b32 ds_wrxchg2st64_rtn_b32"},
  {Ds, "vdst:b128 addr:b32 data0:b64 data1:b64 offset0 offset1",
   "110 ds_wrxchg2_rtn_b64 ds_wrxchg2st64_rtn_b64"},
  {Ds, "vdst:b32 addr:b32 offset",
   "54 ds_read_b32 57 ds_read_i8 ds_read_u8 ds_read_i16 ds_read_u16 63 ds_ordered_count"},
  {Ds, "vdst:b64 addr:b32 offset", "118 ds_read_b64"},
  {Ds, "vdst:b64 addr:b32 offset0 offset1", "55 ds_read2_b32 ds_read2st64_b32"},
  {Ds, "vdst:b128 addr:b32 offset0 offset1", "119 ds_read2_b64 ds_read2st64_b64"},
  {Ds, "vdst:b32 addr:b32 swizzle", "53 ds_swizzle_b32"},
  {Ds, "vdst:b32 offset", "61 ds_consume ds_append"},
  {Ds, "addr:b32 offset",
   "25 ds_gws_init 27 ds_gws_sema_br 29 ds_gws_barrier 128 ds_add_src2_u32 ds_sub_src2_u32 "
   "ds_rsub_src2_u32 ds_inc_src2_u32 ds_dec_src2_u32 ds_min_src2_i32 ds_max_src2_i32 "
   "ds_min_src2_u32 ds_max_src2_u32 ds_and_src2_b32 ds_or_src2_b32 ds_xor_src2_b32 "
   "141 ds_write_src2_b32 146 ds_min_src2_f32 ds_max_src2_f32 192 ds_add_src2_u64 ds_sub_src2_u64 "
   "ds_rsub_src2_u64 ds_inc_src2_u64 ds_dec_src2_u64 ds_min_src2_i64 ds_max_src2_i64 "
   "ds_min_src2_u64 ds_max_src2_u64 ds_and_src2_b64 ds_or_src2_b64 ds_xor_src2_b64 "
   "205 ds_write_src2_b64 210 ds_min_src2_f64 ds_max_src2_f64"},
  {Ds, "offset", "26 ds_gws_sema_v 28 ds_gws_sema_p"},
  {Ds, "", "20 ds_nop", Gfx7Only},
  {Ds, "offset", "24 ds_gws_sema_release_all", Gfx7Only},
  {Ds, "vdst:b32 addr:b32 data0:b32 data1:b32 offset", "52 ds_wrap_rtn_b32", Gfx7Only},
  {Ds, "vdst:b64 addr:b32 data0:b64 offset", "126 ds_condxchg32_rtn_b64", Gfx7Only},
  {Ds, "addr:b32 data0:b96 offset", "222 ds_write_b96", Gfx7Only},
  {Ds, "addr:b32 data0:b128 offset", "223 ds_write_b128", Gfx7Only},
  {Ds, "vdst:b128 addr:b32 data0:b128 offset", "253 ?ds_condxchg32_rtn_b128", Gfx7Only},
  {Ds, "vdst:b96 addr:b32 offset", "254 ds_read_b96", Gfx7Only},
  {Ds, "vdst:b128 addr:b32 offset", "255 ds_read_b128", Gfx7Only},

  {Flat, "vdst:b32 addr:b64",
   "8 flat_load_ubyte flat_load_sbyte flat_load_ushort flat_load_sshort flat_load_dword", Gfx7Only},
  {Flat, "vdst:b64 addr:b64", "13 flat_load_dwordx2", Gfx7Only},
  {Flat, "vdst:b128 addr:b64", "14 flat_load_dwordx4", Gfx7Only},
  {Flat, "vdst:b96 addr:b64", "15 flat_load_dwordx3", Gfx7Only},
  {Flat, "addr:b64 data:b32", "24 flat_store_byte 26 flat_store_short 28 flat_store_dword", Gfx7Only},
  {Flat, "addr:b64 data:b64", "29 flat_store_dwordx2", Gfx7Only},
  {Flat, "addr:b64 data:b128", "30 flat_store_dwordx4", Gfx7Only},
  {Flat, "addr:b64 data:b96", "31 flat_store_dwordx3", Gfx7Only},
  {Flat, "returned:b32 addr:b64 data:b32",
   "48 flat_atomic_swap 50 flat_atomic_add flat_atomic_sub 53 flat_atomic_smin flat_atomic_umin "
   "flat_atomic_smax flat_atomic_umax flat_atomic_and flat_atomic_or flat_atomic_xor "
   "flat_atomic_inc flat_atomic_dec 63 flat_atomic_fmin flat_atomic_fmax", Gfx7Only},
  {Flat, "returned:b64 addr:b64 data:b64",
   "80 flat_atomic_swap_x2 82 flat_atomic_add_x2 flat_atomic_sub_x2 85 flat_atomic_smin_x2 "
   "flat_atomic_umin_x2 flat_atomic_smax_x2 flat_atomic_umax_x2 flat_atomic_and_x2 "
   "flat_atomic_or_x2 flat_atomic_xor_x2 flat_atomic_inc_x2 flat_atomic_dec_x2 "
   "95 flat_atomic_fmin_x2 flat_atomic_fmax_x2", Gfx7Only},
  {Flat, "returned:b32 addr:b64 data:b64", "49 flat_atomic_cmpswap 62 flat_atomic_fcmpswap", Gfx7Only},
  {Flat, "returned:b64 addr:b64 data:b128", "81 flat_atomic_cmpswap_x2 94 flat_atomic_fcmpswap_x2",
   Gfx7Only},

  // The operands that all buffer instructions share follow these; see fields.cpp.
  {Mubuf, "loaded:b32",
   "0 buffer_load_format_x 8 buffer_load_ubyte buffer_load_sbyte buffer_load_ushort "
   "buffer_load_sshort buffer_load_dword"},
  {Mubuf, "loaded:b64", "1 buffer_load_format_xy 13 buffer_load_dwordx2"},
  {Mubuf, "loaded:b96", "2 buffer_load_format_xyz 15 buffer_load_dwordx3"},
  {Mubuf, "loaded:b128", "3 buffer_load_format_xyzw 14 buffer_load_dwordx4"},
  {Mubuf, "stored:b32",
   "4 buffer_store_format_x 24 buffer_store_byte 26 buffer_store_short 28 buffer_store_dword"},
  {Mubuf, "stored:b64", "5 buffer_store_format_xy 29 buffer_store_dwordx2"},
  {Mubuf, "stored:b96", "6 buffer_store_format_xyz 31 buffer_store_dwordx3"},
  {Mubuf, "stored:b128", "7 buffer_store_format_xyzw 30 buffer_store_dwordx4"},
  {Mubuf, "exchanged:b32",
   "48 buffer_atomic_swap 50 buffer_atomic_add buffer_atomic_sub 53 buffer_atomic_smin "
   "buffer_atomic_umin buffer_atomic_smax buffer_atomic_umax buffer_atomic_and buffer_atomic_or "
   "buffer_atomic_xor buffer_atomic_inc buffer_atomic_dec 63 buffer_atomic_fmin buffer_atomic_fmax"},
  {Mubuf, "exchanged:b64",
   "49 buffer_atomic_cmpswap 62 buffer_atomic_fcmpswap 80 buffer_atomic_swap_x2 "
   "82 buffer_atomic_add_x2 buffer_atomic_sub_x2 85 buffer_atomic_smin_x2 buffer_atomic_umin_x2 "
   "buffer_atomic_smax_x2 buffer_atomic_umax_x2 buffer_atomic_and_x2 buffer_atomic_or_x2 "
   "buffer_atomic_xor_x2 buffer_atomic_inc_x2 buffer_atomic_dec_x2 95 buffer_atomic_fmin_x2 "
   "buffer_atomic_fmax_x2"},
  {Mubuf, "exchanged:b128", "81 buffer_atomic_cmpswap_x2 94 buffer_atomic_fcmpswap_x2"},
  {Mubuf, "exchanged:b32", "52 ?buffer_atomic_rsub", Gfx6Only},
  {Mubuf, "exchanged:b64", "84 ?buffer_atomic_rsub_x2", Gfx6Only},
  {Mubuf, "", "112 buffer_wbinvl1_sc", Gfx6Only},
  {Mubuf, "", "112 buffer_wbinvl1_vol", Gfx7Only},
  {Mubuf, "", "113 buffer_wbinvl1"},

  {Mtbuf, "loaded:b32", "0 tbuffer_load_format_x"},
  {Mtbuf, "loaded:b64", "1 tbuffer_load_format_xy"},
  {Mtbuf, "loaded:b96", "2 tbuffer_load_format_xyz"},
  {Mtbuf, "loaded:b128", "3 tbuffer_load_format_xyzw"},
  {Mtbuf, "stored:b32", "4 tbuffer_store_format_x"},
  {Mtbuf, "stored:b64", "5 tbuffer_store_format_xy"},
  {Mtbuf, "stored:b96", "6 tbuffer_store_format_xyz"},
  {Mtbuf, "stored:b128", "7 tbuffer_store_format_xyzw"},

  // The words do not hold the size of an image address: these are the sizes for a 1D image.
  {Mimg, "loaded addr:b32 resource:b256",
   "0 image_load image_load_mip image_load_pck image_load_pck_sgn image_load_mip_pck "
   "image_load_mip_pck_sgn 14 image_get_resinfo"},
  {Mimg, "stored addr:b32 resource:b256",
   "8 image_store image_store_mip image_store_pck image_store_mip_pck"},
  {Mimg, "exchanged addr:b32 resource:b256",
   "15 image_atomic_swap image_atomic_cmpswap image_atomic_add image_atomic_sub image_atomic_rsub "
   "image_atomic_smin image_atomic_umin image_atomic_smax image_atomic_umax image_atomic_and "
   "image_atomic_or image_atomic_xor image_atomic_inc image_atomic_dec image_atomic_fcmpswap "
   "image_atomic_fmin image_atomic_fmax"},
  {Mimg, "loaded addr:b32 resource:b256 sampler:b128",
   "32 image_sample image_sample_cl 36 image_sample_l 39 image_sample_lz 96 image_get_lod"},
  {Mimg, "loaded addr:b64 resource:b256 sampler:b128",
   "37 image_sample_b image_sample_b_cl 40 image_sample_c image_sample_c_cl 44 image_sample_c_l "
   "47 image_sample_c_lz image_sample_o image_sample_cl_o 52 image_sample_l_o 55 image_sample_lz_o"},
  {Mimg, "loaded addr:b96 resource:b256 sampler:b128",
   "34 image_sample_d image_sample_d_cl 45 image_sample_c_b image_sample_c_b_cl 53 image_sample_b_o "
   "image_sample_b_cl_o 56 image_sample_c_o image_sample_c_cl_o 60 image_sample_c_l_o "
   "63 image_sample_c_lz_o 104 image_sample_cd image_sample_cd_cl"},
  {Mimg, "loaded addr:b128 resource:b256 sampler:b128",
   "42 image_sample_c_d image_sample_c_d_cl 50 image_sample_d_o image_sample_d_cl_o "
   "61 image_sample_c_b_o image_sample_c_b_cl_o 106 image_sample_c_cd image_sample_c_cd_cl "
   "image_sample_cd_o image_sample_cd_cl_o"},
  {Mimg, "loaded addr:b160 resource:b256 sampler:b128",
   "58 image_sample_c_d_o image_sample_c_d_cl_o 110 image_sample_c_cd_o image_sample_c_cd_cl_o"},
  {Mimg, "gathered addr:b32 resource:b256 sampler:b128",
   "64 image_gather4 image_gather4_cl 68 image_gather4_l 71 image_gather4_lz"},
  {Mimg, "gathered addr:b64 resource:b256 sampler:b128",
   "69 image_gather4_b image_gather4_b_cl 72 image_gather4_c image_gather4_c_cl 76 image_gather4_c_l "
   "79 image_gather4_c_lz image_gather4_o image_gather4_cl_o 84 image_gather4_l_o "
   "87 image_gather4_lz_o"},
  {Mimg, "gathered addr:b96 resource:b256 sampler:b128",
   "77 image_gather4_c_b image_gather4_c_b_cl 85 image_gather4_b_o image_gather4_b_cl_o "
   "88 image_gather4_c_o image_gather4_c_cl_o 92 image_gather4_c_l_o 95 image_gather4_c_lz_o"},
  {Mimg, "gathered addr:b128 resource:b256 sampler:b128",
   "93 image_gather4_c_b_o image_gather4_c_b_cl_o"},

  {Exp, "target src0:b32 src1:b32 src2:b32 src3:b32", "0 exp"},
};
// clang-format on

} // namespace

std::span<const OpcodeRow> opcodeRows() { return rows; }

} // namespace kloupe::isa::gcn
