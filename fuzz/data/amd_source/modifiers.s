shader main
  v_add_f32_e64 v0, s1, -|s2| clamp unchecked
  s_mov_b32 s0, 0x00000001 spare_bits(3, 4)
  tbuffer_load_format_x v2, v1, s[4:7], 0 glc format:[BUF_DATA_FORMAT_32] unchecked
end
NumVgprs = 3;
;  userElements[0] = IMM_UAV 12, s[4:7]
